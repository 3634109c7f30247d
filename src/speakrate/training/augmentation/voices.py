"""Other voice sources under a spectral envelope: whisper, creak, falsetto and laughter."""

import numpy as np

from speakrate.features.spectrum import Filterbank
from speakrate.training.augmentation.gains import sample_gain_curve, sample_power_ratio
from speakrate.training.augmentation.tempo import FRAMES

_SOURCE_SECONDS = 8
_NOISE_SECONDS = 32
_ENVELOPE_DEVIATION_HERTZ = 130
_VOICING_HERTZ = 1000
_MIN_VOICED_SHARE = 0.02  # Of a frame's power, below `_VOICING_HERTZ`.
_VOICING_SMOOTHING = 0.25, 0.5, 0.25
# Fundamental frequencies in Hz, and their jitter.
_CREAK = (18, 24, 30, 38, 50, 70), 0.25
_SLOW_CREAK = (11, 14, 18, 24, 32), 0.35
_FALSETTO = tuple(range(280, 600, 40)), 0.005
_PULSE_FLOOR = 0.01
_MIN_POWER = 1e-20
_WHISPER_PROBABILITY = 0.35
_CREAK_PROBABILITY = 0.4  # The remainder is falsetto.
_MODAL_LAUGH_PROBABILITY = 0.4
_LAUGH_BREATH_PROBABILITY = 0.6

# Ranges of uniform distributions.
_SLOW_CREAK_FLOOR_DB = -30, -15
_WHISPER_CUTOFF_HERTZ = 400, 1100
_WHISPER_DB = -12, 0
_LAUGH_PERIOD_FRAMES = 15, 27
_LAUGH_PULSE_FRAMES = 5, 13
_LAUGH_PULSE_COUNT = 2, 9
_LAUGH_GAP_FRAMES = 20, 110
_LAUGH_DECAY_DB = -3.5, 0
_LAUGH_BREATHINESS_DB = -12, 6
_LAUGH_ASPIRATION_DB = -22, -7
_LAUGH_BREATH_FRAMES = 8, 40
_LAUGH_BREATH_DB = -6, 6  # Relative to the aspiration between pulses.


class VoiceSources:
    """Each source is a `(frames, bands)` ripple of mean 1, which multiplies a smooth spectrum."""

    def __init__(self, bank: Filterbank) -> None:
        self._bank = bank
        distances = (bank.centres[:, None] - bank.centres) / _ENVELOPE_DEVIATION_HERTZ
        smoothing = np.exp(-0.5 * distances**2)
        self._smoothing = (smoothing / smoothing.sum(axis=0)).astype(np.float32)
        random = np.random.default_rng(0)
        noise = bank(random.normal(size=_NOISE_SECONDS * bank.sample_rate))
        self.white = noise.mean(axis=0)
        """The mel power of white noise of variance 1."""
        self._noise = noise / self.white
        self._creaks, self._slow_creaks, self._falsettos = (
            [self._make_pulse_train(random, pitch, jitter) for pitch in pitches]
            for pitches, jitter in (_CREAK, _SLOW_CREAK, _FALSETTO)
        )

    def sample_noise(self, random: np.random.Generator) -> np.ndarray:
        return _sample_excerpt(random, [self._noise])

    def apply_slow_creak(
        self, random: np.random.Generator, power: np.ndarray, is_vowel: np.ndarray
    ) -> np.ndarray:
        floor = sample_power_ratio(random, _SLOW_CREAK_FLOOR_DB)
        return self._excite(power, is_vowel, _sample_excerpt(random, self._slow_creaks) + floor)

    def change_phonation(
        self, random: np.random.Generator, power: np.ndarray, is_vowel: np.ndarray
    ) -> np.ndarray:
        """Whisper, creak or falsetto."""
        selector = random.random() - _WHISPER_PROBABILITY
        if selector < 0:
            source = self._sample_aspiration_filter(random) * sample_power_ratio(
                random, _WHISPER_DB
            )
            return self._excite(power, is_vowel, source) * self.sample_noise(random)
        sources = self._creaks if selector < _CREAK_PROBABILITY else self._falsettos
        return self._excite(power, is_vowel, _sample_excerpt(random, sources) + _PULSE_FLOOR)

    def make_laughter(self, random: np.random.Generator, vowel: np.ndarray) -> np.ndarray:
        """Bouts of breathy, decaying pulses through the fixed vocal tract of `vowel`.

        `vowel` is one frame of mel power.
        """
        pulses = np.zeros(2 * FRAMES, np.float32)
        exhalation = np.zeros(2 * FRAMES, np.float32)
        start = int(random.integers(_LAUGH_GAP_FRAMES[1]))
        while start < FRAMES:
            period = random.integers(*_LAUGH_PERIOD_FRAMES)
            gain = 1.0
            start = _add_breath(random, exhalation, start)
            for _ in range(random.integers(*_LAUGH_PULSE_COUNT)):
                length = random.integers(*_LAUGH_PULSE_FRAMES)
                exhalation[start : start + period + 1] = gain
                onset = start + period - length
                pulses[onset : onset + length] = gain * np.hanning(length + 2)[1:-1]
                gain *= sample_power_ratio(random, _LAUGH_DECAY_DB)
                start += int(period + random.integers(-1, 2))
            start = _add_breath(random, exhalation, start)
            start += int(random.integers(*_LAUGH_GAP_FRAMES))
        aspiration = self.sample_noise(random) * self._sample_aspiration_filter(random)
        breathiness = sample_power_ratio(random, _LAUGH_BREATHINESS_DB)
        envelope = self._compute_envelope(vowel)
        if random.random() < _MODAL_LAUGH_PROBABILITY:
            harmonics = vowel / (envelope + _MIN_POWER)
        else:
            harmonics = _sample_excerpt(random, self._falsettos)
        voiced = harmonics + breathiness * aspiration
        exhalation *= sample_power_ratio(random, _LAUGH_ASPIRATION_DB) * (1 + breathiness)
        source = pulses[:FRAMES, None] * voiced + exhalation[:FRAMES, None] * aspiration
        return (envelope * source).astype(np.float32)

    def _sample_aspiration_filter(self, random: np.random.Generator) -> np.ndarray:
        return 1 / (1 + (random.uniform(*_WHISPER_CUTOFF_HERTZ) / self._bank.centres) ** 4)

    def _compute_envelope(self, power: np.ndarray) -> np.ndarray:
        return (power / self.white) @ self._smoothing * self.white

    def _excite(self, power: np.ndarray, is_vowel: np.ndarray, source: np.ndarray) -> np.ndarray:
        """The spectral envelope, multiplied by `source` in the voiced frames."""
        envelope = self._compute_envelope(power)
        low_power = envelope[:, self._bank.centres < _VOICING_HERTZ].sum(axis=1)
        is_voiced = (low_power > _MIN_VOICED_SHARE * envelope.sum(axis=1)) | is_vowel
        return envelope * source ** np.convolve(is_voiced, _VOICING_SMOOTHING, "same")[:, None]

    def _make_pulse_train(
        self, random: np.random.Generator, pitch: float, jitter: float
    ) -> np.ndarray:
        count = int(pitch * _SOURCE_SECONDS)
        periods = self._bank.sample_rate / pitch * np.exp(random.normal(0, jitter, count))
        drift = sample_gain_curve(random, count, knot_count=30, decibels=0.4)
        samples = np.bincount(
            np.cumsum(periods * drift).astype(int), np.exp(random.normal(0, jitter, count))
        )
        ripple = self._bank(samples) / self.white
        return ripple / ripple.mean()


def _add_breath(random: np.random.Generator, gains: np.ndarray, start: int) -> int:
    """At times, write a breath into `gains` from `start`. Return the frame after it."""
    if random.random() >= _LAUGH_BREATH_PROBABILITY:
        return start
    stop = start + int(random.integers(*_LAUGH_BREATH_FRAMES))
    gains[start:stop] = np.hanning(stop - start) ** 0.5 * sample_power_ratio(
        random, _LAUGH_BREATH_DB
    )
    return stop


def _sample_excerpt(random: np.random.Generator, sources: list[np.ndarray]) -> np.ndarray:
    source = sources[random.integers(len(sources))]
    start = random.integers(len(source) - FRAMES)
    return source[start : start + FRAMES]
