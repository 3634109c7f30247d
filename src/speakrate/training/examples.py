"""Stored features and labels, as the trainers read them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakrate.formats.datadir import read_table
from speakrate.formats.kaldi_archive import read_archive, read_entries, write_archive
from speakrate.hmm.classes import Labels
from speakrate.training.statistics import Example


class Entry(NamedTuple):
    """Where one utterance's arrays are, each as `FILE:OFFSET`."""

    features: str
    units: str
    bounds: str


def write_labels(directory: Path, labels: dict[str, Labels]) -> None:
    """`units` and `bounds` by segment, and for Kaldi's tools `ali` by frame."""
    for name, part in (("units", "units"), ("bounds", "bounds"), ("ali", "by_frame")):
        write_archive(
            directory / name, ((key, getattr(labels[key], part)) for key in sorted(labels))
        )


def read_labels(directory: Path) -> Iterator[tuple[str, Labels]]:
    both = zip(
        read_archive(directory / "units.ark"), read_archive(directory / "bounds.ark"), strict=True
    )
    return ((key, Labels(units, bounds)) for (key, units), (_, bounds) in both)


def list_entries(features: Path, labels: Path, keys: Iterable[str]) -> list[Entry]:
    indexes = (features / "feats.scp", labels / "units.scp", labels / "bounds.scp")
    tables = [read_table(index) for index in indexes]
    return [Entry(*(table[key] for table in tables)) for key in keys]


def load_examples(entries: Sequence[Entry]) -> Iterator[Example]:
    arrays = read_entries(location for entry in entries for location in entry)
    for features, units, bounds in zip(arrays, arrays, arrays, strict=True):
        # Labels are made from the duration, which resampling may round to another frame.
        if (missing := bounds[-1] - len(features)) > 0:
            features = np.pad(features, ((0, missing), (0, 0)), "edge")
        yield features[: bounds[-1]], Labels(units, bounds)
