"""Mixtures of diagonal Gaussians, scored by matrix products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speakrate.acoustic.tile_product import TILE_COLUMNS, TILE_ROWS, multiply_tile
from speakrate.kernel import finite_kernel

BLOCK_FRAMES = 384  # With one unit's Gaussians, this many frames fit in the CPU's cache.
_DECODING_BLOCK_FRAMES = 8 * TILE_COLUMNS
# Two vectors of this norm fit in 16 bits, and their product in 32 bits (Cauchy-Schwarz).
_QUANTISED_NORM = np.float32(32760)
_MIN_STEP = np.float32(1e-12)
_LOG_ZERO = -1e20
_LOG2_E = np.float32(1.4426950409)
_MIN_EXPONENT = np.float32(-60)
# A minimax polynomial for 2 ** x on [0, 1], highest degree first.
_EXP2_COEFFICIENTS = tuple(
    np.float32(c) for c in (0.0135341671, 0.0520114606, 0.2414427569, 0.6930038345, 1.0000025934)
)
_FLOAT32_EXPONENT_BIAS = 127
_FLOAT32_MANTISSA_BITS = 23


@dataclass(frozen=True)
class Gmm:
    """A mixture for each state of each unit. A component of weight zero is unused."""

    weights: np.ndarray
    """`(units, states, components)`"""
    means: np.ndarray
    """`(units, states, components, dimensions)`, and so are the variances."""
    variances: np.ndarray

    @cached_property
    def coefficients(self) -> np.ndarray:
        """Their product with `expand_features(x)` is each component's weighted log density."""
        means = self.means.astype(np.float64)
        variances = self.variances.astype(np.float64)
        constant = -0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=-1)
        is_used = self.weights > 0
        log_weights = np.log(np.where(is_used, self.weights, 1))
        constant = np.where(is_used, constant + log_weights, _LOG_ZERO)
        terms = [means / variances, -0.5 / variances, constant[..., None]]
        return np.concatenate(terms, axis=-1).astype(np.float32)

    def compute_log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """`(frames, dimensions)` to `(frames, units, states)`, for decoding.

        The products are in 16-bit integers, at twice the speed of `score_unit`'s. The error is
        about 2e-5 of the product of the norms of a Gaussian's coefficients and of `[x, x²]`.
        """
        maxima, sums = _score_states(np.ascontiguousarray(features, np.float32), *self._quantised)
        return (maxima + np.log(sums)).reshape(len(features), *self.weights.shape[:2])

    @cached_property
    def _quantised(self) -> tuple[np.ndarray, ...]:
        """The arguments of `_score_states`, after the features."""
        *_, component_count, size = self.means.shape
        coefficients = self.coefficients.reshape(-1, component_count, 2 * size + 1)
        second_moments = (self.variances + self.means**2).reshape(-1, size)
        feature_rms = np.sqrt(np.average(second_moments, axis=0, weights=self.weights.ravel()))
        row_count = component_count + -component_count % TILE_ROWS
        pairs = np.zeros((len(coefficients), row_count, size, 2), np.float32)
        pairs[:, :component_count, :, 0] = coefficients[..., :size] * feature_rms
        pairs[:, :component_count, :, 1] = coefficients[..., size:-1] * feature_rms**2
        rows = pairs.reshape(len(pairs), 1, row_count, 2 * size)
        steps = np.sqrt(np.vecdot(rows, rows)) / _QUANTISED_NORM + _MIN_STEP
        return (
            (1 / feature_rms).astype(np.float32),
            np.rint(rows / steps[..., None]).astype(np.int16),
            steps[:, 0].copy(),
            coefficients[..., -1].copy(),
        )

    def score_unit(self, unit: int, expanded: np.ndarray) -> np.ndarray:
        """The log likelihoods `(states, frames)` of one unit's states."""
        coefficients = self.coefficients[unit]
        densities = coefficients.reshape(-1, coefficients.shape[-1]) @ expanded.T
        maxima, sums = exponentiate_densities(densities.reshape(*coefficients.shape[:2], -1))
        return maxima + np.log(sums)


@finite_kernel
def _score_states(
    features: np.ndarray,
    feature_scales: np.ndarray,
    coefficients: np.ndarray,
    coefficient_steps: np.ndarray,
    constants: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """As `exponentiate_densities` returns them, but `(frames, states)`: maxima and sums."""
    state_count = len(constants)
    maxima = np.empty((len(features), state_count), np.float32)
    sums = np.empty_like(maxima)
    rows = np.arange(coefficients.shape[2])
    products = np.empty((len(rows), _DECODING_BLOCK_FRAMES), np.float32)
    for start in range(0, len(features), _DECODING_BLOCK_FRAMES):
        block = features[start : start + _DECODING_BLOCK_FRAMES]
        tiles, frame_steps = _quantise_frames(block, feature_scales)
        for state in range(state_count):
            state_coefficients = coefficients[state]
            # Gaussians are the tile product's rows, and frames its columns.
            for tile in range(len(tiles)):
                for row in range(0, len(rows), TILE_ROWS):
                    multiply_tile(
                        state_coefficients, tiles, frame_steps, products, rows[row:], tile
                    )
            maximum, total = _sum_components(
                products, coefficient_steps[state], constants[state], len(frame_steps)
            )
            for t in range(len(block)):
                maxima[start + t, state] = maximum[t]
                sums[start + t, state] = total[t]
    return maxima, sums


@finite_kernel
def _quantise_frames(features: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's pairs `x, x²` in the layout of `multiply_tile`'s weights, and its step size."""
    frame_count, size = features.shape
    tile_count = (frame_count + TILE_COLUMNS - 1) // TILE_COLUMNS
    tiles = np.zeros((tile_count, 1, size, TILE_COLUMNS, 2), np.int16)
    steps = np.zeros(tile_count * TILE_COLUMNS, np.float32)
    for t in range(frame_count):
        square_norm = np.float32(0)
        for d in range(size):
            square = (features[t, d] * scales[d]) ** 2
            square_norm += square + square * square
        steps[t] = np.sqrt(square_norm) / _QUANTISED_NORM + _MIN_STEP
        gain = np.float32(1) / steps[t]
        tile, column = divmod(t, TILE_COLUMNS)
        for d in range(size):
            value = features[t, d] * scales[d]
            tiles[tile, 0, d, column, 0] = np.rint(value * gain)
            tiles[tile, 0, d, column, 1] = np.rint(value * value * gain)
    return tiles, steps


@finite_kernel
def _sum_components(
    products: np.ndarray, steps: np.ndarray, constants: np.ndarray, frame_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's largest log density, and its sum of exp(density - largest)."""
    maximum = np.full(frame_count, np.float32(_LOG_ZERO))
    total = np.zeros(frame_count, np.float32)
    for first in range(0, len(constants), 2):  # In pairs, as in `exponentiate_densities`.
        second = min(first + 1, len(constants) - 1)
        for t in range(frame_count):
            first_density = products[first, t] * steps[first] + constants[first]
            second_density = products[second, t] * steps[second] + constants[second]
            maximum[t] = max(max(maximum[t], first_density), second_density)
    for component in range(len(constants)):
        row = products[component]
        step = steps[component]
        constant = constants[component]
        for t in range(frame_count):
            total[t] += _approximate_exp(row[t] * step + constant - maximum[t])
    return maximum, total


@finite_kernel
def expand_features(features: np.ndarray) -> np.ndarray:
    """Each frame `x` as `[x, x², 1]`."""
    frame_count, size = features.shape
    expanded = np.empty((frame_count, 2 * size + 1), np.float32)
    for t in range(frame_count):
        for d in range(size):
            expanded[t, d] = features[t, d]
        for d in range(size):
            expanded[t, size + d] = features[t, d] * features[t, d]
        expanded[t, 2 * size] = 1
    return expanded


@finite_kernel
def exponentiate_densities(densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Replace log densities `(states, components, frames)` by exp(density - maximum), in place.

    Returns the maxima and the sums over components.
    """
    state_count, component_count, frame_count = densities.shape
    maxima = np.full((state_count, frame_count), np.float32(_LOG_ZERO))
    sums = np.zeros((state_count, frame_count), np.float32)
    for state in range(state_count):
        maximum = maxima[state]
        total = sums[state]
        for component in range(0, component_count, 2):
            row = densities[state, component]
            # One row at a time would compile to masked stores, which are slow on AMD CPUs.
            next_row = densities[state, min(component + 1, component_count - 1)]
            for t in range(frame_count):
                maximum[t] = max(max(maximum[t], row[t]), next_row[t])
        for component in range(component_count):
            row = densities[state, component]
            for t in range(frame_count):
                value = _approximate_exp(row[t] - maximum[t])
                row[t] = value
                total[t] += value
    return maxima, sums


@finite_kernel
def _approximate_exp(value: np.float32) -> np.float32:
    """exp(value) for value <= 0, to a relative error of 4e-6.

    The C library's exp cannot use SIMD, and would take longer than the matrix product.
    """
    exponent = value * _LOG2_E
    exponent = exponent if exponent > _MIN_EXPONENT else _MIN_EXPONENT
    integer_part = np.floor(exponent)
    fraction = exponent - integer_part
    c4, c3, c2, c1, c0 = _EXP2_COEFFICIENTS
    mantissa = (((c4 * fraction + c3) * fraction + c2) * fraction + c1) * fraction + c0
    bits = np.int32((np.int32(integer_part) + _FLOAT32_EXPONENT_BIAS) << _FLOAT32_MANTISSA_BITS)
    return mantissa * bits.view(np.float32)
