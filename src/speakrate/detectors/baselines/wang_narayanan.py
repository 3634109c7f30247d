"""Wang & Narayanan (2007): peaks of a correlation over time and over the strongest bands."""

import numpy as np
from scipy import ndimage, signal

from speakrate.audio.recording import Channel
from speakrate.detectors.baselines.curves import (
    BIN_FREQUENCIES,
    Curves,
    apply_gaussian_filter,
    make_detection,
    measure_curves,
    normalise_by_peak,
)
from speakrate.detectors.detection import Detection

_BAND_EDGES_HZ = [
    *range(180, 1000, 120),
    *range(1075, 1600, 150),
    *range(1700, 2400, 200),
    *(2550, 2850, 3150, 3500, 4000),
]
_BIN_BANDS = np.digitize(BIN_FREQUENCIES, _BAND_EDGES_HZ)
_BAND_MASKS = (_BIN_BANDS[:, None] == np.arange(1, len(_BAND_EDGES_HZ))).astype(float)
_SELECTED_BAND_COUNT = 12
_CORRELATION_WINDOW = signal.windows.gaussian(11, 1.2)


def detect(channel: Channel) -> Detection:
    curves = measure_curves(channel, compute_envelopes)
    return make_detection(pick_nuclei(curves), curves)


def compute_envelopes(power: np.ndarray) -> np.ndarray:
    """The products of all pairs sum to half of (the squared sum minus the sum of squares)."""
    bands = np.sort(np.sqrt(power @ _BAND_MASKS), axis=1)[:, -_SELECTED_BAND_COUNT:]
    sums = ndimage.convolve1d(bands, _CORRELATION_WINDOW, axis=0)
    square_sums = ndimage.convolve1d(bands**2, _CORRELATION_WINDOW**2, axis=0)
    temporal = np.sqrt(np.maximum(sums**2 - square_sums, 0))
    return np.sqrt(np.maximum(temporal.sum(axis=1) ** 2 - (temporal**2).sum(axis=1), 0))


def pick_nuclei(
    curves: Curves,
    *,
    min_periodicity: float = 0.5,
    min_rise: float = 0.02,
    min_distance: int = 7,
    sigma: float = 1.0,
) -> list[int]:
    envelope = normalise_by_peak(apply_gaussian_filter(curves.envelopes[:, 0], sigma))
    is_voiced = (apply_gaussian_filter(curves.periodicity, 1) >= min_periodicity) & curves.is_active
    nuclei = []
    previous = 0
    for peak in signal.find_peaks(envelope, distance=min_distance)[0]:
        if is_voiced[peak] and envelope[peak] - envelope[previous:peak].min() >= min_rise:
            nuclei.append(peak)
            previous = peak
    return nuclei
