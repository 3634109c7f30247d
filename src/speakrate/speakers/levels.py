"""Frame levels in dB, measured on the samples that a detector reads, so no pass is added."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.features.spectrum import Filterbank

LEVEL_FRAMES_PER_SECOND = 40
SILENCE_DB = -120

_BAND_COUNT = 24
_LOWEST_HERTZ = 150
_HIGHEST_HERTZ = 3700
_DIFFERENCE_LAG_SECONDS = 0.0005  # The difference peaks at 1 kHz, and rejects hum and DC.


@dataclass(frozen=True)
class MeteredChannel(Channel):
    """A channel that records its levels whenever it is streamed to its end."""

    by_band: bool = False
    _blocks: list[np.ndarray] = field(default_factory=list, compare=False)

    def stream(self, sample_rate: int) -> Iterator[np.ndarray]:
        frame_length = sample_rate // LEVEL_FRAMES_PER_SECOND
        measure_power = _measure_band_power if self.by_band else measure_total_power
        blocks = [np.zeros((0, _BAND_COUNT if self.by_band else 1), np.int16)]
        remainder = np.zeros(0, np.float32)
        for block in super().stream(sample_rate):
            samples = np.concatenate([remainder, block]) if len(remainder) else block
            length = len(samples) // frame_length * frame_length
            if length:
                power = measure_power(samples[:length], sample_rate)
                blocks.append(np.rint(convert_to_db(power)).astype(np.int16))
            remainder = samples[length:]
            yield block
        self._blocks[:] = [np.concatenate(blocks)]

    @property
    def band_levels(self) -> np.ndarray:
        """dB, `(frames, bands)`; one band unless `by_band`."""
        return self._blocks[0]

    @cached_property
    def levels(self) -> np.ndarray:
        """dB of each frame's strongest band."""
        return self.band_levels.max(axis=1)


def convert_to_db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + np.float32(10 ** (SILENCE_DB / 10)))


def convert_to_frames(times: np.ndarray) -> np.ndarray:
    return (times * LEVEL_FRAMES_PER_SECOND).astype(np.int64)


def gather_levels(levels: np.ndarray, times: np.ndarray, half_window: int) -> np.ndarray:
    """`(times, 2 * half_window + 1)`: the levels of the frames around each time."""
    frames = convert_to_frames(times)[:, None] + np.arange(-half_window, half_window + 1)
    if not len(levels):
        return np.full(frames.shape, SILENCE_DB)
    return levels.take(frames, mode="clip")


def measure_total_power(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    frames = samples.reshape(-1, sample_rate // LEVEL_FRAMES_PER_SECOND)
    lag = round(_DIFFERENCE_LAG_SECONDS * sample_rate)
    difference = frames[:, lag:] - frames[:, :-lag]
    return np.vecdot(difference, difference)[:, None]


def _measure_band_power(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    return _get_filterbank(sample_rate).sample_spectra(samples, len(samples))


@cache
def _get_filterbank(sample_rate: int) -> Filterbank:
    return Filterbank(sample_rate, _BAND_COUNT, _LOWEST_HERTZ, _HIGHEST_HERTZ)
