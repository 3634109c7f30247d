"""`nuclei.jsonl`: the nucleus times that any detector found in a corpus."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from speakrate.formats.text import write_lines

Nuclei = tuple[str, float | None, np.ndarray]
"""An utterance id, the grammar scale if several were tried, and the times in seconds."""


def write_nuclei(directory: Path, detections: Iterable[Nuclei]) -> None:
    rows = (
        {"utt": utterance_id, "scale": scale, "times": times.tolist()}
        for utterance_id, scale, times in detections
    )
    write_lines(directory / "nuclei.jsonl", map(json.dumps, rows))


def read_nuclei(directory: Path) -> Iterator[Nuclei]:
    with (directory / "nuclei.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            yield row["utt"], row["scale"], np.array(row["times"])
