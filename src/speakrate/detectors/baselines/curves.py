"""What the peak pickers share: frames at 8 kHz, their level and their periodicity."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from speakrate.audio.recording import Channel
from speakrate.detectors.detection import Detection
from speakrate.features.activity import PEAK_HALF_WINDOW, detect_nonspeech
from speakrate.features.sliding import compute_sliding_max, iterate_with_context, smooth_curve
from speakrate.features.spectrum import Filterbank, iterate_frame_spans
from speakrate.hmm.classes import ClassSet, Labels
from speakrate.segments import FRAMES_PER_SECOND

_SAMPLE_RATE = 8000
_WINDOW_SIZE = 200
_HOP = 80
_FFT_SIZE = 320
BIN_FREQUENCIES = np.fft.rfftfreq(_FFT_SIZE, 1 / _SAMPLE_RATE)

_ACTIVITY_THRESHOLD_DB = -30.0
_NONSPEECH_LEVEL_DB = -200
_CONTEXT_FRAMES = 20
_CHUNK_FRAMES = 2000
_CLASSES = ClassSet(("P", "speech"), (), "P")
_PITCH_LAGS = np.arange(20, 121)  # 2.5 to 15 ms
_GATE_FILTERBANK = Filterbank(_SAMPLE_RATE, band_count=18, low_hz=100, high_hz=3800)
_GATE_CONTEXT_FRAMES = PEAK_HALF_WINDOW + 100
_WINDOW = np.hamming(_WINDOW_SIZE).astype(np.float32)


class Curves(NamedTuple):
    """One value for each frame."""

    level: np.ndarray
    """Energy in dB, relative to the peak within five seconds."""
    periodicity: np.ndarray
    envelopes: np.ndarray
    """The detector's own curves, `(frames, curves)`."""

    @property
    def is_active(self) -> np.ndarray:
        return self.level > _ACTIVITY_THRESHOLD_DB


def measure_curves(
    channel: Channel, compute_envelopes: Callable[[np.ndarray], np.ndarray]
) -> Curves:
    """`compute_envelopes` takes power spectra `(frames, bins)`, with 20 frames of context."""
    spans = iterate_frame_spans(channel.stream(_SAMPLE_RATE), _WINDOW_SIZE, _HOP)
    frame_blocks = (sliding_window_view(span, _WINDOW_SIZE)[::_HOP] for span in spans)
    lag_correction = _WINDOW_SIZE / (_WINDOW_SIZE - _PITCH_LAGS)
    chunks = []
    for frames, new_frames in iterate_with_context(frame_blocks, _CONTEXT_FRAMES, _CHUNK_FRAMES):
        frames = frames - frames.mean(axis=1, keepdims=True)
        autocorrelation = fft.irfft(np.abs(fft.rfft(frames, _FFT_SIZE)) ** 2)
        energy = autocorrelation[:, 0] + np.float32(1e-20)
        periodicity = (autocorrelation[:, _PITCH_LAGS] * lag_correction).max(axis=1) / energy
        power = np.abs(fft.rfft(frames * _WINDOW, _FFT_SIZE)).astype(float) ** 2
        columns = [10 * np.log10(energy), periodicity, compute_envelopes(power)]
        chunks.append(np.column_stack(columns)[new_frames])
    table = np.concatenate(chunks) if chunks else np.zeros((0, 8))
    level = np.ascontiguousarray(table[:, 0])
    level = level - compute_sliding_max(level, PEAK_HALF_WINDOW)
    level[_detect_nonspeech_frames(channel)] = _NONSPEECH_LEVEL_DB
    return Curves(level, table[:, 1], table[:, 2:])


def _detect_nonspeech_frames(channel: Channel) -> np.ndarray:
    blocks = _GATE_FILTERBANK.stream(channel.stream(_SAMPLE_RATE))
    chunks = iterate_with_context(blocks, _GATE_CONTEXT_FRAMES)
    masks = (detect_nonspeech(power)[new_frames] for power, new_frames in chunks)
    return np.concatenate([np.zeros(0, bool), *masks])


def apply_gaussian_filter(values: np.ndarray, sigma: float) -> np.ndarray:
    """`sigma` is the standard deviation, in frames."""
    half_window = int(3 * sigma) + 1
    taps = np.exp(-0.5 * (np.arange(-half_window, half_window + 1) / sigma) ** 2)
    return smooth_curve(values, taps / taps.sum()) if len(values) else values


def normalise_by_peak(values: np.ndarray) -> np.ndarray:
    """Divide a curve by its maximum within five seconds."""
    return values / (compute_sliding_max(np.ascontiguousarray(values), PEAK_HALF_WINDOW) + 1e-300)


def find_runs(mask: np.ndarray) -> np.ndarray:
    """`(runs, 2)`: the start and stop index of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def make_detection(nucleus_frames: np.ndarray | list[int], curves: Curves) -> Detection:
    units = curves.is_active.astype(np.int32)
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    labels = Labels(units[starts], np.append(starts, len(units)).astype(np.int32))
    return Detection((np.sort(nucleus_frames) + 0.5) / FRAMES_PER_SECOND, labels, _CLASSES)
