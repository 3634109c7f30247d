"""Xie & Niyogi (2006): periodic regions, split by a convex hull on energy."""

from collections.abc import Iterator

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.detectors.baselines.curves import (
    BIN_FREQUENCIES,
    Curves,
    apply_gaussian_filter,
    find_runs,
    make_detection,
    measure_curves,
    normalise_by_peak,
)
from speakrate.detectors.detection import Detection

_MIN_REGION_FRAMES = 3
_BANDS_HZ = ((0, np.inf), (300, 3000), (300, 1500))
_BAND_MASKS = np.column_stack(
    [(low <= BIN_FREQUENCIES) & (high > BIN_FREQUENCIES) for low, high in _BANDS_HZ]
)


def detect(channel: Channel) -> Detection:
    curves = measure_curves(channel, compute_envelopes)
    return make_detection(pick_nuclei(curves), curves)


def compute_envelopes(power: np.ndarray) -> np.ndarray:
    """Energy in the full band, as published, and in two bands that vowels dominate."""
    return power @ _BAND_MASKS


def pick_nuclei(
    curves: Curves,
    *,
    min_periodicity: float = 0.45,
    min_level_db: float = -30.0,
    min_dip_db: float = 2.0,
    sigma: float = 2.0,
    band_index: int = 1,
) -> list[int]:
    energy = normalise_by_peak(curves.envelopes[:, band_index])
    level = apply_gaussian_filter(10 * np.log10(energy + 1e-8), sigma)
    level[~curves.is_active] = min_level_db
    is_periodic = apply_gaussian_filter(curves.periodicity, sigma) >= min_periodicity
    return [
        start + peak
        for start, stop in find_runs(is_periodic & (level > min_level_db))
        if stop - start >= _MIN_REGION_FRAMES
        for peak in find_hull_peaks(level[start:stop], min_dip_db)
    ]


def find_hull_peaks(curve: np.ndarray, min_dip: float) -> Iterator[int]:
    """Mermelstein's algorithm: split where the curve is furthest below its unimodal hull."""
    stack = [(0, len(curve))]
    while stack:
        start, stop = stack.pop()
        span = curve[start:stop]
        hull = np.minimum(np.maximum.accumulate(span), np.maximum.accumulate(span[::-1])[::-1])
        split = int((hull - span).argmax())
        if hull[split] - span[split] > min_dip:
            stack += [(start + split, stop), (start, start + split)]
        else:
            yield start + int(span.argmax())
