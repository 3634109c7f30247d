"""Mel power spectra, framed as Kaldi frames them with `--snip-edges=false`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speakrate.features.band_power import compute_band_power, make_tables
from speakrate.segments import FRAMES_PER_SECOND

_WINDOW_SECONDS = 0.025
_POVEY_EXPONENT = 0.85
_PREEMPHASIS = np.float32(0.97)
_MEL_SCALE = 1127
_MEL_BREAK_HZ = 700


@dataclass(frozen=True)
class Filterbank:
    sample_rate: int
    band_count: int
    low_hz: float
    high_hz: float

    @property
    def hop(self) -> int:
        return self.sample_rate // FRAMES_PER_SECOND

    @cached_property
    def window(self) -> np.ndarray:
        """Kaldi's default, the 'povey' window."""
        hann = np.hanning(round(self.sample_rate * _WINDOW_SECONDS))
        return (hann**_POVEY_EXPONENT).astype(np.float32)

    @cached_property
    def fft_size(self) -> int:
        return 1 << (len(self.window) - 1).bit_length()

    @cached_property
    def centres(self) -> np.ndarray:
        """Each band's centre frequency, in Hz."""
        return _MEL_BREAK_HZ * np.expm1(self._mel_edges[1:-1] / _MEL_SCALE)

    @cached_property
    def weights(self) -> np.ndarray:
        """Triangular filters, `(FFT bins, bands)`."""
        bin_hz = np.arange(self.fft_size // 2 + 1) * (self.sample_rate / self.fft_size)
        edges = self._mel_edges
        distances = np.abs(_hz_to_mel(bin_hz)[:, None] - edges[1:-1])
        return (1 - distances / (edges[1] - edges[0])).clip(0).astype(np.float32)

    @cached_property
    def _mel_edges(self) -> np.ndarray:
        return np.linspace(_hz_to_mel(self.low_hz), _hz_to_mel(self.high_hz), self.band_count + 2)

    def stream(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Blocks of samples to blocks of `(frames, bands)`, independent of the block sizes."""
        for samples in iterate_frame_spans(blocks, len(self.window), self.hop):
            yield compute_band_power(samples, self.window, self.hop, _PREEMPHASIS, *self._tables)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        blocks = self.stream([samples.astype(np.float32, copy=False)])
        return np.concatenate([np.zeros((0, self.band_count), np.float32), *blocks])

    def sample_spectra(self, samples: np.ndarray, max_frames: int) -> np.ndarray:
        """The spectra of at most `max_frames` evenly spaced, non-overlapping frames."""
        window_size = len(self.window)
        frames = samples[: len(samples) // window_size * window_size].reshape(-1, window_size)
        selected = frames[:: len(frames) // max_frames + 1].ravel()
        return compute_band_power(selected, self.window, window_size, _PREEMPHASIS, *self._tables)

    @cached_property
    def _tables(self) -> tuple[np.ndarray, ...]:
        return make_tables(self.weights)


def iterate_frame_spans(
    blocks: Iterable[np.ndarray], window_size: int, hop: int
) -> Iterator[np.ndarray]:
    """Sample spans of whole frames, the first at offset 0. The signal's ends are reflected."""
    left_padding = window_size // 2 - hop // 2
    buffer = np.zeros(0, np.float32)
    sample_count = 0
    emitted_frames = 0
    remaining_blocks = iter(blocks)
    block = next(remaining_blocks, None)
    while block is not None:
        buffer = np.concatenate([buffer, block]) if len(buffer) else block
        sample_count += len(block)
        block = next(remaining_blocks, None)
        is_last = block is None
        if not is_last and len(buffer) < 3 * window_size:
            continue
        frame_count = (sample_count + hop // 2) // hop - emitted_frames
        if frame_count > 0:
            buffer = _pad_symmetric(
                buffer, 0 if emitted_frames else left_padding, window_size if is_last else 0
            )
            if not is_last:  # Enough samples stay buffered to reflect the end from.
                frame_count = (len(buffer) - 2 * window_size) // hop
            yield buffer[: (frame_count - 1) * hop + window_size]
            buffer = buffer[frame_count * hop :]
            emitted_frames += frame_count


def _pad_symmetric(samples: np.ndarray, left: int, right: int) -> np.ndarray:
    if len(samples) < max(left, right):
        return np.pad(samples, (left, right), "symmetric")
    return np.concatenate([samples[:left][::-1], samples, samples[::-1][:right]])


def _hz_to_mel(frequency: float | np.ndarray) -> np.ndarray:
    return _MEL_SCALE * np.log1p(frequency / _MEL_BREAK_HZ)
