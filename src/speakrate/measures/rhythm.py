"""Rhythm measures over vocalic and consonantal intervals."""

import math
from typing import NamedTuple

import numpy as np

from speakrate.kernel import kernel

PAUSE, CONSONANT, VOWEL = 0, 1, 2
_CONTRAST = 3


class Rhythm(NamedTuple):
    percent_v: float | None
    delta_c: float | None
    varco_v: float | None
    npvi_v: float | None


def measure_rhythm(kinds: np.ndarray, durations: np.ndarray) -> Rhythm:
    """From consecutive segments, each a `PAUSE`, `CONSONANT` or `VOWEL`, in seconds.

    Neighbours of one kind form one interval. No pair for the nPVI spans a pause.
    """
    _, consonants, vowels, contrasts = (
        _Moments(*row) for row in _accumulate_moments(kinds, durations).tolist()
    )
    return Rhythm(
        100 * vowels.total / (vowels.total + consonants.total) if vowels.size else None,
        consonants.deviation if consonants.size > 1 else None,
        100 * vowels.deviation * vowels.size / vowels.total if vowels.size > 1 else None,
        100 * contrasts.total / contrasts.size if contrasts.size else None,
    )


class _Moments(NamedTuple):
    size: float
    total: float
    squares: float

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares - self.total**2 / self.size, 0) / (self.size - 1))


@kernel
def _accumulate_moments(kinds: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """A row for each kind of interval, and one for the contrasts of successive vowels."""
    moments = np.zeros((4, 3))
    length = last_vowel = 0.0
    for i in range(len(kinds)):
        length += durations[i]
        if i + 1 < len(kinds) and kinds[i + 1] == kinds[i]:
            continue
        for power in range(3):
            moments[kinds[i], power] += length**power
            if kinds[i] == VOWEL and last_vowel:
                contrast = 2 * abs(length - last_vowel) / (length + last_vowel)
                moments[_CONTRAST, power] += contrast**power
        if kinds[i] != CONSONANT:
            last_vowel = length if kinds[i] == VOWEL else 0.0
        length = 0.0
    return moments
