"""The encoder system's training: encode a sample of the corpora, train a head, and calibrate it."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from speakrate.acoustic.encoder import Encoder, EncoderNetwork
from speakrate.acoustic.encoder_files import locate_encoder_weights
from speakrate.corpus.splits import read_split
from speakrate.detectors.hybrid import HybridRecognizer
from speakrate.features.frontend import MelFrontend
from speakrate.hmm.classes import ClassTable
from speakrate.parallel import limit_blas_threads
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.training.batches import BatchMaker
from speakrate.training.calibration import HeldOutUtterance, calibrate_detector
from speakrate.training.corpus import TrainingCorpus
from speakrate.training.encoded_examples import CLIP_FRAMES, ShardWriter
from speakrate.training.hybrid_trainer import (
    HybridSettings,
    iterate_held_out_utterances,
    list_locations,
    make_recognizer,
    make_tempo_perturber,
    weight_locations,
)
from speakrate.training.phone_units import split_classes
from speakrate.training.relabelling import Relabeller

_FILLED_PAUSE_OVERSAMPLING = 3.0
_SHARD_MINUTES = 10
_MAX_CALIBRATION_UTTERANCES = 500


@dataclass(frozen=True)
class EncoderSettings:
    """config/config.yaml explains each, under `encoder`."""

    source: str
    layers: Sequence[int]
    minutes: float
    augmented_share: float
    steps: int
    batch: int
    learning_rate: float
    seed: int


def train_encoder_system(
    corpora: Sequence[TrainingCorpus],
    settings: EncoderSettings,
    augmentation: HybridSettings,
    *,
    class_table: ClassTable,
    bigram: np.ndarray,
    frontend: MelFrontend,
    sounds: Mapping[Path, float],
    rooms: Sequence[Path] = (),
    work_directory: Path,
    threads: int,
) -> tuple[HybridRecognizer, list[float]]:
    """The calibrated model, and its losses. It resumes from `work_directory`.

    Of `augmentation`, only the lists of classes are read. The rest is as for `train_hybrid`.
    """
    locate_encoder_weights(settings.source)  # It reports a missing extra before any import fails.
    from speakrate.training.encoder_head import train_head
    from speakrate.training.training_loop import Schedule

    units = split_classes(class_table)
    class_count = len(units.broad.names)
    encoder = Encoder(settings.source, sorted(settings.layers), frontend)
    relabeller = Relabeller(corpora, units, frontend, work_directory, threads)
    with limit_blas_threads():
        relabeller.write_initial_round()
        writer = _make_shard_writer(encoder, relabeller, settings, augmentation, sounds, rooms)
        shards = list(_iterate_shards(writer, settings, work_directory))
        schedule = Schedule(settings.steps, settings.batch, settings.learning_rate, settings.seed)
        head, projection, history = train_head(
            shards,
            (class_count, units.phone_count),
            schedule,
            checkpoint=work_directory / "head.pt",
            threads=threads,
        )
        has_filled_pauses = any((shard["filled_pauses"] == 1).any() for shard in shards)
        head = head.select_outputs(range(class_count + (2 if has_filled_pauses else 1)))
        network = EncoderNetwork(head.architecture, head.layers, head.bias, encoder, projection)
        held_out = _sample_held_out_utterances(relabeller)
        calibration = calibrate_detector(network, frontend, units.broad, held_out)
    return make_recognizer(units.broad, bigram, frontend, network, calibration), history


def _make_shard_writer(
    encoder: Encoder,
    relabeller: Relabeller,
    settings: EncoderSettings,
    augmentation: HybridSettings,
    sounds: Mapping[Path, float],
    rooms: Sequence[Path],
) -> ShardWriter:
    units = relabeller.units
    entries = []
    weights = []
    frame_counts = []
    for index, corpus in enumerate(relabeller.corpora):
        entries += relabeller.list_entries(0, index)
        labels = relabeller.read_initial_labels(index)
        for key in read_split(corpus.labels, "train"):
            has_filled_pause = units.filled_pause in labels[key].units
            weights.append(corpus.weight * (_FILLED_PAUSE_OVERSAMPLING if has_filled_pause else 1))
            frame_counts.append(labels[key].bounds[-1])
    probabilities = np.array(weights) / sum(weights)
    perturber = make_tempo_perturber(units, augmentation)
    batch_maker = BatchMaker(
        entries,
        probabilities * frame_counts,
        weight_locations(sounds),
        relabeller.frontend,
        perturber,
        units,
        rooms=list_locations(rooms) or None,
    )
    return ShardWriter(
        encoder, units, entries, probabilities, batch_maker, settings.augmented_share
    )


def _iterate_shards(
    writer: ShardWriter, settings: EncoderSettings, directory: Path
) -> Iterator[np.ndarray]:
    """Each is memory-mapped, and depends only on the seed and its index."""
    shard_count = math.ceil(settings.minutes / _SHARD_MINUTES)
    frame_count = max(round(settings.minutes * 60 * FRAMES_PER_SECOND / shard_count), CLIP_FRAMES)
    for index in range(shard_count):
        path = directory / f"encoded-{index}.npy"
        if not path.exists():
            writer.write_shard(path, np.random.default_rng([settings.seed, index]), frame_count)
            logging.info("encoded shard %d of %d", index + 1, shard_count)
        yield np.load(path, mmap_mode="r")


def _sample_held_out_utterances(relabeller: Relabeller) -> Iterator[HeldOutUtterance]:
    """Evenly spaced ones, since encoding them all could take longer than the training."""
    count = sum(len(read_split(corpus.labels, "held_out")) for corpus in relabeller.corpora)
    step = max(math.ceil(count / _MAX_CALIBRATION_UTTERANCES), 1)
    return islice(iterate_held_out_utterances(relabeller), 0, None, step)
