"""The local speech level, and a detector of frames that cannot be speech."""

import numpy as np

from speakrate.features.sliding import compute_sliding_max, compute_sliding_min, smooth_curve
from speakrate.kernel import finite_kernel

PEAK_HALF_WINDOW = 500
"""Frames on each side over which the peak level is taken."""

_SMOOTHING_TAPS = np.full(9, 1 / 9, np.float32)
_POWER_FLOOR = np.float32(1e-16)
_INAUDIBLE_POWER_RATIO = 10 ** (-50 / 10)
_STATIONARY_HALF_WINDOW = 50
_STATIONARY_POWER_RATIO = 10 ** (5 / 10)
_TONE_POWER_FRACTION = 0.998
_TONE_MAX_FLUX = 0.03
_TONE_BAND_COUNT = 4
_STATIONARY_TONE_BAND_COUNT = 6
_TONE_HALF_WINDOW = 2
_EDGE_FRAMES = 8  # Smoothing and windowing spread a sound's onset and offset by this many frames.


def compute_loudness(power: np.ndarray) -> np.ndarray:
    """Each frame's total power, averaged over 90 ms so that a click does not set the level."""
    total_power = power @ np.ones(power.shape[1], np.float32)
    return smooth_curve(total_power, _SMOOTHING_TAPS) + _POWER_FLOOR


def compute_peak_level(power: np.ndarray) -> np.ndarray:
    return compute_sliding_max(compute_loudness(power), PEAK_HALF_WINDOW)


def detect_nonspeech(power: np.ndarray) -> np.ndarray:
    """A mask of frames that are inaudible, stationary for a second, or one or two pure tones.

    Normalisation would otherwise raise such sounds to the level of speech.
    """
    level = compute_loudness(power)
    peak_level = compute_sliding_max(level, PEAK_HALF_WINDOW)
    is_inaudible = level <= np.maximum(_INAUDIBLE_POWER_RATIO * peak_level, 2 * _POWER_FLOOR)
    sustained_tones = compute_sliding_min(_detect_tonal_frames(power), _TONE_HALF_WINDOW)
    is_tone = compute_sliding_max(sustained_tones, _EDGE_FRAMES) > 0
    return is_inaudible | is_tone | _detect_stationary_frames(level)


def _detect_stationary_frames(level: np.ndarray) -> np.ndarray:
    half_window = _STATIONARY_HALF_WINDOW
    maxima = compute_sliding_max(level, half_window)
    is_stationary = maxima < _STATIONARY_POWER_RATIO * compute_sliding_min(level, half_window)
    if len(level) > half_window:  # Windows that the signal's ends truncate are excluded.
        margin = min(half_window, (len(level) - 1) // 2)
        is_stationary[:margin] = False
        is_stationary[len(level) - margin :] = False
    elif is_stationary.any():
        is_stationary[:] = len(level) < 2 * _EDGE_FRAMES
    return compute_sliding_max(is_stationary.astype(np.float32), half_window + _EDGE_FRAMES) > 0


@finite_kernel
def _detect_tonal_frames(power: np.ndarray) -> np.ndarray:
    """1 where four bands hold nearly all the power, or six do and the spectral flux is low."""
    frame_count, band_count = power.shape
    is_tonal = np.zeros(frame_count, np.float32)
    for t in range(frame_count):
        total = np.float32(0)
        flux = np.float32(0)
        for band in range(band_count):
            total += power[t, band]
            flux += abs(power[t, band] - power[max(t - 1, 0), band])
        is_stationary = flux < _TONE_MAX_FLUX * total
        max_bands = _STATIONARY_TONE_BAND_COUNT if is_stationary else _TONE_BAND_COUNT
        active_bands = 0
        for band in range(band_count):
            active_bands += power[t, band] > (1 - _TONE_POWER_FRACTION) * total
        if active_bands <= max_bands:  # Rare in speech, so few frames are sorted.
            is_tonal[t] = np.sort(power[t])[-max_bands:].sum() > _TONE_POWER_FRACTION * total
    return is_tonal
