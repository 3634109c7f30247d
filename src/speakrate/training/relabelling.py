"""The network's training labels, round by round, stored so that training can resume."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from speakrate.acoustic.network import Network
from speakrate.corpus.splits import read_split
from speakrate.detectors.hybrid import run_padded
from speakrate.features.frontend import MelFrontend
from speakrate.formats.ctm import StoredCtm
from speakrate.hmm.classes import Labels
from speakrate.parallel import iterate_batches, map_in_parallel
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.training.corpus import TrainingCorpus
from speakrate.training.examples import (
    Entry,
    list_entries,
    load_examples,
    read_labels,
    write_labels,
)
from speakrate.training.phone_units import PhoneUnits
from speakrate.training.realignment import realign_labels

_UTTERANCES_PER_TASK = 50


@dataclass(frozen=True)
class Relabeller:
    """A round is named by its first training step. Round 0 has the forced aligner's phones."""

    corpora: Sequence[TrainingCorpus]
    units: PhoneUnits
    frontend: MelFrontend
    directory: Path
    threads: int

    def has_round(self, step: int) -> bool:
        return self._get_marker(step).exists()

    def list_entries(self, step: int, index: int, split: str = "train") -> list[Entry]:
        """Those of `corpora[index]`. Only round 0 has the `held_out` split."""
        corpus = self.corpora[index]
        labels = self._get_directory(step, index) if corpus.alignments else corpus.labels
        return list_entries(corpus.features, labels, read_split(corpus.labels, split))

    def read_initial_labels(self, index: int) -> dict[str, Labels]:
        corpus = self.corpora[index]
        return dict(
            read_labels(self._get_directory(0, index) if corpus.alignments else corpus.labels)
        )

    def write_initial_round(self) -> None:
        if self.has_round(0):
            return
        indices = self._list_force_aligned()
        list(map_in_parallel(self._write_initial_labels, indices, jobs=self.threads))
        self._get_marker(0).touch()

    def write_round(self, step: int, network: Network) -> None:
        """Realign round 0 with `network`, whose outputs are the classes and then the phones."""
        indices = self._list_force_aligned()
        entries = chain.from_iterable(self.list_entries(0, index) for index in indices)
        realign_task = partial(_realign_entries, network, self.frontend, self.units)
        tasks = iterate_batches(entries, _UTTERANCES_PER_TASK)
        labels = chain.from_iterable(map_in_parallel(realign_task, tasks, jobs=self.threads))
        for index in indices:
            keys = read_split(self.corpora[index].labels, "train")
            self._write_labels(step, index, dict(zip(keys, labels, strict=False)))
        list(labels)  # Exhausting the iterator stops the workers.
        self._get_marker(step).touch()
        logging.info("step %d: labels realigned", step)

    def _list_force_aligned(self) -> list[int]:
        return [index for index, corpus in enumerate(self.corpora) if corpus.alignments]

    def _write_initial_labels(self, index: int) -> None:
        corpus = self.corpora[index]
        assert corpus.alignments
        phones = StoredCtm(corpus.alignments / "phones.ctm")
        words = StoredCtm(corpus.alignments / "words.ctm")
        labels = {}
        for key, broad in read_labels(corpus.labels):
            fine = self.units.table.map_phones(phones[key], int(broad.bounds[-1]), f"'{key}'")
            midpoints = (fine.bounds[:-1] + fine.bounds[1:]) / (2 * FRAMES_PER_SECOND)
            for word in words.get(key, []) if corpus.filled_pauses else []:
                if word.label in corpus.filled_pauses:
                    is_inside = (word.start < midpoints) & (midpoints < word.end)
                    vowels = np.flatnonzero(is_inside & self.units.is_vowel[fine.units])
                    fine.units[vowels] = self.units.filled_pause
            labels[key] = fine
        self._write_labels(0, index, labels)

    def _write_labels(self, step: int, index: int, labels: dict[str, Labels]) -> None:
        self._get_directory(step, index).mkdir(exist_ok=True)
        write_labels(self._get_directory(step, index), labels)

    def _get_directory(self, step: int, index: int) -> Path:
        return self.directory / f"labels-{step}-{index}"

    def _get_marker(self, step: int) -> Path:
        return self.directory / f"labels-{step}.done"


def _realign_entries(
    network: Network, frontend: MelFrontend, units: PhoneUnits, entries: list[Entry]
) -> list[Labels]:
    return [
        realign_labels(labels, run_padded(network, frontend.normalise_power(power)), units)
        for power, labels in load_examples(entries)
    ]
