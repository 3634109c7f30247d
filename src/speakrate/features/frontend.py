"""The two front ends: 39 PLP values for GMMs, and log mel power for the network.

Their field names are keys of `model.json`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.features.activity import (
    PEAK_HALF_WINDOW,
    compute_loudness,
    compute_peak_level,
    detect_nonspeech,
)
from speakrate.features.plp import CEPSTRUM_SIZE, add_deltas, compute_plp
from speakrate.features.sliding import apply_sliding_cmvn, compute_sliding_max, iterate_with_context
from speakrate.features.spectrum import Filterbank

_EXTRA_CONTEXT_FRAMES = 100  # For smoothing, deltas and the non-speech detector.
_LOG_MEL_SCALE = np.float32(0.25)


@dataclass(frozen=True)
class Frontend:
    kind: ClassVar[str]
    rate: int
    """The sample rate, in Hz."""
    bands: int
    low: float
    high: float
    """With `low`, the filterbank's frequency range, in Hz."""

    @cached_property
    def filterbank(self) -> Filterbank:
        return Filterbank(self.rate, self.bands, self.low, self.high)

    def stream_power(self, channel: Channel) -> Iterator[np.ndarray]:
        """Blocks of mel power, `(frames, bands)`."""
        return self.filterbank.stream(channel.stream(self.rate))

    def compute_stored_features(self, channel: Channel) -> np.ndarray:
        """The features that training stores for one utterance, `(frames, dimensions)`."""
        raise NotImplementedError


@dataclass(frozen=True)
class PlpFrontend(Frontend):
    """PLP with C0, sliding-window CMVN over the speech frames, deltas and delta-deltas."""

    kind: ClassVar[str] = "plp"
    size: ClassVar[int] = 3 * CEPSTRUM_SIZE
    normalise_variance: bool = True
    reach: int = 400
    """The CMVN half window, in frames."""
    speech_range: float = 30.0
    """Frames within this many dB of the local peak count as speech."""
    floor: float = 50.0
    """Power this many dB below the local peak is added, so that silences have equal features."""

    def stream_features(self, channel: Channel) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Chunks of features, each with a mask of its non-speech frames."""
        margin = PEAK_HALF_WINDOW + self.reach + _EXTRA_CONTEXT_FRAMES
        power_floor = np.float32(10 ** (-self.floor / 10) / self.bands)
        for power, new_frames in iterate_with_context(self.stream_power(channel), margin):
            level = compute_loudness(power)
            gain = 1 / compute_sliding_max(level, PEAK_HALF_WINDOW)
            cepstra = compute_plp(power * gain[:, None] + power_floor, self.filterbank)
            cepstra[:, 0] -= np.log(gain) / 3  # Keeps C0 continuous where the gain changes.
            is_speech = level * gain > 10 ** (-self.speech_range / 10)
            static = apply_sliding_cmvn(cepstra, is_speech, self.reach, self.normalise_variance)
            yield add_deltas(static)[new_frames], detect_nonspeech(power)[new_frames]

    def compute_stored_features(self, channel: Channel) -> np.ndarray:
        chunks = (features for features, _ in self.stream_features(channel))
        return np.concatenate([np.zeros((0, self.size), np.float32), *chunks])


@dataclass(frozen=True)
class MelFrontend(Frontend):
    """Log mel power, relative to the peak level within five seconds."""

    kind: ClassVar[str] = "mel"
    floor: float = 66.0
    """The dynamic range below the local peak, in dB."""

    def compress_power(self, relative_power: np.ndarray) -> np.ndarray:
        """The network's input, which is zero for silence."""
        features = relative_power * np.float32(10 ** (self.floor / 10))
        features += 1
        np.log(features, out=features)
        features *= _LOG_MEL_SCALE
        return features

    def normalise_power(self, power: np.ndarray) -> np.ndarray:
        return self.compress_power(power / compute_peak_level(power)[:, None])

    def compute_stored_features(self, channel: Channel) -> np.ndarray:
        """Linear power: training augments it before normalisation."""
        return np.concatenate([np.zeros((0, self.bands), np.float32), *self.stream_power(channel)])


def make_frontend(settings: dict[str, Any]) -> Frontend:
    """From the fields of either front end, and its `kind`."""
    fields = dict(settings)
    return {"plp": PlpFrontend, "mel": MelFrontend}[fields.pop("kind")](**fields)
