"""Detects telephone-band speech from its spectrum, whatever its sample rate."""

from functools import cache
from itertools import islice

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.features.spectrum import Filterbank

_MIN_WIDEBAND_SAMPLE_RATE = 14000
_MAX_BLOCKS = 6
_FRAMES_PER_BLOCK = 192
_LOW_BAND_MAX_HZ = 3200
_HIGH_BAND_MIN_HZ = 4900
_SILENT_POWER_RATIO = 1e-9
_EMPTY_POWER_RATIO = 10 ** (-30 / 10)  # After pre-emphasis, which adds 15 dB to the high band.
_STATIONARY_POWER_RATIO = 10 ** (6 / 10)


def is_narrowband(channel: Channel) -> bool:
    """Whether the band from 4.5 to 7 kHz is empty, or contains only stationary noise."""
    sample_rate = channel.recording.sample_rate
    if sample_rate < _MIN_WIDEBAND_SAMPLE_RATE:
        return True
    filterbank, band_masks = _make_band_filters(sample_rate)
    levels = [np.zeros((0, 2), np.float32)]
    blocks = (block[:, channel.index] for block in channel.recording.read_blocks())
    nonzero_blocks = (block for block in blocks if block.any())
    for block in islice(nonzero_blocks, _MAX_BLOCKS):
        levels.append(filterbank.sample_spectra(block, _FRAMES_PER_BLOCK) @ band_masks)
    low, high = np.concatenate(levels).T
    high = np.sort(high[low > _SILENT_POWER_RATIO * low.max(initial=0)])
    if not len(high):
        return False
    peak = high[len(high) * 99 // 100]
    noise_floor = high[len(high) // 10]
    is_empty = peak < _EMPTY_POWER_RATIO * low.max()
    return bool(is_empty or peak < _STATIONARY_POWER_RATIO * noise_floor)


@cache
def _make_band_filters(sample_rate: int) -> tuple[Filterbank, np.ndarray]:
    """A filterbank, and the `(bands, 2)` masks of its low and its high bands."""
    filterbank = Filterbank(sample_rate, band_count=24, low_hz=300, high_hz=7000)
    masks = [filterbank.centres < _LOW_BAND_MAX_HZ, filterbank.centres > _HIGH_BAND_MIN_HZ]
    return filterbank, np.stack(masks, axis=1).astype(np.float32)
