"""The hybrid model's training schedule: rounds of training and realignment, then calibration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from speakrate.acoustic.encoder import EncoderNetwork
from speakrate.acoustic.network import Architecture, Network
from speakrate.corpus.splits import read_split
from speakrate.detectors.detection import Detector
from speakrate.detectors.hybrid import HybridRecognizer
from speakrate.errors import SpeakrateError
from speakrate.features.frontend import MelFrontend
from speakrate.formats.datadir import read_table
from speakrate.hmm.classes import ClassSet, ClassTable
from speakrate.hmm.decoder import Topology
from speakrate.parallel import limit_blas_threads
from speakrate.training.augmentation.tempo import TempoPerturber
from speakrate.training.batches import BatchMaker
from speakrate.training.calibration import Calibration, HeldOutUtterance, calibrate_detector
from speakrate.training.corpus import TrainingCorpus
from speakrate.training.examples import load_examples
from speakrate.training.phone_units import PhoneUnits, split_classes
from speakrate.training.relabelling import Relabeller

# The network's scores already include context, so the HMM only sets a minimum length of 20 ms.
_STATES_PER_CLASS = 2
_SELF_LOOP = 0.5
_GRAMMAR_SCALE = 1.0
_INITIAL_FILLED_PAUSE_LOGIT = -3.0
_FILLED_PAUSE_OVERSAMPLING = 4.0


@dataclass(frozen=True)
class HybridSettings:
    """config/config.yaml explains each, under `network`."""

    architecture: Architecture
    steps: int
    batch: int
    learning_rate: float
    seed: int
    augmented_share: float
    realign: Sequence[int]
    finishing_steps: int
    finishing_rate: float
    obstruents: Sequence[str]
    weak_vowels: Sequence[str]
    nasals: Sequence[str]

    @classmethod
    def from_config(cls, section: Mapping[str, Any]) -> "HybridSettings":
        architecture = Architecture(**{f.name: section[f.name] for f in fields(Architecture)})
        return cls(
            architecture, **{f.name: section[f.name] for f in fields(cls) if f.name in section}
        )


def train_hybrid(
    corpora: Sequence[TrainingCorpus],
    settings: HybridSettings,
    *,
    class_table: ClassTable,
    bigram: np.ndarray,
    frontend: MelFrontend,
    sounds: Mapping[Path, float],
    rooms: Sequence[Path] = (),
    initial_model: Detector | None = None,
    work_directory: Path,
    threads: int,
) -> tuple[HybridRecognizer, list[float]]:
    """The calibrated model, and its loss at each checkpoint. It resumes from `work_directory`.

    `sounds` has the feature directory and the weight of each corpus of non-speech. `rooms` are the
    feature directories of impulse responses. With any, every step has reverberation and babble;
    without, only the finishing steps do. `initial_model` is fine-tuned, and its architecture
    replaces that of `settings`.
    """
    if find_spec("torch") is None:
        raise SpeakrateError("training the hybrid needs PyTorch. Install it: pip install torch")
    units = split_classes(class_table)
    initial_network = None
    if initial_model:
        initial_network = _prepare_initial_network(initial_model, units, frontend)
    relabeller = Relabeller(corpora, units, frontend, work_directory, threads)
    with limit_blas_threads():
        relabeller.write_initial_round()
        weights, has_filled_pauses = _compute_sampling_weights(relabeller)
        run = _TrainingRun(
            relabeller, settings, weights, weight_locations(sounds), list_locations(rooms)
        )
        network, history = run.train_rounds(initial_network)
        if settings.finishing_steps:
            network, finishing_history = run.train_finishing_steps(network)
            history += finishing_history
        class_count = len(units.broad.names)
        network = network.select_outputs(range(class_count + (2 if has_filled_pauses else 1)))
        calibration = calibrate_detector(
            network, frontend, units.broad, iterate_held_out_utterances(relabeller)
        )
    return make_recognizer(units.broad, bigram, frontend, network, calibration), history


def make_recognizer(
    classes: ClassSet,
    bigram: np.ndarray,
    frontend: MelFrontend,
    network: Network,
    calibration: Calibration,
) -> HybridRecognizer:
    topology = Topology(np.full((len(classes.names), _STATES_PER_CLASS), _SELF_LOOP))
    return HybridRecognizer(
        classes, bigram, _GRAMMAR_SCALE, frontend, network, topology, *calibration
    )


def make_tempo_perturber(units: PhoneUnits, settings: HybridSettings) -> TempoPerturber:
    return TempoPerturber(
        units.table.classes,
        units.list_members(settings.obstruents),
        units.list_members(settings.weak_vowels),
        units.list_members(settings.nasals),
    )


@dataclass(frozen=True)
class _TrainingRun:
    relabeller: Relabeller
    settings: HybridSettings
    weights: np.ndarray
    sounds: dict[str, float]
    rooms: list[str]

    def train_rounds(self, initial_network: Network | None) -> tuple[Network, list[float]]:
        from speakrate.training.network_trainer import train_network
        from speakrate.training.training_loop import Schedule

        settings = self.settings
        units = self.relabeller.units
        class_count = len(units.broad.names)
        rounds = sorted({0, *(step for step in settings.realign if step < settings.steps)})
        phone_count = units.phone_count if len(rounds) > 1 else 0  # Only realignment needs them.
        if initial_network:
            initial_network = initial_network.select_outputs(range(class_count + 2 + phone_count))

        def train_round(first_step: int, last_step: int) -> tuple[Network, list[float]]:
            return train_network(
                self._make_batch_maker(first_step, self.rooms or None),
                initial_network.architecture if initial_network else settings.architecture,
                self.relabeller.frontend.bands,
                (class_count, phone_count),
                Schedule(settings.steps, settings.batch, settings.learning_rate, settings.seed),
                checkpoint=self.relabeller.directory / "network.pt",
                threads=self.relabeller.threads,
                last_step=last_step,
                initial_network=initial_network,
            )

        phone_outputs = range(class_count + 2, class_count + 2 + phone_count)
        for first_step, last_step in pairwise(rounds):
            if not self.relabeller.has_round(last_step):
                network, _ = train_round(first_step, last_step)
                aligner = network.select_outputs([*range(class_count), *phone_outputs])
                self.relabeller.write_round(last_step, aligner)
        return train_round(rounds[-1], settings.steps)

    def train_finishing_steps(self, network: Network) -> tuple[Network, list[float]]:
        from speakrate.training.network_trainer import train_network
        from speakrate.training.training_loop import Schedule

        settings = self.settings
        units = self.relabeller.units
        class_count = len(units.broad.names)
        if not self.relabeller.has_round(settings.steps):
            # The phone loss has decayed to zero by now, so each phone takes its class's score.
            self.relabeller.write_round(settings.steps, network.select_outputs(units.class_of[:-1]))
        steps = settings.finishing_steps
        return train_network(
            self._make_batch_maker(settings.steps, self.rooms),
            network.architecture,
            self.relabeller.frontend.bands,
            (class_count, 0),
            Schedule(steps, settings.batch, settings.finishing_rate, settings.seed + 1),
            checkpoint=self.relabeller.directory / "finishing.pt",
            threads=self.relabeller.threads,
            last_step=steps,
            initial_network=network.select_outputs(range(class_count + 2)),
        )

    def _make_batch_maker(self, step: int, rooms: list[str] | None) -> BatchMaker:
        relabeller = self.relabeller
        units = relabeller.units
        indices = range(len(relabeller.corpora))
        entries = [entry for index in indices for entry in relabeller.list_entries(step, index)]
        perturber = make_tempo_perturber(units, self.settings)
        return BatchMaker(
            entries,
            self.weights,
            self.sounds,
            relabeller.frontend,
            perturber,
            units,
            rooms=rooms,
            augmented_share=self.settings.augmented_share,
        )


def _prepare_initial_network(model: Detector, units: PhoneUnits, frontend: MelFrontend) -> Network:
    """`model`'s network with every training output. A phone starts as a copy of its class."""
    if not isinstance(model, HybridRecognizer) or isinstance(model.network, EncoderNetwork):
        raise SpeakrateError("`initial_model` is not a hybrid model. Use `hybrid`, or remove it.")
    if model.classes != units.broad or model.frontend != frontend:
        raise SpeakrateError(
            f"`initial_model` has the classes {' '.join(model.classes.names)} and {model.frontend},"
            f" but this run has {' '.join(units.broad.names)} and {frontend}. Use the model's "
            "class table, or remove `initial_model`."
        )
    class_count = len(units.broad.names)
    network = model.network
    if model.filled_pause_threshold is None:
        network = network.append_output(_INITIAL_FILLED_PAUSE_LOGIT)
    return network.select_outputs([*range(class_count + 2), *units.class_of[class_count:-1]])


def _compute_sampling_weights(relabeller: Relabeller) -> tuple[np.ndarray, bool]:
    """Each training utterance's weight, and whether any has a filled pause."""
    weights = []
    has_filled_pauses = False
    for index, corpus in enumerate(relabeller.corpora):
        labels = relabeller.read_initial_labels(index)
        for key in read_split(corpus.labels, "train"):
            weight = corpus.weight * float(labels[key].bounds[-1])
            if relabeller.units.filled_pause in labels[key].units:
                weight *= _FILLED_PAUSE_OVERSAMPLING
                has_filled_pauses = True
            weights.append(weight)
    return np.array(weights), has_filled_pauses


def list_locations(directories: Sequence[Path]) -> list[str]:
    return [location for d in directories for location in read_table(d / "feats.scp").values()]


def weight_locations(directories: Mapping[Path, float]) -> dict[str, float]:
    """Each example's archive location, with its directory's weight."""
    return {x: weight for path, weight in directories.items() for x in list_locations([path])}


def iterate_held_out_utterances(relabeller: Relabeller) -> Iterator[HeldOutUtterance]:
    units = relabeller.units
    for index, corpus in enumerate(relabeller.corpora):
        speakers = corpus.read_speakers()
        counts = corpus.read_syllable_counts()
        examples = load_examples(relabeller.list_entries(0, index, "held_out"))
        for key, (power, labels) in zip(
            read_split(corpus.labels, "held_out"), examples, strict=True
        ):
            if (units.class_of[labels.units] >= 0).all():
                vowel_count = int(units.is_vowel[labels.units].sum())
                yield HeldOutUtterance(
                    power,
                    f"{index} {speakers.get(key, key)}",
                    counts.get(key, vowel_count),
                    int((labels.units == units.filled_pause).sum()),
                )
