"""Which channels are worth a detector's time: those that are neither silent nor plain copies."""

from collections.abc import Iterator

import numpy as np

from speakrate.audio.recording import Recording
from speakrate.speakers.levels import LEVEL_FRAMES_PER_SECOND, convert_to_db, measure_total_power

_ACTIVE_RANGE_DB = 30
_MAX_COPY_SPREAD_DB = 4
_UNUSED_DB = 70
_MAX_CACHED_VALUES = 1 << 25


def cache_samples(recording: Recording) -> Recording:
    """The same recording, decoded only once for all its channels if it fits in 128 MiB."""
    cached: list[np.ndarray] = []

    def read_blocks() -> Iterator[np.ndarray]:
        if cached:
            yield from cached
            return
        blocks = []
        value_count = 0
        for block in recording.read_blocks():
            value_count += block.size
            blocks.append(block)
            if value_count > _MAX_CACHED_VALUES:
                blocks.clear()
            yield block
        cached[:] = blocks

    return Recording(recording.name, recording.sample_rate, recording.channels, read_blocks)


def find_distinct_channels(recording: Recording) -> list[int]:
    """The channels that have sound; of several whose levels move in step, the loudest."""
    blocks = [np.zeros((recording.channels, 0), np.float32)]
    frame_length = recording.sample_rate // LEVEL_FRAMES_PER_SECOND
    for index, block in enumerate(recording.read_blocks()):
        samples = np.ascontiguousarray(block[: len(block) // frame_length * frame_length].T)
        power = [measure_total_power(channel, recording.sample_rate)[:, 0] for channel in samples]
        blocks.append(convert_to_db(np.array(power)))
        # A call shows two sides early, and then the rest need not be decoded for this.
        is_early_block = index < 4 and block.size > frame_length * 1000
        if is_early_block and len(_select_channels(np.hstack(blocks))) == recording.channels:
            return list(range(recording.channels))
    return _select_channels(np.hstack(blocks))


def _select_channels(levels: np.ndarray) -> list[int]:
    if not levels.shape[1]:
        return [0]
    peaks = levels.max(axis=1)
    is_active = levels > peaks[:, None] - _ACTIVE_RANGE_DB

    def is_copy(channel: int, other: int) -> bool:
        differences = (levels[channel] - levels[other])[is_active[channel] | is_active[other]]
        return bool(np.ptp(differences) < _MAX_COPY_SPREAD_DB)

    selected: list[int] = []
    for channel in np.argsort(-peaks, kind="stable").tolist():
        is_used = peaks[channel] > peaks.max() - _UNUSED_DB
        if is_used and not any(is_copy(channel, other) for other in selected):
            selected.append(channel)
    return sorted(selected)
