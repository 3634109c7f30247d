"""A network whose input includes the early layers of a frozen, pretrained encoder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from speakrate.acoustic.encoder_files import locate_encoder_weights
from speakrate.acoustic.network import Network
from speakrate.errors import SpeakrateError
from speakrate.features.frontend import MelFrontend
from speakrate.features.sliding import iterate_with_context

if TYPE_CHECKING:
    from speakrate.acoustic.whisper import WhisperLayers

PROJECTED_SIZE = 64
"""The values that the encoder adds to each 10 ms frame of the head's input."""

# Attention costs the square of the length. Both are even, since the encoder's stride is 2.
_WINDOW_FRAMES = 1000
_MARGIN_FRAMES = 100

_WHISPER_MAX_HZ = 8000
_WHISPER_WHITE_POWER = 3.75  # In each of its mel bands, of white noise of variance 1.
_WHISPER_MIN_LOG_POWER = -7
_PEAK_POWER = 100  # The loudest frame of speech that is recorded at about half of full scale.
_NOISE_SECONDS = 10
# Slaney's mel scale is linear up to 1 kHz, and logarithmic above.
_SLANEY_BREAK_HZ = 1000
_SLANEY_BREAK_MEL = 15
_SLANEY_LOG_STEP = np.log(6.4) / 27


@dataclass(frozen=True)
class Encoder:
    """Whisper's layers over the front end's bands, so that mel-domain augmentation applies."""

    source: str
    """A repository of `HUB_REVISIONS`, or a directory."""
    layers: Sequence[int]
    """Those whose outputs are used, counted from 1."""
    frontend: MelFrontend

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """`(2 * n, bands)` of `frontend.normalise_power` to `(n, len(layers) * width)`."""
        whisper = _load_layers(self.source, tuple(self.layers), os.getpid())
        log_mel = self.convert_features(features, whisper.band_count)
        return np.concatenate(
            [
                whisper(window)[new.start // 2 : new.stop // 2]
                for window, new in iterate_with_context([log_mel], _MARGIN_FRAMES, _WINDOW_FRAMES)
            ]
        )

    def convert_features(self, features: np.ndarray, band_count: int) -> np.ndarray:
        """Whisper's log mel input, by interpolation between the front end's bands."""
        peak_feature = self.frontend.compress_power(np.ones(1, np.float32))
        log_relative_power = (features / peak_feature - 1) * (self.frontend.floor / 10)
        interpolation = _make_interpolation_matrix(self.frontend, band_count)
        log_power = (log_relative_power + self._log_band_gains) @ interpolation
        return ((np.maximum(log_power, _WHISPER_MIN_LOG_POWER) + 4) / 4).astype(np.float32)

    @cached_property
    def _log_band_gains(self) -> np.ndarray:
        """They undo pre-emphasis and the bands' widths, as Whisper's own filterbank has neither."""
        noise = np.random.RandomState(0).normal(size=_NOISE_SECONDS * self.frontend.rate)
        white_power = self.frontend.filterbank(noise).mean(axis=0)
        return np.log10(_PEAK_POWER * _WHISPER_WHITE_POWER / white_power)


@dataclass(frozen=True)
class EncoderNetwork(Network):
    """Its layers are the head. They take the mel features and a projection of the encoder's."""

    encoder: Encoder
    projection: np.ndarray
    """`(encoder outputs + 1, 2 * PROJECTED_SIZE)`. The last row is the bias."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        encoded = self.encoder(features)
        if encoded.shape[1] != len(self.projection) - 1:
            raise SpeakrateError(
                f"the model takes {len(self.projection) - 1} encoder outputs, but "
                f"{self.encoder.source} gives {encoded.shape[1]}. Use the encoder that it was "
                "trained on."
            )
        projected = encoded @ self.projection[:-1] + self.projection[-1]
        return super().__call__(np.hstack([features, projected.reshape(-1, PROJECTED_SIZE)]))


@lru_cache(maxsize=2)
def _make_interpolation_matrix(frontend: MelFrontend, band_count: int) -> np.ndarray:
    """`(frontend.bands, band_count)`, to the centres of Whisper's bands."""
    max_mel = _SLANEY_BREAK_MEL + np.log(_WHISPER_MAX_HZ / _SLANEY_BREAK_HZ) / _SLANEY_LOG_STEP
    mels = np.linspace(0, max_mel, band_count + 2)[1:-1]
    centres = _SLANEY_BREAK_HZ * np.where(
        mels < _SLANEY_BREAK_MEL,
        mels / _SLANEY_BREAK_MEL,
        np.exp((mels - _SLANEY_BREAK_MEL) * _SLANEY_LOG_STEP),
    )
    bands = np.arange(frontend.bands)
    positions = np.interp(centres, frontend.filterbank.centres, bands)
    return np.maximum(1 - np.abs(bands[:, None] - positions), 0).astype(np.float32)


@lru_cache(maxsize=2)
def _load_layers(source: str, layers: tuple[int, ...], _process_id: int) -> "WhisperLayers":
    """Each process loads its own, since CUDA tensors do not survive fork."""
    path = locate_encoder_weights(source)
    from speakrate.acoustic.whisper import WhisperLayers

    return WhisperLayers(path, layers)
