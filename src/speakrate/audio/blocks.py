"""Operations on streams of `(samples, channels)` blocks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np

BLOCK_VALUES = 1 << 20


def resize_blocks(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same samples in blocks of `size`; the last may be shorter."""
    pending: list[np.ndarray] = []
    pending_count = 0
    for block in blocks:
        while len(block):
            pending.append(block[: size - pending_count])
            pending_count += len(pending[-1])
            block = block[len(pending[-1]) :]
            if pending_count == size:
                yield np.concatenate(pending)
                pending = []
                pending_count = 0
    if pending:
        yield np.concatenate(pending)


def slice_blocks(
    blocks: Iterable[np.ndarray], start: int, stop: int | None
) -> Iterator[np.ndarray]:
    """Samples `start` to `stop`, or to the end for None. No block after `stop` is requested."""
    position = 0
    for block in blocks:
        selected = block[max(start - position, 0) : None if stop is None else stop - position]
        position += len(block)
        if len(selected):
            yield selected
        if stop is not None and position >= stop:
            return


def stack_blocks(
    streams: Sequence[Iterable[np.ndarray]], channel_counts: Sequence[int]
) -> Iterator[np.ndarray]:
    """The channels of all `streams` side by side. A stream that ends early continues as zeros."""
    bounds = np.cumsum([0, *channel_counts])
    resized = (resize_blocks(stream, BLOCK_VALUES // sum(channel_counts)) for stream in streams)
    for blocks in zip_longest(*resized):
        length = max(len(block) for block in blocks if block is not None)
        stacked = np.zeros((length, bounds[-1]), np.float32)
        for index, block in enumerate(blocks):
            if block is not None:
                stacked[: len(block), bounds[index] : bounds[index + 1]] = block
        yield stacked


def resample_blocks(
    blocks: Iterable[np.ndarray], input_rate: int, output_rate: int, channel_count: int
) -> Iterator[np.ndarray]:
    if input_rate == output_rate:
        yield from blocks
        return
    import soxr

    resampler = soxr.ResampleStream(input_rate, output_rate, channel_count, dtype="float32")
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros((0, channel_count), np.float32), last=True)
