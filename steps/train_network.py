"""Train the hybrid model, and calibrate its thresholds and count interval on the held-out speakers.

--data, --features, --labels, --alignments, --weights and --filled-pauses have an item for each
corpus. An item of --filled-pauses is a comma-separated list of words, such as uh,um.
--sound-weights has an item for each of --sounds.
--network '{"steps": 1000}' overrides the `network` section of config/config.yaml.
With --encoder, which overrides the `encoder` section likewise, it trains a head over a pretrained
encoder instead. --encoder-directory then replaces that section's `source`.
"""

from functools import partial

from speakrate.corpus.features import read_frontend
from speakrate.detectors.registry import get_detector
from speakrate.detectors.store import save_model
from speakrate.formats.json_files import read_manifest
from speakrate.hmm.bigram import read_arpa
from speakrate.training.corpus import TrainingCorpus
from speakrate.training.corpus_labels import read_stored_class_table
from speakrate.training.encoder_trainer import EncoderSettings, train_encoder_system
from speakrate.training.hybrid_trainer import HybridSettings, train_hybrid
from speakrate.training.phonemizer import tokenize
from steps.config import merge_with_defaults
from steps.runner import Counts, Input, Job, Model, Source, run_step


def train_network(
    job: Job,
    *,
    data: list[Input],
    features: list[Input],
    labels: list[Input],
    alignments: list[Input],
    weights: list[float],
    bigram: Input,
    sounds: list[Input],
    sound_weights: list[float] | None = None,
    rooms: list[Input] | None = None,
    filled_pauses: list[str] | None = None,
    initial_model: Model | None = None,
    network: dict | None = None,
    encoder: dict | None = None,
    encoder_directory: Source | None = None,
) -> Counts:
    # Only forced alignments are realigned in training.
    forced_alignments = [
        directory if read_manifest(directory)["rule"] == "align_transcripts" else None
        for directory in alignments
    ]
    words = [tuple(tokenize(text)) for text in filled_pauses or [""] * len(data)]
    corpus_fields = zip(features, labels, forced_alignments, weights, data, words, strict=True)
    class_table = read_stored_class_table(labels[0])
    corpora = [TrainingCorpus(*fields) for fields in corpus_fields]
    settings = HybridSettings.from_config(merge_with_defaults("network", network))
    if encoder is None:
        initial_detector = get_detector(initial_model) if initial_model else None
        train_model = partial(train_hybrid, corpora, settings, initial_model=initial_detector)
    else:
        section = merge_with_defaults("encoder", encoder)
        if encoder_directory:
            section["source"] = str(encoder_directory.absolute())
        train_model = partial(train_encoder_system, corpora, EncoderSettings(**section), settings)
    model, losses = train_model(
        class_table=class_table,
        bigram=read_arpa(bigram / "bigram.arpa", class_table.classes.names),
        frontend=read_frontend(features[0]),
        sounds=dict(zip(sounds, sound_weights or [1.0] * len(sounds), strict=True)),
        rooms=rooms or [],
        work_directory=job.work,
        threads=job.threads,
    )
    save_model(job.output, model)
    weight_count = sum(layer.weights.size for layer in model.network.layers)
    return {"weights": weight_count, "threshold": model.threshold._asdict(), "loss": losses}


if __name__ == "__main__":
    run_step(train_network)
