"""Other voices, rooms, noises and channels, simulated on mel power spectra."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from speakrate.features.activity import compute_loudness
from speakrate.features.frontend import MelFrontend
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.training.augmentation.channels import ChannelSimulator
from speakrate.training.augmentation.gains import db_to_power, sample_gain_curve, sample_power_ratio
from speakrate.training.augmentation.tempo import FRAMES
from speakrate.training.augmentation.voices import VoiceSources

_SLOW_CREAK_PROBABILITY = 0.6  # Of the drawled clips.
_PACKET_LOSS_PROBABILITY = 0.08
# Of the clips that are not left clean.
_PHONATION_PROBABILITY = 0.15
_GAIN_CURVE_PROBABILITY = 0.5
_REVERBERATION_PROBABILITY = 0.25
_NOISE_PROBABILITY = 0.55
_BACKGROUND_PROBABILITY = 0.15
_CODEC_PROBABILITY = 0.3
_NOISE_FLOOR_PROBABILITY = 0.3
_SILENT_EDGE_PROBABILITY = 0.3

# The mean and the standard deviation of the log of the vocal tract's frequency scale.
_CLEAN_LOG_WARP = 0, 0.04
_LOG_WARP = 0.02, 0.075
# In a real recording a louder sound nearby may set the level, by at most this much.
_CLEAN_HEADROOM_DB = 8
_HEADROOM_DB = 22
_PEAK_TO_MEAN_POWER = 6
_EDGE_FRAMES = 6

# Ranges of uniform distributions.
_GAIN_KNOTS = 3, 12
_GAIN_DB = 1, 6
_RT60_SECONDS = 0.15, 2.2
_TAIL_DB = -16, 4
_NOISE_EXPONENT = -2.4, 0.2
_NOISE_SNR_DB = 4, 45
_BACKGROUND_SNR_DB = 8, 35
_NOISE_FLOOR_DB = -55, -30


class Augmenter:
    _clean_probability = 0.35

    def __init__(self, frontend: MelFrontend) -> None:
        self._frontend = frontend
        self._centres = frontend.filterbank.centres
        self.voices = VoiceSources(frontend.filterbank)
        self.channels = ChannelSimulator(frontend.filterbank, self.voices.white)

    def __call__(
        self,
        random: np.random.Generator,
        power: np.ndarray,
        is_vowel: np.ndarray,
        draw_background: Callable[[], np.ndarray],
        drawled: bool,
    ) -> np.ndarray:
        """The network's input for a clip. `draw_background` returns a clip of another sound."""
        has_speech = bool(is_vowel.any())
        creaky = drawled and random.random() < _SLOW_CREAK_PROBABILITY
        if creaky:
            power = self.voices.apply_slow_creak(random, power, is_vowel)
        if has_speech and random.random() < self._clean_probability:
            return self.augment_lightly(random, power)
        if has_speech and not creaky and random.random() < _PHONATION_PROBABILITY:
            power = self.voices.change_phonation(random, power, is_vowel)
        power = self._warp(random, power, _LOG_WARP)
        if random.random() < _GAIN_CURVE_PROBABILITY:
            knot_count = int(random.integers(*_GAIN_KNOTS))
            gains = sample_gain_curve(random, FRAMES, knot_count, random.uniform(*_GAIN_DB))
            power *= gains[:, None]
        power = self._apply_environment(random, power, has_speech)
        if random.random() < _NOISE_PROBABILITY:
            power = self._mix(random, power, self._sample_coloured_noise(random), _NOISE_SNR_DB)
        if random.random() < _BACKGROUND_PROBABILITY:
            power = self._mix(random, power, draw_background(), _BACKGROUND_SNR_DB)
        power = self._apply_channel(random, power)
        features = self._finish(random, power, _HEADROOM_DB * random.random() ** 3)
        if random.random() < _SILENT_EDGE_PROBABILITY:  # As at the ends of a recording.
            features[:_EDGE_FRAMES] = 0
            features[-_EDGE_FRAMES:] = 0
        return features

    def augment_lightly(self, random: np.random.Generator, power: np.ndarray) -> np.ndarray:
        """The network's input with another vocal tract length and microphone, and no noise."""
        power = self._warp(random, power, _CLEAN_LOG_WARP)
        power *= self.channels.sample_response(random)
        return self._finish(random, power, _CLEAN_HEADROOM_DB * random.random() ** 2)

    def _finish(
        self, random: np.random.Generator, power: np.ndarray, headroom_db: float
    ) -> np.ndarray:
        if random.random() < _PACKET_LOSS_PROBABILITY:
            power = self.channels.drop_packets(random, power)
        level = compute_loudness(power).max() * db_to_power(headroom_db)
        return self._frontend.compress_power((power / level).astype(np.float32))

    def _warp(
        self, random: np.random.Generator, power: np.ndarray, log_warp: tuple[float, float]
    ) -> np.ndarray:
        """Scale every frequency by one random factor."""
        bands = np.arange(len(self._centres))
        sources = np.interp(self._centres / np.exp(random.normal(*log_warp)), self._centres, bands)
        matrix = np.maximum(1 - np.abs(bands[:, None] - sources), 0)
        return power.astype(np.float32) @ matrix.astype(np.float32)

    def _apply_environment(
        self, random: np.random.Generator, power: np.ndarray, has_speech: bool
    ) -> np.ndarray:
        """At times, reverberation with a smooth exponential tail, which is cheap to compute."""
        if random.random() >= _REVERBERATION_PROBABILITY:
            return power
        rt60_frames = FRAMES_PER_SECOND * np.exp(random.uniform(*np.log(_RT60_SECONDS)))
        decay = db_to_power(-60 / rt60_frames)
        tail = signal.lfilter([0, 1 - decay], [1, -decay], power, axis=0)
        return power + tail * self.voices.sample_noise(random) * sample_power_ratio(
            random, _TAIL_DB
        )

    def _sample_coloured_noise(self, random: np.random.Generator) -> np.ndarray:
        spectrum = self.voices.white * (self._centres / 1000) ** random.uniform(*_NOISE_EXPONENT)
        spectrum *= sample_gain_curve(random, len(spectrum), knot_count=8, decibels=3)
        return self.voices.sample_noise(random) * spectrum.astype(np.float32)

    def _apply_channel(self, random: np.random.Generator, power: np.ndarray) -> np.ndarray:
        power = power * self.channels.sample_response(random)
        if random.random() < _CODEC_PROBABILITY:
            power = self.channels.apply_codec(random, power, self.voices.sample_noise(random))
        if random.random() < _NOISE_FLOOR_PROBABILITY:
            level = compute_loudness(power).max() * sample_power_ratio(random, _NOISE_FLOOR_DB)
            spectrum = self.voices.white * (level / self.voices.white.sum())
            power += self.voices.sample_noise(random) * spectrum
        return power

    def _mix(
        self,
        random: np.random.Generator,
        power: np.ndarray,
        other: np.ndarray,
        snr_range: tuple[float, float],
    ) -> np.ndarray:
        signal_power = (power @ self.channels.deemphasis).max() / _PEAK_TO_MEAN_POWER
        other_power = (other @ self.channels.deemphasis).mean() + 1e-20
        return power + other * (signal_power / other_power / sample_power_ratio(random, snr_range))
