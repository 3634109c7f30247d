"""Chooses the peak pickers' free settings on held-out training speakers.

usage: python -m benchmarks.tune_baselines exp/labels/CORPUS-HASH...    (where the recipe ran)
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.corpus.splits import read_split
from speakrate.detectors.baselines import mrate, wang_narayanan, xie_niyogi
from speakrate.detectors.baselines.curves import Curves, make_detection, measure_curves
from speakrate.formats.ctm import read_ctm
from speakrate.formats.datadir import read_datadir
from speakrate.formats.json_files import read_manifest
from speakrate.measures.scoring import (
    SYLLABIC,
    compute_metrics,
    compute_sufficient_statistics,
    score_nuclei,
)
from speakrate.segments import FRAMES_PER_SECOND, UNKNOWN_SPEECH, Segment
from speakrate.speakers.utterances import load_utterance_audio

_UTTERANCES_PER_CORPUS = 40
# Each is tuned for what its paper reports: nuclei, or a rate.
_GRIDS: dict[Any, tuple[str, dict[str, list[float]]]] = {
    xie_niyogi: (
        "total_error",
        {
            "min_periodicity": [0.3, 0.45],
            "min_level_db": [-20, -25, -30],
            "min_dip_db": [1, 2, 4.5],
            "sigma": [1, 2],
            "band_index": [0, 1, 2],
        },
    ),
    wang_narayanan: (
        "rmse",
        {
            "min_periodicity": [0.4, 0.5, 0.6],
            "min_rise": [0.02, 0.05, 0.1],
            "min_distance": [7, 10, 13],
            "sigma": [1, 1.5, 2],
        },
    ),
    mrate: (
        "rmse",
        {
            "sigma": [1, 1.5, 2, 3],
            "prominence": [0.02, 0.04, 0.08, 0.16],
            "min_level_db": [-30, -25, -20, -15],
        },
    ),
}


def load_held_out_speech(labels: Path) -> Iterator[tuple[Channel, list[Segment]]]:
    """Audio and aligned vowels, for a sample of the utterances whose words are all known."""
    inputs = {role: Path(path) for role, (path,) in read_manifest(labels)["inputs"].items()}
    phones = read_ctm(inputs["alignments"] / "phones.ctm")
    held_out = read_split(labels, "held_out")
    known = {key for key in held_out if all(p.label != UNKNOWN_SPEECH for p in phones[key])}
    utterances = [u for u in read_datadir(inputs["data"]) if u.id in known]
    stride = max(len(utterances) // _UTTERANCES_PER_CORPUS, 1)
    for utterance, channel in load_utterance_audio(utterances[::stride]):
        vowels = (phone for phone in phones[utterance.id] if phone.label[-1].isdigit())
        yield channel, [vowel._replace(label=SYLLABIC) for vowel in vowels]


def count_errors(
    detector: Any, settings: dict[str, float], curves: Curves, vowels: list[Segment]
) -> list[float]:
    """One utterance's arguments of `compute_sufficient_statistics`."""
    nuclei = make_detection(detector.pick_nuclei(curves, **settings), curves).nuclei
    deletions = score_nuclei(nuclei, vowels).deletions.total()
    insertions = len(nuclei) - len(vowels) + deletions
    return [len(curves.level) / FRAMES_PER_SECOND, len(vowels), len(nuclei), deletions, insertions]


def main(*directories: str) -> None:
    speech = [example for name in directories for example in load_held_out_speech(Path(name))]
    for detector, (criterion, grid) in _GRIDS.items():
        examples = [(measure_curves(c, detector.compute_envelopes), vowels) for c, vowels in speech]
        results = []
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            rows = np.array([count_errors(detector, settings, *example) for example in examples])
            metrics = compute_metrics(compute_sufficient_statistics(*rows.T).sum(0))
            results.append((float(metrics[criterion]), values))
        score, best = min(results)
        print(detector.__name__, f"{criterion} {score:.3f}", dict(zip(grid, best, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
