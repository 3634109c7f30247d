"""mrate (Morgan & Fosler-Lussier 1998): the mean of three estimates of the rate."""

from itertools import combinations, pairwise

import numpy as np
from scipy import signal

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
from speakrate.features.sliding import compute_sliding_max
from speakrate.segments import FRAMES_PER_SECOND

_BAND_EDGES_HZ = (300, 800, 1500, 2500, 4000)
_BAND_MASKS = np.column_stack(
    [(low <= BIN_FREQUENCIES) & (high > BIN_FREQUENCIES) for low, high in pairwise(_BAND_EDGES_HZ)]
)
_SPURT_HALF_WINDOW = 15  # Half the pause that ends a spurt, in frames.
_MIN_MODULATION_HZ = 1
_MAX_MODULATION_HZ = 16
_MIN_FFT_SIZE = 256
# Frames are ranked by the normalised product envelope, which is at most 1, plus these.
_PRODUCT_PEAK_BONUS = 4
_WIDEBAND_PEAK_BONUS = 2
_SAME_PEAK_OFFSETS = np.arange(-5, 6)


def detect(channel: Channel) -> Detection:
    curves = measure_curves(channel, compute_envelopes)
    return make_detection(pick_nuclei(curves), curves)


def compute_envelopes(power: np.ndarray) -> np.ndarray:
    """The wideband envelope, and the mean product of pairs of compressed band envelopes."""
    bands = (power @ _BAND_MASKS).T ** 0.25
    products = np.mean([first * second for first, second in combinations(bands, 2)], axis=0)
    return np.column_stack([np.sqrt(power.sum(axis=1)), products])


def pick_nuclei(
    curves: Curves, *, sigma: float = 1.0, prominence: float = 0.04, min_level_db: float = -20
) -> list[int]:
    """The method gives only a rate, so each spurt's count is assigned to its strongest frames."""
    wideband, product = (
        normalise_by_peak(apply_gaussian_filter(envelope, sigma))
        for envelope in curves.envelopes.T[:2]
    )
    is_loud = curves.level > min_level_db
    nuclei = []
    unassigned_count = 0.0
    for start, stop in find_runs(
        compute_sliding_max(is_loud.astype(float), _SPURT_HALF_WINDOW) > 0
    ):
        first, last = start + np.flatnonzero(is_loud[start:stop])[[0, -1]]
        wideband_peaks, _ = signal.find_peaks(wideband[start:stop], prominence=prominence)
        product_peaks, _ = signal.find_peaks(product[start:stop], prominence=prominence)
        modulation_hz = _compute_spectral_centroid(wideband[first : last + 1])
        modulation_count = modulation_hz * (last + 1 - first) / FRAMES_PER_SECOND
        unassigned_count += (modulation_count + len(wideband_peaks) + len(product_peaks)) / 3
        ranks = np.where(is_loud[start:stop], product[start:stop], -1)
        ranks[product_peaks] += _PRODUCT_PEAK_BONUS
        near_product_peaks = product_peaks[:, None] + _SAME_PEAK_OFFSETS
        ranks[np.setdiff1d(wideband_peaks, near_product_peaks)] += _WIDEBAND_PEAK_BONUS
        selected = np.argsort(-ranks, kind="stable")[: max(round(unassigned_count), 0)]
        nuclei += (start + selected).tolist()
        unassigned_count -= len(selected)
    return nuclei


def _compute_spectral_centroid(envelope: np.ndarray) -> float:
    """The first moment of the envelope's power spectrum between 1 and 16 Hz."""
    fft_size = max(len(envelope), _MIN_FFT_SIZE)
    power = np.abs(np.fft.rfft(envelope - envelope.mean(), fft_size)) ** 2
    frequencies = np.fft.rfftfreq(fft_size, 1 / FRAMES_PER_SECOND)
    power *= (frequencies >= _MIN_MODULATION_HZ) & (frequencies <= _MAX_MODULATION_HZ)
    return float(power @ frequencies / (power.sum() + 1e-300))
