"""Statistics over sliding windows, and chunks with enough context to compute them."""

from collections.abc import Iterable, Iterator

import numpy as np

from speakrate.kernel import finite_kernel

CHUNK_FRAMES = 12000
_VARIANCE_FLOOR = 1e-2


def iterate_with_context(
    blocks: Iterable[np.ndarray], margin: int, step: int = CHUNK_FRAMES
) -> Iterator[tuple[np.ndarray, slice]]:
    """Overlapping windows over a stream of frames, each with the slice of its new frames.

    The slices tile the stream, and have `margin` frames on each side wherever the stream does.
    """
    buffer = None
    start = 0
    for block in blocks:
        buffer = block if buffer is None else np.concatenate([buffer, block])
        while len(buffer) > start + step + margin:
            yield buffer[: start + step + margin], slice(start, start + step)
            discarded_count = max(start + step - margin, 0)
            buffer = buffer[discarded_count:]
            start += step - discarded_count
    if buffer is not None and len(buffer) > start:
        yield buffer, slice(start, len(buffer))


@finite_kernel
def compute_sliding_max(values: np.ndarray, half_window: int) -> np.ndarray:
    """The maximum within `half_window` indices of each value, by a monotonic queue."""
    count = len(values)
    maxima = np.empty_like(values)
    queue = np.empty(count, np.int64)
    head = tail = 0
    for newest in range(count + half_window):
        if newest < count:
            while tail > head and values[queue[tail - 1]] <= values[newest]:
                tail -= 1
            queue[tail] = newest
            tail += 1
        if newest >= half_window:
            if queue[head] < newest - 2 * half_window:
                head += 1
            maxima[newest - half_window] = values[queue[head]]
    return maxima


def compute_sliding_min(values: np.ndarray, half_window: int) -> np.ndarray:
    return -compute_sliding_max(-values, half_window)


def smooth_curve(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Convolve with an odd number of taps, with no delay and no change of length."""
    return np.convolve(values, taps)[len(taps) // 2 :][: len(values)]


@finite_kernel
def apply_sliding_cmvn(
    features: np.ndarray, mask: np.ndarray, half_window: int, normalise_variance: bool
) -> np.ndarray:
    """Subtract from each frame the mean of the frames in `mask` within `half_window` of it.

    With `normalise_variance`, also divide by their standard deviation. A frame whose window has
    no frame in `mask` becomes zero.
    """
    frame_count, size = features.shape
    normalised = np.zeros_like(features)
    sums = np.zeros(size)
    square_sums = np.zeros(size)
    count = 0
    for t in range(-half_window, frame_count):
        for edge, sign in ((t + half_window, 1), (t - half_window - 1, -1)):
            if 0 <= edge < frame_count and mask[edge]:
                count += sign
                for d in range(size):
                    value = np.float64(features[edge, d])
                    sums[d] += sign * value
                    square_sums[d] += sign * value * value
        if t >= 0 and count:
            for d in range(size):
                mean = sums[d] / count
                variance = max(square_sums[d] / count - mean * mean, _VARIANCE_FLOOR)
                deviation = np.sqrt(variance) if normalise_variance else 1.0
                normalised[t, d] = (features[t, d] - mean) / deviation
    return normalised
