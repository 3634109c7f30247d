"""From the network's frame posteriors to candidate syllables."""

from typing import NamedTuple

import numpy as np

from speakrate.kernel import finite_kernel
from speakrate.segments import FRAMES_PER_SECOND

# A candidate takes all the probability within the core radius, in frames. Until its probability
# is 1, it takes more from within the outer radius, and within the vowel radius along one vowel.
_CORE_RADIUS = 2
_OUTER_RADIUS = 7
_VOWEL_RADIUS = 20
_MIN_VOWEL_POSTERIOR = 0.3
_MIN_SEED_POSTERIOR = 0.004
_SEED_SMOOTHING = np.array([1, 2, 3, 2, 1], np.float32)
_REFINEMENT_DEVIATION = 2.0  # Frames.
_MIN_SEPARATION = 4.0  # Frames. No two syllables are closer, even at twice a normal tempo.
# Tremor and creak give uncertain candidates in a sustained vowel; a new vowel gives a certain one.
_SUSTAINED_VOWEL_FRAMES = 100
_MIN_POSTERIOR_IN_SUSTAINED_VOWEL = 0.9
_FILLED_PAUSE_OFFSETS = np.arange(-3, 7)  # Frames. A long vowel's nucleus is near its onset.
_MIN_FILLED_PAUSE_SEPARATION = 0.2  # Seconds.

_FAST_RATE = 6.0  # Syllables a second.
_RATE_DEVIATION = 0.4  # Seconds, of a Gaussian window.
_DISPERSION_DEVIATION = 1.5
_WINDOW_DEVIATIONS = 3.5
_USUAL_DISPERSION = 0.1  # Clear speech seldom exceeds it.
_MIN_THRESHOLD = 0.08
_MAX_THRESHOLD = 0.5  # Any higher, and whole phrases are deleted in loud noise.

_NUCLEUS, _VOWEL, _FILLED_PAUSE = range(3)
POSTERIOR_COLUMNS = 3


class Threshold(NamedTuple):
    """The probability at which a candidate becomes a nucleus.

    Very fast syllables have lower posteriors, and a fixed level would undercount them. Music,
    halls and babble give many uncertain candidates, and it would overcount those.
    """

    level: float
    relief: float
    """How far it falls for each syllable a second by which the local rate exceeds six."""
    caution: float = 0.0
    """How far it rises with unusual dispersion: the local count's variance over its mean."""

    def accept_candidates(self, times: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        local_counts = posteriors + _sum_neighbours(times, posteriors, _RATE_DEVIATION)
        local_rates = local_counts / (_RATE_DEVIATION * np.sqrt(2 * np.pi))
        clipped = np.minimum(posteriors, 1)
        variances = _sum_neighbours(times, clipped * (1 - clipped), _DISPERSION_DEVIATION)
        dispersions = variances / (1 + _sum_neighbours(times, clipped, _DISPERSION_DEVIATION))
        levels = (
            self.level
            - self.relief * np.maximum(local_rates - _FAST_RATE, 0)
            + self.caution * np.maximum(dispersions - _USUAL_DISPERSION, 0)
        )
        return posteriors >= levels.clip(_MIN_THRESHOLD, max(self.level, _MAX_THRESHOLD))


@finite_kernel
def compute_posteriors(logits: np.ndarray, is_vowel: np.ndarray) -> np.ndarray:
    """`(frames, 3)`: the probabilities of a nucleus, of a vowel and of a filled pause.

    `logits` has the classes, the nucleus and perhaps the filled pause, which is otherwise 0.
    """
    class_count = len(is_vowel)
    posteriors = np.zeros((len(logits), POSTERIOR_COLUMNS), np.float32)
    for frame in range(len(logits)):
        maximum = logits[frame, :class_count].max()
        total = 0.0
        vowel_total = 0.0
        for unit in range(class_count):
            weight = np.exp(logits[frame, unit] - maximum)
            total += weight
            vowel_total += weight * is_vowel[unit]
        posteriors[frame, _NUCLEUS] = _compute_sigmoid(logits[frame, class_count])
        posteriors[frame, _VOWEL] = vowel_total / total
        if logits.shape[1] > class_count + 1:
            posteriors[frame, _FILLED_PAUSE] = _compute_sigmoid(logits[frame, class_count + 1])
    return posteriors


def find_candidates(posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The time of each possible syllable, in order, and its probability.

    The network spreads a syllable's probability over the frames where it may lie. The highest
    peaks collect it first, so that one uncertain syllable does not become two weak ones.
    """
    curve = posteriors[:, _NUCLEUS].copy()
    seeds = np.flatnonzero(curve > _MIN_SEED_POSTERIOR)
    if not len(seeds):
        return np.zeros(0), np.zeros(0)
    strengths = np.convolve(curve, _SEED_SMOOTHING)[seeds + len(_SEED_SMOOTHING) // 2]
    seeds = seeds[np.argsort(-strengths, kind="stable")]
    vowel = posteriors[:, _VOWEL].copy()
    frames, masses = _collect_masses(curve, vowel, seeds)
    order = np.argsort(frames)
    order = order[~_find_fluctuations(frames[order], masses[order], vowel)]
    return (frames[order] + 0.5) / FRAMES_PER_SECOND, masses[order]


def score_filled_pauses(posteriors: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each time, the mean filled-pause posterior of the vowel frames around it."""
    frames = (times * FRAMES_PER_SECOND).astype(int)[:, None] + _FILLED_PAUSE_OFFSETS
    nearby = posteriors[frames.clip(0, len(posteriors) - 1)]
    weights = nearby[..., _VOWEL]
    return (weights * nearby[..., _FILLED_PAUSE]).sum(axis=1) / np.maximum(weights.sum(axis=1), 1)


def find_split_filled_pauses(
    times: np.ndarray, posteriors: np.ndarray, is_filled_pause: np.ndarray
) -> np.ndarray:
    """The index of the weaker candidate of each pair that is too close to be two filled pauses."""
    indices = np.flatnonzero(is_filled_pause)
    is_close = np.diff(times[indices]) < _MIN_FILLED_PAUSE_SEPARATION
    first, second = indices[:-1][is_close], indices[1:][is_close]
    return np.where(posteriors[first] < posteriors[second], first, second)


def compute_error_probabilities(posteriors: np.ndarray, is_accepted: np.ndarray) -> np.ndarray:
    return np.where(is_accepted, np.minimum(np.abs(1 - posteriors), 1), posteriors)


@finite_kernel
def _compute_sigmoid(logit: float) -> float:
    return 1 / (1 + np.exp(np.minimum(-logit, np.float32(50))))


@finite_kernel
def _collect_masses(
    curve: np.ndarray, vowel: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's fractional frame and probability. One too near a stronger one is dropped."""
    frames = np.empty(len(seeds))
    masses = np.empty(len(seeds))
    candidate_at = np.full(len(curve), -1)
    in_vowel = np.empty(2, np.bool_)
    count = 0
    for seed in seeds:
        if curve[seed] <= 0:
            continue
        mass = np.float64(curve[seed])
        moment = 0.0
        curve[seed] = 0
        in_vowel[:] = True
        for distance in range(1, _VOWEL_RADIUS + 1):
            for side in range(2):
                frame = seed + distance * (2 * side - 1)
                if frame < 0 or frame >= len(curve):
                    continue
                in_vowel[side] &= vowel[frame] >= _MIN_VOWEL_POSTERIOR
                if distance <= _OUTER_RADIUS or in_vowel[side]:
                    taken = curve[frame]
                    if distance > _CORE_RADIUS:
                        taken = min(taken, max(1 - mass, 0))
                    mass += taken
                    moment += taken * (frame - seed)
                    curve[frame] -= taken
        position = _refine_position(seed + moment / mass, vowel)
        index = min(max(int(position), 0), len(curve) - 1)
        radius = int(_MIN_SEPARATION) + 1
        is_separate = True
        for other in candidate_at[max(index - radius, 0) : index + radius + 1]:
            if other >= 0 and abs(frames[other] - position) < _MIN_SEPARATION:
                is_separate = False
        if is_separate:
            frames[count] = position
            masses[count] = mass
            candidate_at[index] = count
            count += 1
    return frames[:count], masses[:count]


@finite_kernel
def _find_fluctuations(frames: np.ndarray, masses: np.ndarray, vowel: np.ndarray) -> np.ndarray:
    """A mask of the uncertain candidates in sustained vowels, other than each one's strongest."""
    is_fluctuation = np.zeros(len(frames), np.bool_)
    start = 0
    for stop in range(len(vowel) + 1):
        if stop < len(vowel) and vowel[stop] >= _MIN_VOWEL_POSTERIOR:
            continue
        if stop - start >= _SUSTAINED_VOWEL_FRAMES:
            first = np.searchsorted(frames, start)
            last = np.searchsorted(frames, stop)
            for index in range(first, last):
                is_fluctuation[index] = masses[index] < _MIN_POSTERIOR_IN_SUSTAINED_VOWEL
            if last > first:
                is_fluctuation[first + masses[first:last].argmax()] = False
        start = stop + 1
    return is_fluctuation


@finite_kernel
def _refine_position(position: float, vowel: np.ndarray) -> float:
    """Move towards the likeliest vowel frames, since the nucleus output resolves only 20 ms."""
    radius = 4 * _REFINEMENT_DEVIATION
    total = 1e-9
    moment = 0.0
    for frame in range(max(int(position - radius), 0), min(int(position + radius) + 1, len(vowel))):
        window = np.exp(-0.5 * ((frame - position) / _REFINEMENT_DEVIATION) ** 2)
        weight = window * np.float64(vowel[frame]) ** 3
        total += weight
        moment += weight * (frame - position)
    return position + moment / total


@finite_kernel
def _sum_neighbours(times: np.ndarray, values: np.ndarray, deviation: float) -> np.ndarray:
    """For each candidate, the other candidates' values under a Gaussian window."""
    sums = np.zeros(len(times))
    for i in range(len(times)):
        for j in range(i + 1, len(times)):
            distance = (times[j] - times[i]) / deviation
            if distance > _WINDOW_DEVIATIONS:
                break
            weight = np.exp(-0.5 * distance**2)
            sums[i] += weight * values[j]
            sums[j] += weight * values[i]
    return sums
