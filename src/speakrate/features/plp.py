"""Perceptual linear prediction (Hermansky 1990), as HTK and Kaldi compute it."""

from functools import cache

import numpy as np

from speakrate.features.spectrum import Filterbank
from speakrate.kernel import finite_kernel

LPC_ORDER = 12
CEPSTRUM_SIZE = LPC_ORDER + 1
_COMPRESSION_EXPONENT = np.float32(0.33333)
_LIFTER_LENGTH = 22
_LIFTER = 1 + _LIFTER_LENGTH / 2 * np.sin(np.pi * np.arange(CEPSTRUM_SIZE) / _LIFTER_LENGTH)
_DELTA_SCALE = np.float32(0.1)  # 1 / (2 * (1² + 2²))
_MIN_ERROR_RATIO = 1e-5


def compute_plp(power: np.ndarray, filterbank: Filterbank) -> np.ndarray:
    """Positive mel power `(frames, bands)` to cepstra `(frames, 13)`, with C0 first."""
    equal_loudness, idft_basis = _make_plp_tables(filterbank)
    compressed = np.exp(np.log(power * equal_loudness) * _COMPRESSION_EXPONENT)
    cepstra = _compute_lpc_cepstra(idft_basis @ compressed.T.astype(np.float64))
    return (cepstra.T * _LIFTER).astype(np.float32, order="C")


@finite_kernel
def add_deltas(static: np.ndarray) -> np.ndarray:
    """Append deltas and delta-deltas over two frames on each side, repeating the edge frames."""
    frame_count, size = static.shape
    last_frame = frame_count - 1
    features = np.empty((frame_count, 3 * size), np.float32)
    features[:, :size] = static
    for offset in (0, size):
        for t in range(frame_count):
            previous2 = features[max(t - 2, 0), offset:]
            previous1 = features[max(t - 1, 0), offset:]
            next1 = features[min(t + 1, last_frame), offset:]
            next2 = features[min(t + 2, last_frame), offset:]
            deltas = features[t, offset + size :]
            for d in range(size):
                deltas[d] = (next1[d] - previous1[d] + 2 * (next2[d] - previous2[d])) * _DELTA_SCALE
    return features


@cache
def _make_plp_tables(filterbank: Filterbank) -> tuple[np.ndarray, np.ndarray]:
    """The equal-loudness curve, and the inverse DFT from band powers to autocorrelation."""
    square = filterbank.centres**2
    equal_loudness = (square / (square + 1.6e5)) ** 2 * (square + 1.44e6) / (square + 9.61e6)
    step_count = filterbank.band_count + 1
    phases = np.outer(np.arange(CEPSTRUM_SIZE), np.arange(step_count + 1))
    cosines = np.cos(np.pi / step_count * phases) / step_count
    basis = cosines[:, 1:-1].copy()
    basis[:, [0, -1]] += cosines[:, [0, -1]] / 2  # The outer bands are repeated at 0 and Nyquist.
    return equal_loudness.astype(np.float32), basis


@finite_kernel
def _compute_lpc_cepstra(autocorrelation: np.ndarray) -> np.ndarray:
    """Levinson-Durbin, then the cepstral recursion, on `(13, frames)` with frames innermost."""
    frame_count = autocorrelation.shape[1]
    predictor = np.zeros((LPC_ORDER, frame_count))
    previous = np.zeros((LPC_ORDER, frame_count))
    error = autocorrelation[0].copy()
    reflection = np.empty(frame_count)
    for i in range(LPC_ORDER):
        for t in range(frame_count):
            reflection[t] = autocorrelation[i + 1, t]
        for j in range(i):
            for t in range(frame_count):
                previous[j, t] = predictor[j, t]
                reflection[t] += predictor[j, t] * autocorrelation[i - j, t]
        for t in range(frame_count):
            reflection[t] /= error[t]
            error[t] *= max(1 - reflection[t] * reflection[t], _MIN_ERROR_RATIO)
            predictor[i, t] = -reflection[t]
        for j in range(i):
            for t in range(frame_count):
                predictor[j, t] -= reflection[t] * previous[i - j - 1, t]
    cepstra = np.empty((CEPSTRUM_SIZE, frame_count))
    for t in range(frame_count):
        cepstra[0, t] = np.log(error[t])
    for i in range(LPC_ORDER):
        for t in range(frame_count):
            cepstra[i + 1, t] = -predictor[i, t]
        for j in range(i):
            weight = (i - j) / (i + 1)
            for t in range(frame_count):
                cepstra[i + 1, t] -= weight * predictor[j, t] * cepstra[i - j, t]
    return cepstra
