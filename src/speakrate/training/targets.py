"""Where the network should mark each vowel's nucleus."""

import numpy as np

NO_VOWEL = -1
STRAY_PREFERENCE = 0.01
"""That of a frame far from its vowel's nucleus."""
_TOLERANCE_FRAMES = 4  # How far outside its label a vowel's nucleus may lie.
_MAX_VOWEL_FRAMES = 36  # A sustained vowel's nucleus is near its onset, within the receptive field.
_HIATUS_SHARE = 0.55  # Of a vowel that another follows directly, only this first part counts.
_DEVIATIONS_PER_VOWEL = 4.5
_MIN_DEVIATION_FRAMES = 1.6


def make_nucleus_targets(vowels: np.ndarray, sonority: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's nearest vowel or `NO_VOWEL`, and its preference as that vowel's nucleus.

    The best frame is the vowel's centre of `sonority`, a loudness for each frame. Its middle is
    worse, since an aligner often gives a vowel the burst or the closure beside it.
    """
    if not len(vowels):
        return np.full(len(sonority), NO_VOWEL), np.zeros(len(sonority), np.float32)
    times = np.arange(len(sonority)) + 0.5
    start, end = vowels.T[..., None]
    length = np.minimum(end - start, _MAX_VOWEL_FRAMES)
    hiatus = np.isclose(end, np.append(start[1:], np.inf)[:, None])
    stop = start + length * np.where(hiatus, _HIATUS_SHARE, 1)
    inside = (np.minimum(times - start, stop - times) + 1).clip(0, 1)
    weights = inside * (sonority + 1e-9)
    centres = weights @ times / weights.sum(axis=1)
    outside = np.maximum(start - times, times - end)
    owner = outside.argmin(axis=0)
    deviations = (times - centres[owner]) / np.maximum(
        length[owner, 0] / _DEVIATIONS_PER_VOWEL, _MIN_DEVIATION_FRAMES
    )
    preference = np.exp(-0.5 * deviations**2) + STRAY_PREFERENCE
    return np.where(outside.min(axis=0) < _TOLERANCE_FRAMES, owner, NO_VOWEL), preference.astype(
        np.float32
    )
