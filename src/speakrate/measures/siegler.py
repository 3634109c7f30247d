"""Siegler's (1995) rate metrics of an aligned utterance, and his statistics over them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from speakrate.defaults import PHONES_IN_WINDOW
from speakrate.measures.durations import DurationModel
from speakrate.segments import SILENCE, UNKNOWN_SPEECH, Segment

Window = int | Literal["word"]


class WindowPercentile(NamedTuple):
    start: float
    end: float
    """Of the window's middle phone, or of the word."""
    percentile: float


@dataclass(frozen=True)
class AlignedUtterance:
    duration: float
    phones: Sequence[Segment]
    words: Sequence[Segment] | None
    """None if the alignment does not mark words. A label may hold several, between spaces."""

    @property
    def word_rate(self) -> float | None:
        """Words a minute, over `duration`."""
        if self.words is None or not self.duration:
            return None
        return 60 * sum(len(word.label.split()) for word in self.words) / self.duration

    @property
    def known_phones(self) -> list[Segment]:
        """Without pauses and words whose phones are unknown."""
        return [phone for phone in self.phones if phone.label not in (SILENCE, UNKNOWN_SPEECH)]

    @property
    def phone_rate(self) -> float | None:
        """Known phones a second of their total duration (equation 4.1)."""
        phones = self.known_phones
        return len(phones) / sum(phone.duration for phone in phones) if phones else None

    def compute_duration_percentile(
        self, model: DurationModel, window: Window = PHONES_IN_WINDOW
    ) -> float | None:
        """The mean over all windows."""
        percentiles = self.compute_percentiles(model, window)
        return fmean(percentiles) if percentiles else None

    def compute_percentiles(self, model: DurationModel, window: Window) -> list[float]:
        return [local.percentile for local in self.compute_local_percentiles(model, window)]

    def compute_local_percentiles(
        self, model: DurationModel, window: Window
    ) -> Iterator[WindowPercentile]:
        """A window of phones skips pauses, and ends at a phone that has no histogram."""
        if window == "word":
            for word, percentile in self.compute_word_percentiles(model):
                yield WindowPercentile(word.start, word.end, percentile)
            return
        spoken = (phone for phone in self.phones if phone.label != SILENCE)
        for has_histogram, group in groupby(spoken, lambda phone: phone.label in model):
            phones = list(group) if has_histogram else []
            for first in range(len(phones) - window + 1):
                middle = phones[first + window // 2]
                percentile = model.compute_percentile(phones[first : first + window])
                yield WindowPercentile(middle.start, middle.end, percentile)

    def compute_word_percentiles(self, model: DurationModel) -> Iterator[tuple[Segment, float]]:
        """As in the thesis, without the first word, the last, and words of one phone."""
        known = self.known_phones
        middles = np.array([phone.middle for phone in known])
        for word in (self.words or [])[1:-1]:
            phones = known[slice(*middles.searchsorted(word[:2]))]
            if len(phones) > 1 and all(phone.label in model for phone in phones):
                yield word, model.compute_percentile(phones)


def fit_modified_exponential(percentiles: Sequence[float]) -> float:
    """Maximum-likelihood L of the density L exp(L x) / (exp(L) - 1) on 0 to 1; L > 0 is fast."""
    from scipy.optimize import brentq

    def compute_expectation(shape: float) -> float:
        return 0.5 + shape / 12 if abs(shape) < 1e-4 else -1 / math.expm1(-shape) - 1 / shape

    mean = min(max(fmean(percentiles), 0.01), 0.99)
    return float(brentq(lambda shape: compute_expectation(shape) - mean, -200, 200))


def compute_scatter_ratio(values: np.ndarray, speakers: np.ndarray) -> float:
    """Between-speaker over within-speaker sums of squares; NaN if either is undefined."""
    _, group, sizes = np.unique(speakers, return_inverse=True, return_counts=True)
    means = (np.bincount(group, values) / sizes)[group]
    within = ((values - means) ** 2).sum()
    return (
        float(((means - values.mean()) ** 2).sum() / within)
        if within and len(sizes) > 1
        else math.nan
    )
