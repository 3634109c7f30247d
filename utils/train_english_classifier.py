"""Train the shipped network that tells English from other languages, for `speakrate metrics`.

usage: python -m utils.train_english_classifier recipes/english/corpora.yaml ...
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from local import read_corpus
from speakrate.asr.english_classifier import EnglishClassifier
from speakrate.audio.recording import Channel
from speakrate.defaults import DEFAULT_MODEL
from speakrate.detectors.hybrid import HybridRecognizer
from speakrate.detectors.registry import get_detector
from speakrate.fingerprints import compute_digest
from speakrate.formats.datadir import Utterance
from speakrate.parallel import limit_blas_threads
from speakrate.speakers.utterances import load_utterance_audio
from speakrate.training.language_trainer import LanguageCorpus, train_language_network
from speakrate.training.statistics import Example
from speakrate.training.training_loop import Schedule

MIN_SYLLABLES = 2


class SplitCorpus(NamedTuple):
    path: str
    is_english: bool
    train: list[Utterance]
    held_out: list[Utterance]


def read_split_corpora(path: Path) -> Iterator[SplitCorpus]:
    for language, corpora in yaml.safe_load(path.read_text(encoding="utf-8")).items():
        for corpus in corpora:
            root = Path(corpus["path"])
            utterances, _ = read_corpus(corpus["format"], root, corpus.get("options", {}))
            speakers = sorted({utterance.speaker for utterance in utterances}, key=compute_digest)
            held_out = set(speakers[: round(corpus.get("held_out", 0) * len(speakers))])
            yield SplitCorpus(
                corpus["path"],
                language == "english",
                [utterance for utterance in utterances if utterance.speaker not in held_out],
                [utterance for utterance in utterances if utterance.speaker in held_out],
            )


def load_examples(utterances: list[Utterance], model: HybridRecognizer) -> list[Example]:
    examples = []
    for _, channel in load_utterance_audio(utterances):
        channel = Channel.from_array(channel.samples(model.frontend.rate), model.frontend.rate)
        detection = model.detect(channel)
        if detection.labels and len(detection.nuclei) >= MIN_SYLLABLES:
            examples.append((model.frontend.compute_stored_features(channel), detection.labels))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a YAML file that lists them")
    parser.add_argument("--initial-model", default=DEFAULT_MODEL)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--checkpoint", type=Path, required=True, help="training resumes from it")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    model = get_detector(arguments.initial_model)
    if not isinstance(model, HybridRecognizer):
        parser.error(f"--initial-model {arguments.initial_model} is not a hybrid model")
    with limit_blas_threads():
        corpora = []
        for corpus in read_split_corpora(arguments.corpora):
            if examples := load_examples(corpus.train, model):
                logging.info("%s: %d utterances", corpus.path, len(examples))
                corpora.append(LanguageCorpus(examples, corpus.is_english))
        network = train_language_network(
            corpora,
            model,
            Schedule(arguments.steps, batch=32, learning_rate=0.002, seed=0),
            checkpoint=arguments.checkpoint,
            threads=arguments.threads,
        )
    EnglishClassifier(model.frontend, network).save(arguments.output)


if __name__ == "__main__":
    main()
