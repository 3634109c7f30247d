"""Convolution in 16-bit integers, which have twice the SIMD throughput of floats.

Three taps use Winograd's F(2, 3) algorithm, which computes two frames with four products instead
of six. With weights `a, b, c`, dilation `d` and `s = (a + c) / 2`:

    even = (x[t] + x[t + d]) (s + b / 2)          y[t] = even + odd + outer[t] a
    odd = (x[t + d] - x[t]) (s - b / 2)           y[t + d] = even - odd - outer[t + d] c
    outer[t] = x[t - d] - x[t + d]

Sums are exact, so the only error is the quantisation of inputs and weights: about 1 part in 2,000.
"""

from typing import Any

import numpy as np

from speakrate.acoustic.tile_product import (
    TILE_COLUMNS,
    TILE_ROWS,
    multiply_tile,
    multiply_winograd_tile,
)
from speakrate.kernel import finite_kernel

_QUANTISATION_FRAMES = 16  # Frames quantised in one inner loop, since short loops waste SIMD.
_MAX_INPUT = 1 << 13
_MAX_WEIGHT = 21840  # Half the sum of three taps must fit in 16 bits.
_MIN_PEAK = 1e-3


class Convolution:
    """Scale, shift and rectify `(frames, inputs)`, then convolve. Dilation 0 means one tap."""

    def __init__(
        self, scale: np.ndarray, shift: np.ndarray, weights: np.ndarray, dilation: int
    ) -> None:
        self._input_padding = len(scale) % 2  # Inputs are multiplied in pairs.
        self._output_count = weights.shape[1]
        affine = np.zeros((2, _QUANTISATION_FRAMES, len(scale) + self._input_padding), np.float32)
        affine[0, :, : len(scale)] = scale
        affine[1, :, : len(scale)] = shift
        packed = _pack_weights(weights.reshape(-1, len(scale), self._output_count))
        self._parameters: tuple[Any, ...] = affine.reshape(2, -1), *packed, dilation

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self._input_padding:
            values = np.pad(values, ((0, 0), (0, 1)))
        outputs = _convolve_frames(values, *self._parameters)
        if self._output_count % TILE_COLUMNS:
            return np.ascontiguousarray(outputs[:, : self._output_count])
        return outputs


def _pack_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`(taps, inputs, outputs)` to integers in access order, and each output's step size."""
    tap_count, input_count, output_count = weights.shape
    shape = (tap_count, input_count + input_count % 2, output_count + -output_count % TILE_COLUMNS)
    padded = np.zeros(shape, np.float32)
    padded[:, :input_count, :output_count] = weights
    rows = padded.reshape(-1, shape[2])
    magnitudes = np.abs(rows)
    # Inputs are never negative, so the weights of one sign bound a sum. It must fit in 32 bits,
    # after rounding has added up to 1 to each weight.
    bound = (magnitudes.sum(axis=0) + np.abs(rows.sum(axis=0))) / 2
    max_sum = (1 << 31) // _MAX_INPUT - len(rows) - 1
    steps = np.maximum(bound / max_sum, magnitudes.max(axis=0) / _MAX_WEIGHT) + 1e-30
    padded /= steps
    if tap_count == 1:
        products = np.rint(padded)
    else:
        first, last = np.rint(padded[::2])
        even = np.rint((first + last + padded[1]) / 2)
        products = np.stack([even, first + last - even, first, -last])
    tiles = products.reshape(len(products), -1, 2, len(steps) // TILE_COLUMNS, TILE_COLUMNS)
    return tiles.transpose(3, 0, 1, 4, 2).astype(np.int16, order="C"), steps


@finite_kernel
def _convolve_frames(
    values: np.ndarray,
    affine: np.ndarray,
    weights: np.ndarray,
    weight_steps: np.ndarray,
    dilation: int,
) -> np.ndarray:
    frames = _list_first_frames(len(values), dilation)
    row_count = max(frames[-1] + 1 + dilation, len(values))
    quantised = np.zeros((1, row_count + 2 * dilation, values.shape[1]), np.int16)
    steps = weight_steps * _quantise_inputs(values, affine, quantised[0, dilation:].ravel())
    inputs = _transform_inputs(quantised[0], dilation) if dilation else quantised
    outputs = np.empty((row_count, len(steps)), np.float32)
    # One tile's weights stay in the level 1 cache while all frames pass.
    for tile in range(len(weights)):
        for index in range(0, len(frames), TILE_ROWS):
            rows = frames[index:]
            if dilation:
                multiply_winograd_tile(inputs, weights, steps, outputs, rows, tile, dilation)
            else:
                multiply_tile(inputs, weights, steps, outputs, rows, tile)
    return outputs[: len(values)]


@finite_kernel
def _list_first_frames(frame_count: int, dilation: int) -> np.ndarray:
    """Each frame `t` such that the pairs `t, t + dilation` cover all frames, in whole tiles."""
    frames = np.empty(frame_count + TILE_ROWS, np.int64)
    count = 0
    t = 0
    while t < frame_count or count % TILE_ROWS or not count:
        frames[count] = t
        count += 1
        t += 1
        if dilation and t % dilation == 0:
            t += dilation
    return frames[:count]


@finite_kernel
def _quantise_inputs(values: np.ndarray, affine: np.ndarray, quantised: np.ndarray) -> np.float32:
    """Write the rectified values to the flat array `quantised`, and return their step size."""
    flat = values.ravel()
    scale = affine[0]
    shift = affine[1]
    peak = np.int32(0)
    for start in range(0, len(flat), len(scale)):
        block = flat[start : start + len(scale)]
        for i in range(len(block)):
            # Positive floats are ordered as their bits are, and a maximum of integers uses SIMD.
            peak = np.int32(max(peak, np.float32(block[i] * scale[i] + shift[i]).view(np.int32)))
    # A power of two, so that most chunks of one recording have the same step size.
    exponent = np.ceil(np.log2(np.int32(peak).view(np.float32) + _MIN_PEAK))
    gain = np.float32(_MAX_INPUT / 2**exponent)
    for start in range(0, len(flat), len(scale)):
        block = flat[start : start + len(scale)]
        output = quantised[start : start + len(scale)]
        for i in range(len(block)):
            value = (block[i] * scale[i] + shift[i]) * gain + np.float32(0.5)
            output[i] = np.int32(value if value > 0 else np.float32(0))
    return np.float32(1 / gain)


@finite_kernel
def _transform_inputs(padded: np.ndarray, dilation: int) -> np.ndarray:
    """The three planes of Winograd inputs, from frames with `dilation` zeros on each side."""
    planes = np.empty((3, len(padded) - 2 * dilation, padded.shape[1]), np.int16)
    previous = padded.ravel()
    current = padded[dilation:].ravel()
    following = padded[2 * dilation :].ravel()
    sums = planes[0].ravel()
    differences = planes[1].ravel()
    outer_differences = planes[2].ravel()
    for i in range(len(sums)):
        sums[i] = following[i] + current[i]
        differences[i] = following[i] - current[i]
        outer_differences[i] = previous[i] - following[i]
    return planes
