"""Speech far below a channel's own speaker: echo, room talk, a television."""

import numpy as np

from speakrate.features.sliding import compute_sliding_max, compute_sliding_min
from speakrate.speakers.levels import (
    LEVEL_FRAMES_PER_SECOND,
    SILENCE_DB,
    convert_to_frames,
    gather_levels,
)

BACKGROUND_DB = 25
"""How far below the speaker's loud syllables background speech is."""

_PHRASE_RANGE_DB = 26  # How far a weak syllable may be below the loudest one near it.
_PHRASE_HALF_WINDOW = round(0.8 * LEVEL_FRAMES_PER_SECOND)
_LOUD_QUANTILE = 0.9
_MAX_OUTLIERS = 8
_FLOOR_HALF_WINDOW = 2 * LEVEL_FRAMES_PER_SECOND
_GAIN_HALF_WINDOW = 12  # Syllables.
_MIN_GAIN_CHANGE_DB = 10


def find_background(nuclei: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Whether each nucleus is background speech, given the channel's dB `levels` by frame."""
    nucleus_levels = measure_nucleus_levels(nuclei, levels)
    if not len(nuclei) or nucleus_levels.max() - nucleus_levels.min() <= BACKGROUND_DB:
        return np.zeros(len(nuclei), bool)
    threshold = estimate_speech_level(nucleus_levels) - BACKGROUND_DB
    is_faint = nucleus_levels < threshold
    if not is_faint.any():
        return is_faint
    frames = convert_to_frames(nuclei).clip(max=len(levels) - 1)
    nucleus_levels = nucleus_levels + _estimate_attenuation(levels, frames, ~is_faint)
    peaks = np.full(len(levels), SILENCE_DB, np.float32)
    np.maximum.at(peaks, frames, nucleus_levels)
    phrase_levels = compute_sliding_max(peaks, _PHRASE_HALF_WINDOW)[frames]
    is_in_phrase = (phrase_levels >= threshold) & (
        nucleus_levels >= phrase_levels - _PHRASE_RANGE_DB
    )
    return (nucleus_levels < threshold) & ~is_in_phrase


def measure_nucleus_levels(nuclei: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return gather_levels(levels, nuclei, half_window=1).max(axis=1)


def estimate_speech_level(nucleus_levels: np.ndarray) -> float:
    """The level of the speaker's loud syllables, even if most syllables are background."""
    ordered = np.sort(nucleus_levels)
    loudest = ordered[max(int(_LOUD_QUANTILE * (len(ordered) - 1)), len(ordered) - _MAX_OUTLIERS)]
    foreground = ordered[ordered >= loudest - BACKGROUND_DB]
    return float(foreground[int(_LOUD_QUANTILE * (len(foreground) - 1))])


def _estimate_attenuation(
    levels: np.ndarray, frames: np.ndarray, is_loud: np.ndarray
) -> np.ndarray:
    """dB by which the recording's gain was turned down at each nucleus.

    A lower gain lowers the noise floor with the speech; a distant voice leaves it unchanged.
    """
    # Digital silence is a gate's or an editor's work, and says nothing about the gain.
    audible = np.where(levels > SILENCE_DB, levels, -SILENCE_DB).astype(np.float32)
    floors = compute_sliding_min(audible, _FLOOR_HALF_WINDOW)[frames]
    drops = np.median(floors[is_loud]) - floors
    lasting = compute_sliding_max(compute_sliding_min(drops, _GAIN_HALF_WINDOW), _GAIN_HALF_WINDOW)
    return np.where(lasting >= _MIN_GAIN_CHANGE_DB, lasting, 0)
