"""Frames to band powers in one compiled pass.

A library FFT transforms one frame at a time, and then costs a third of a whole estimate. This one
stores a block of frames as SIMD lanes, so that every step is a vector loop.
"""

import numpy as np

from speakrate.kernel import finite_kernel

_LANES = 96


@finite_kernel
def compute_band_power(
    samples: np.ndarray,
    window: np.ndarray,
    hop: int,
    preemphasis: np.float32,
    twiddles: np.ndarray,
    bit_reversal: np.ndarray,
    weights: np.ndarray,
    lower_bands: np.ndarray,
) -> np.ndarray:
    """`(frames, bands)`, given the tables of `make_tables`."""
    band_count = weights.shape[1]
    frame_count = (len(samples) - len(window)) // hop + 1
    power = np.empty((frame_count, band_count), np.float32)
    # Polyphase layout: sample i of the block's frame t is phases[i % hop, t + i // hop].
    phases = np.zeros((hop, _LANES + len(window) // hop + 1), np.float32)
    # A frame's even samples are the real parts, and its odd samples the imaginary parts.
    packed = np.empty((2, len(bit_reversal), _LANES), np.float32)
    sums = np.empty((band_count, _LANES), np.float32)
    for first_frame in range(0, frame_count, _LANES):
        for column in range(phases.shape[1]):
            hop_samples = samples[(first_frame + column) * hop : (first_frame + column + 1) * hop]
            for phase in range(len(hop_samples)):
                phases[phase, column] = hop_samples[phase]
        _window_frames(phases, window, preemphasis, packed)
        _compute_fft(packed[0], packed[1], twiddles)
        _sum_bands(packed[0], packed[1], twiddles, bit_reversal, weights, lower_bands, sums)
        for lane in range(min(_LANES, frame_count - first_frame)):
            for band in range(band_count):
                power[first_frame + lane, band] = sums[band, lane]
    return power


def make_tables(weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """For triangles `(bins, bands)`: twiddles, bit reversal, weights and each bin's lower band."""
    half_size = len(weights) - 1
    angles = -np.pi * np.arange(half_size) / half_size
    twiddles = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    bit_count = half_size.bit_length() - 1
    bit_reversal = np.array([int(f"{k:0{bit_count}b}"[::-1], 2) for k in range(half_size)])
    lower_bands = np.minimum((weights > 0).argmax(axis=1), weights.shape[1] - 2)
    return twiddles, bit_reversal, weights, lower_bands


@finite_kernel
def _window_frames(
    phases: np.ndarray, window: np.ndarray, preemphasis: np.float32, packed: np.ndarray
) -> None:
    """Remove each frame's mean, pre-emphasise it and apply `window`, whose first value is 0."""
    hop = len(phases)
    window_size = len(window)
    offset = np.zeros(_LANES, np.float32)
    mean_weight = (np.float32(1) - preemphasis) / np.float32(window_size)
    for i in range(window_size):
        current = phases[i % hop, i // hop :]
        for lane in range(_LANES):
            offset[lane] += mean_weight * current[lane]
    packed[:, window_size // 2 :] = 0
    packed[0, 0] = 0
    for i in range(1, window_size):
        current = phases[i % hop, i // hop :]
        previous = phases[(i - 1) % hop, (i - 1) // hop :]
        output = packed[i & 1, i >> 1]
        taper = window[i]
        for lane in range(_LANES):
            output[lane] = (current[lane] - preemphasis * previous[lane] - offset[lane]) * taper


@finite_kernel
def _compute_fft(real: np.ndarray, imaginary: np.ndarray, twiddles: np.ndarray) -> None:
    """Decimation in frequency of each column, in place, with the output in bit-reversed order."""
    size = len(real)
    span = size // 4
    while span:
        for start in range(0, size, 4 * span):
            for j in range(span):
                twiddle = twiddles[j * (size // (2 * span))]
                _apply_radix4_butterfly(real, imaginary, start + j, span, twiddle[0], twiddle[1])
        span //= 4
    if size % 3 == 2:  # An odd power of two needs a last radix-2 stage, whose twiddle is 1.
        for part in (real, imaginary):
            for start in range(0, size, 2):
                a, b = part[start], part[start + 1]
                for lane in range(len(a)):
                    a[lane], b[lane] = a[lane] + b[lane], a[lane] - b[lane]


@finite_kernel
def _apply_radix4_butterfly(
    real: np.ndarray, imaginary: np.ndarray, row: int, span: int, cos1: float, sin1: float
) -> None:
    """Two radix-2 stages on four rows that are `span` apart, with one pass over memory."""
    cos2, sin2 = cos1 * cos1 - sin1 * sin1, cos1 * sin1 + sin1 * cos1
    cos3, sin3 = cos1 * cos2 - sin1 * sin2, cos1 * sin2 + sin1 * cos2
    re_a, im_a = real[row], imaginary[row]
    re_b, im_b = real[row + span], imaginary[row + span]
    re_c, im_c = real[row + 2 * span], imaginary[row + 2 * span]
    re_d, im_d = real[row + 3 * span], imaginary[row + 3 * span]
    for lane in range(real.shape[1]):
        re_p, im_p = re_a[lane] + re_c[lane], im_a[lane] + im_c[lane]  # p = a + c
        re_q, im_q = re_a[lane] - re_c[lane], im_a[lane] - im_c[lane]  # q = a - c
        re_u, im_u = re_b[lane] + re_d[lane], im_b[lane] + im_d[lane]  # u = b + d
        re_v, im_v = im_b[lane] - im_d[lane], re_d[lane] - re_b[lane]  # v = -i (b - d)
        re_a[lane], im_a[lane] = re_p + re_u, im_p + im_u
        x, y = re_p - re_u, im_p - im_u
        re_b[lane], im_b[lane] = x * cos2 - y * sin2, x * sin2 + y * cos2
        x, y = re_q + re_v, im_q + im_v
        re_c[lane], im_c[lane] = x * cos1 - y * sin1, x * sin1 + y * cos1
        x, y = re_q - re_v, im_q - im_v
        re_d[lane], im_d[lane] = x * cos3 - y * sin3, x * sin3 + y * cos3


@finite_kernel
def _sum_bands(
    real: np.ndarray,
    imaginary: np.ndarray,
    twiddles: np.ndarray,
    bit_reversal: np.ndarray,
    weights: np.ndarray,
    lower_bands: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Recover each bin of the real FFT, and add its power to the two bands that contain it."""
    half_size = len(bit_reversal)
    sums[:] = 0
    for k in range(1, half_size):
        cosine, sine = twiddles[k, 0], twiddles[k, 1]
        band = lower_bands[k]
        lower_weight = weights[k, band] / np.float32(4)
        upper_weight = weights[k, band + 1] / np.float32(4)
        re_a, re_b = real[bit_reversal[k]], real[bit_reversal[half_size - k]]
        im_a, im_b = imaginary[bit_reversal[k]], imaginary[bit_reversal[half_size - k]]
        lower_sums, upper_sums = sums[band], sums[band + 1]
        for lane in range(real.shape[1]):
            odd_re, odd_im = im_a[lane] + im_b[lane], re_b[lane] - re_a[lane]
            x = re_a[lane] + re_b[lane] + odd_re * cosine - odd_im * sine
            y = im_a[lane] - im_b[lane] + odd_re * sine + odd_im * cosine
            lower_sums[lane] += lower_weight * (x * x + y * y)
            upper_sums[lane] += upper_weight * (x * x + y * y)
