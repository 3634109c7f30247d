"""Whether a syllable is its channel's own, or another channel's speaker leaking in.

The level difference between two microphones depends on where a speaker sits, not on how loudly
they speak. So the differences at the syllables form one cluster for each speaker, whatever the
gains are, and overlapping speech falls between the clusters.
"""

from typing import NamedTuple

import numpy as np

from speakrate.kernel import finite_kernel
from speakrate.speakers.levels import LEVEL_FRAMES_PER_SECOND, convert_to_frames

_MAX_LAG_FRAMES = round(0.6 * LEVEL_FRAMES_PER_SECOND)
_MAX_LAG_PROBES = 32
_LAG_SEARCH_DB = 45.0  # A leak that is weaker than this at lag 0 needs no exact lag.
_REVERBERATION_FRAMES = 8
_DECAY_DB_PER_FRAME = 3.0
_WEIGHT_RANGE_DB = 40.0
_CONTEXT_SECONDS = 0.2
_CONTEXT_WEIGHT = 0.4
_CLUSTER_ITERATIONS = 8
_MIN_SEPARATION_DB = 5.0
_MARGIN_SHARE = 0.3
_MAX_MARGIN_DB = 10.0


class Microphone(NamedTuple):
    band_levels: np.ndarray
    """dB, `(frames, bands)`."""
    nuclei: np.ndarray
    """Every syllable that it picked up, in seconds; at least one."""


class Dominance(NamedTuple):
    """How one microphone's nuclei compare with the same sound on another microphone."""

    differences: np.ndarray
    """dB over the level at which the other microphone's speaker leaks in."""
    separation: float
    """dB between the two speakers' clusters."""

    @property
    def has_two_speakers(self) -> bool:
        return self.separation >= _MIN_SEPARATION_DB

    @property
    def is_own(self) -> np.ndarray:
        """Whether the leak is too weak to explain each nucleus, so overlap counts."""
        return self.differences > min(_MARGIN_SHARE * self.separation, _MAX_MARGIN_DB)

    @property
    def is_dominant(self) -> np.ndarray:
        """Whether each nucleus is nearer its own speaker's cluster than the other's."""
        return self.differences > self.separation / 2


def compare_microphones(first: Microphone, second: Microphone) -> tuple[Dominance, Dominance]:
    first_lag = _estimate_lag(first, second)
    second_lag = _estimate_lag(second, first)
    differences = [
        _measure_differences(first, second, {first_lag, -second_lag}),
        _measure_differences(second, first, {second_lag, -first_lag}),
    ]
    filtered = [_apply_median_filter(values) for values in differences]
    # Starting from the extremes finds a speaker who says very little.
    centers = [values.max() for values in filtered]
    for _ in range(_CLUSTER_ITERATIONS):
        boundary = (centers[0] - centers[1]) / 2
        previous = centers
        centers = [
            np.median(values[values >= min(lowest, values.max())])
            for values, lowest in zip(filtered, (boundary, -boundary), strict=True)
        ]
        if centers == previous:
            break
    separation = float(sum(centers))
    return (
        Dominance(_add_context(first.nuclei, differences[0]) + centers[1], separation),
        Dominance(_add_context(second.nuclei, differences[1]) + centers[0], separation),
    )


def _measure_differences(own: Microphone, other: Microphone, lags: set[int]) -> np.ndarray:
    """The smallest over `lags`: each speaker reaches the two microphones with a lag of its own."""
    frames = convert_to_frames(own.nuclei)
    levels = (own.band_levels, other.band_levels)
    return np.min([_compare_levels(*levels, frames, lag, True) for lag in lags], axis=0)


def _estimate_lag(own: Microphone, other: Microphone) -> int:
    """The delay in frames at which `other` best explains the nuclei that may be its leak."""
    frames = convert_to_frames(own.nuclei)
    differences = _measure_differences(own, other, {0})
    suspects = frames[differences <= min(np.median(differences), _LAG_SEARCH_DB)]
    if not len(suspects):
        return 0
    probes = suspects[:: len(suspects) // _MAX_LAG_PROBES + 1].copy()

    def measure_excess(lag: int) -> float:
        return _compare_levels(own.band_levels, other.band_levels, probes, lag, False).sum()

    # A syllable spans several frames, so a coarse search cannot miss the minimum.
    coarse = min(range(-_MAX_LAG_FRAMES, _MAX_LAG_FRAMES + 1, 3), key=measure_excess)
    return min(range(coarse - 1, coarse + 2), key=measure_excess)


def _apply_median_filter(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, 1, "reflect")
    return np.sort([padded[:-2], values, padded[2:]], axis=0)[1]


def _add_context(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Blend each value with those of adjacent nuclei, which are usually the same speaker's."""
    sums = values.copy()
    weights = np.ones(len(values))
    for distance in (1, 2):
        weight = np.exp(-0.5 * ((times[distance:] - times[:-distance]) / _CONTEXT_SECONDS) ** 2)
        sums[distance:] += weight * values[:-distance]
        sums[:-distance] += weight * values[distance:]
        weights[distance:] += weight
        weights[:-distance] += weight
    return (1 - _CONTEXT_WEIGHT) * values + _CONTEXT_WEIGHT * sums / weights


@finite_kernel
def _compare_levels(
    own: np.ndarray, other: np.ndarray, frames: np.ndarray, lag: int, reverberate: bool
) -> np.ndarray:
    """dB by which `own` exceeds `other`, delayed by `lag`, in the strong bands at `frames`.

    With `reverberate`, `other` is held with a decay, as a room holds it.
    """
    differences = np.zeros(len(frames))
    last = min(len(own), len(other)) - 1
    ages = range(-1, _REVERBERATION_FRAMES) if reverberate else range(1)
    leak = np.empty(own.shape[1], np.float32)
    for index, center in enumerate(frames):
        first = max(min(center, last) - 1, 0)
        stop = min(center + 1, last) + 1
        floor = np.float32(own[first:stop].max() - _WEIGHT_RANGE_DB)
        total = total_weight = np.float32(0)
        for frame in range(first, stop):
            leak[:] = -1000
            for age in ages:
                source = other[min(max(frame - lag - age, 0), last)]
                decay = np.float32(_DECAY_DB_PER_FRAME * abs(age))
                for band in range(len(leak)):
                    leak[band] = max(leak[band], np.float32(source[band]) - decay)
            for band in range(len(leak)):
                level = np.float32(own[frame, band])
                weight = max(level - floor, np.float32(0))
                total += weight * (level - leak[band])
                total_weight += weight
        differences[index] = total / total_weight
    return differences
