"""Simulated and measured rooms, echoes and babble."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from speakrate.features.frontend import MelFrontend
from speakrate.features.spectrum import Filterbank
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.training.augmentation.augmenter import Augmenter
from speakrate.training.augmentation.gains import sample_gain_curve, sample_power_ratio

_RESPONSE_FRAMES = 176
_SUBBAND_HERTZ = FRAMES_PER_SECOND  # The bandwidth that one complex number a frame holds.
_SUBBAND_DEVIATION = 0.4 * _SUBBAND_HERTZ
_FRAME_OVERLAP = 0.15
_DIRECT_SOUND_FRAMES = 2  # The analysis window spreads an impulse over this many.
_DIRECT_SOUND_SHARE = 0.3  # Of the peak: the first frame this loud is the direct sound.
_EARLY_REFLECTION_FRAMES = 15
_ABSORPTION_HERTZ = 4000

_ROOM_PROBABILITY = 0.42  # Of the clips that are not left clean.
_BABBLE_PROBABILITY = 0.2
_MEASURED_ROOM_PROBABILITY = 0.35  # Of the rooms.
_ECHO_PROBABILITY = 0.3
_LATE_TAIL_PROBABILITY = 0.3

# Ranges of uniform distributions.
_GLIDE_KNOTS = 12, 40
_GLIDE_DB = 0.1, 0.5
_RT60_SECONDS = 0.2, 2.2
_ABSORPTION_EXPONENT = 0, 0.8
_ONSET_FRAMES = 1, 5
_LATE_ONSET_FRAMES = 5, 13
_EARLY_LOG_DEVIATION = 0, 1.2
_TAIL_DB = -14, 7
_TAIL_BESIDE_ECHO_DB = -35, -6
_ECHO_DELAY_FRAMES = 5, 36
_ECHO_DB = -22, -7
_BABBLE_VOICES = 4, 10  # Never fewer: a lone voice may be a quiet partner, who must count.
_BABBLE_GAIN = 0.5, 1
_BABBLE_SNR_DB = 8, 24


class Reverberator:
    """Adds reflections as complex waves, so that they interfere.

    A real tail therefore fluctuates, and a network trained only on smooth tails takes its peaks
    for syllables. Mel power has no phase, so that of a voice with a gliding pitch is synthesised.
    """

    def __init__(self, bank: Filterbank) -> None:
        self.subbands = np.arange(_SUBBAND_HERTZ / 2, bank.sample_rate / 2, _SUBBAND_HERTZ)
        """The centre of each subband, in Hz."""
        hertz = np.fft.rfftfreq(bank.fft_size, 1 / bank.sample_rate)
        windows = np.exp(-0.5 * ((hertz - self.subbands[:, None]) / _SUBBAND_DEVIATION) ** 2)
        overlaps = (windows / windows.sum(axis=0) @ bank.weights + 1e-9).astype(np.float32)
        self._to_bands = overlaps / overlaps.sum(axis=0)
        self.to_subbands = overlaps.T / overlaps.sum(axis=1)

    def __call__(
        self, random: np.random.Generator, power: np.ndarray, tail: np.ndarray, echoes: np.ndarray
    ) -> np.ndarray:
        """`tail` and `echoes` are `(delays, subbands)` powers, of dense and of discrete paths."""
        knot_count = int(random.integers(*_GLIDE_KNOTS))
        pitch = sample_gain_curve(random, len(power), knot_count, random.uniform(*_GLIDE_DB))
        frequencies = np.log(pitch)[:, None] * self.subbands / _SUBBAND_HERTZ
        cycles = np.cumsum(frequencies + random.random(len(self.subbands)), axis=0)
        subband_power = power.astype(np.float32) @ self.to_subbands
        path_powers = tail * random.exponential(size=tail.shape) + echoes
        response = _make_wave(path_powers, random.random(tail.shape))
        coherent = np.abs(_convolve(_make_wave(subband_power, cycles), response)) ** 2
        coherent = coherent @ self._to_bands
        incoherent = _convolve_powers(subband_power, tail + echoes) @ self._to_bands
        floor = 1e-10 * incoherent.max() + 1e-30
        fading = (coherent + floor) / (incoherent + floor)
        fading[1:-1] += _FRAME_OVERLAP * (fading[2:] + fading[:-2] - 2 * fading[1:-1])
        # Low bands are narrower than subbands, so only the fading is taken from those.
        return fading * _convolve_powers(power, (tail + echoes) @ self._to_bands)


class ReverbBabbleAugmenter(Augmenter):
    _clean_probability = 0.42

    def __init__(
        self, frontend: MelFrontend, speech: np.ndarray, responses: Sequence[np.ndarray] = ()
    ) -> None:
        """`speech` holds the clips of which babble is made, and `responses` the mel power of
        measured room impulse responses.
        """
        super().__init__(frontend)
        self._speech = speech / (speech.mean(axis=(1, 2), keepdims=True) + 1e-9)
        self._reverberator = Reverberator(frontend.filterbank)
        tails = (
            extract_tail(response / self.voices.white) @ self._reverberator.to_subbands
            for response in responses
        )
        self._measured_tails = [tail for tail in tails if tail.any()]

    def _apply_environment(
        self, random: np.random.Generator, power: np.ndarray, has_speech: bool
    ) -> np.ndarray:
        if random.random() < _ROOM_PROBABILITY:
            power = self._reverberator(random, power, *self._sample_room(random))
        if has_speech and random.random() < _BABBLE_PROBABILITY:
            babble = np.zeros_like(power)
            for index in random.integers(len(self._speech), size=random.integers(*_BABBLE_VOICES)):
                voice = np.roll(self._speech[index], random.integers(len(power)), axis=0)
                babble += voice * random.uniform(*_BABBLE_GAIN)
            power = self._mix(random, power, babble, _BABBLE_SNR_DB)
        return power.astype(np.float32)

    def _sample_room(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        subband_count = len(self._reverberator.subbands)
        if self._measured_tails and random.random() < _MEASURED_ROOM_PROBABILITY:
            tail = self._measured_tails[random.integers(len(self._measured_tails))]
        else:
            tail = _sample_tail(random, self._reverberator.subbands)
        gains = sample_gain_curve(random, subband_count, knot_count=6, decibels=2.5)
        tail = tail * (gains * sample_power_ratio(random, _TAIL_DB) / (tail.sum(axis=0) + 1e-30))
        echoes = np.zeros_like(tail)
        echoes[0] = 1  # The direct sound.
        if random.random() < _ECHO_PROBABILITY:
            tail *= sample_power_ratio(random, _TAIL_BESIDE_ECHO_DB)
            gains = sample_gain_curve(random, subband_count, knot_count=6, decibels=2)
            delay = random.integers(*_ECHO_DELAY_FRAMES)
            echoes[delay] = gains * sample_power_ratio(random, _ECHO_DB)
        return tail, echoes


def extract_tail(response: np.ndarray) -> np.ndarray:
    """An impulse response's `(frames, bands)` power by delay, without its direct sound."""
    totals = response.sum(axis=1)
    direct = int(np.argmax(totals >= _DIRECT_SOUND_SHARE * totals.max()))
    reflections = response[direct + _DIRECT_SOUND_FRAMES : direct + _RESPONSE_FRAMES]
    tail = np.zeros((_RESPONSE_FRAMES, response.shape[1]))
    tail[_DIRECT_SOUND_FRAMES:][: len(reflections)] = reflections
    return tail


def _sample_tail(random: np.random.Generator, hertz: np.ndarray) -> np.ndarray:
    delays = np.arange(_RESPONSE_FRAMES)[:, None]
    rt60_frames = FRAMES_PER_SECOND * np.exp(random.uniform(*np.log(_RT60_SECONDS)))
    rt60_frames *= sample_gain_curve(random, len(hertz), knot_count=5, decibels=0.7)
    rt60_frames /= (1 + hertz / _ABSORPTION_HERTZ) ** random.uniform(*_ABSORPTION_EXPONENT)
    is_late = random.random() < _LATE_TAIL_PROBABILITY
    onset = random.integers(*(_LATE_ONSET_FRAMES if is_late else _ONSET_FRAMES))
    early = random.normal(0, random.uniform(*_EARLY_LOG_DEVIATION), delays.shape)
    early *= np.exp(-delays / _EARLY_REFLECTION_FRAMES)
    return np.exp(np.log(1e-6) * delays / rt60_frames + early) * (delays >= onset)


def _make_wave(power: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    angle = (2 * np.pi * cycles).astype(np.float32)
    return np.sqrt(power, dtype=np.float32) * (np.cos(angle) + 1j * np.sin(angle))


def _convolve(values: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(values) + len(response))
    spectrum = fft.fft(values, size, axis=0) * fft.fft(response, size, axis=0)
    return fft.ifft(spectrum, axis=0)[: len(values)]


def _convolve_powers(power: np.ndarray, response: np.ndarray) -> np.ndarray:
    """In 64-bit floats, since power spans too many orders of magnitude for 32."""
    size = fft.next_fast_len(len(power) + len(response), real=True)
    spectrum = fft.rfft(power.astype(float), size, axis=0) * fft.rfft(response, size, axis=0)
    return np.abs(fft.irfft(spectrum, size, axis=0)[: len(power)])
