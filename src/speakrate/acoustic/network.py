"""The hybrid model's network, without PyTorch: residual convolutions at 20, 40 and 80 ms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from speakrate.acoustic.convolution import Convolution


class _Level(NamedTuple):
    """The residual layers at one frame rate, before and after the next coarser level."""

    width: int
    before: Sequence[int]
    after: Sequence[int]


@dataclass(frozen=True)
class Architecture:
    """The width at 20 ms, and the dilation of each residual layer."""

    channels: int
    before: Sequence[int]
    coarse: Sequence[int]
    """At 40 ms, between `before` and `after`."""
    after: Sequence[int]
    deep: Sequence[int] = ()
    """At 80 ms, halfway through `coarse`."""
    widening: float = 0.0
    """The share of `channels` that each coarser level adds."""

    @cached_property
    def stride(self) -> int:
        """The number of frames given to the network must be a multiple of this."""
        return 1 << len(self._levels)

    @cached_property
    def context(self) -> int:
        """Frames on each side that can affect an output, rounded up to the stride."""
        half_window = sum(
            (sum(level.before) + sum(level.after)) * (2 << depth)
            for depth, level in enumerate(self._levels)
        )
        return self.stride * (2 + half_window // self.stride)

    def list_layer_sizes(self, bands: int, outputs: int) -> list[tuple[int, int, int]]:
        """Each layer's inputs, outputs and dilation. Dilation 0 means one tap, not three."""

        def list_level_sizes(level: _Level, *coarser: _Level) -> Iterator[tuple[int, int, int]]:
            yield from ((level.width, level.width, dilation) for dilation in level.before)
            if coarser:
                yield 2 * level.width, coarser[0].width, 0
                yield from list_level_sizes(*coarser)
                yield coarser[0].width, 2 * level.width, 0
            yield from ((level.width, level.width, dilation) for dilation in level.after)

        width = self.channels
        return [(2 * bands, width, 1), *list_level_sizes(*self._levels), (width, 2 * outputs, 0)]

    def apply_layers(self, layers: Sequence[Callable[[Any], Any]], features: Any) -> Any:
        """The forward pass, for arrays or tensors shaped `(..., frames, bands)`."""
        remaining = iter(layers)

        def regroup_frames(values: Any, factor: float) -> Any:
            return values.reshape(*values.shape[:-2], -1, int(values.shape[-1] * factor))

        def apply_residuals(values: Any, dilations: Sequence[int]) -> Any:
            for _ in dilations:
                values = values + next(remaining)(values)
            return values

        def apply_level(finer: Any, level: _Level, *coarser: _Level) -> Any:
            values = apply_residuals(next(remaining)(regroup_frames(finer, 2)), level.before)
            if coarser:
                values = values + apply_level(values, *coarser)
            values = apply_residuals(values, level.after)
            return regroup_frames(next(remaining)(values), 0.5)

        return apply_level(features, *self._levels)

    @cached_property
    def _levels(self) -> list[_Level]:
        half = len(self.coarse) // 2
        parts = [(self.before, self.after), (self.coarse[:half], self.coarse[half:])]
        return [
            _Level(round(self.channels * (1 + depth * self.widening)), *dilations)
            for depth, dilations in enumerate([*parts, (self.deep, ())] if self.deep else parts)
        ]


@dataclass(frozen=True)
class Layer:
    """Scale, shift and rectify the input, then convolve it."""

    scale: np.ndarray
    shift: np.ndarray
    weights: np.ndarray
    """`(taps * inputs, outputs)`"""
    dilation: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self._convolution(values)

    @cached_property
    def _convolution(self) -> Convolution:
        return Convolution(self.scale, self.shift, self.weights, self.dilation)


@dataclass(frozen=True)
class Network:
    architecture: Architecture
    layers: Sequence[Layer]
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """`(frames, bands)` to logits `(frames, outputs)`."""
        return self.architecture.apply_layers(self.layers, features) + self.bias

    def select_outputs(self, outputs: Iterable[int]) -> "Network":
        """The same network with only `outputs`, in that order."""
        indices = list(outputs)
        *hidden, last = self.layers
        by_frame = last.weights.reshape(len(last.weights), -1, len(self.bias))
        weights = by_frame[..., indices].reshape(len(last.weights), -1)
        return Network(
            self.architecture, [*hidden, replace(last, weights=weights)], self.bias[indices]
        )

    def append_output(self, logit: float) -> "Network":
        """The same network with one more output, which is constant."""
        *hidden, last = self.layers
        by_frame = last.weights.reshape(len(last.weights), -1, len(self.bias))
        weights = np.pad(by_frame, ((0, 0), (0, 0), (0, 1))).reshape(len(last.weights), -1)
        bias = np.append(self.bias, np.float32(logit))
        return Network(self.architecture, [*hidden, replace(last, weights=weights)], bias)
