"""Endless, repeatable batches for the network. Features stay on disk until they are drawn."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from speakrate.features.frontend import MelFrontend
from speakrate.formats.kaldi_archive import read_entries
from speakrate.hmm.classes import IGNORED
from speakrate.training.augmentation.augmenter import Augmenter
from speakrate.training.augmentation.gains import sample_power_ratio
from speakrate.training.augmentation.reverberation import ReverbBabbleAugmenter
from speakrate.training.augmentation.tempo import FRAMES, Clip, TempoPerturber
from speakrate.training.examples import Entry, load_examples
from speakrate.training.phone_units import PhoneUnits
from speakrate.training.statistics import Example
from speakrate.training.targets import make_nucleus_targets

_NONSPEECH_PROBABILITY = 0.08
_SHORT_SOUND_PROBABILITY = 0.4
_SOUND_IN_PAUSES_PROBABILITY = 0.15
_SOUND_IN_PAUSES_DB = -20, 5
_SPEECH_MARGIN_FRAMES = 6
_LAUGHTER_PROBABILITY = 0.2  # Of the sounds.
_SECOND_SOUND_PROBABILITY = 0.25
_SOUND_LOG_SPEED_DEVIATION = 0.3
_BANDWIDTH_EXTENSION_PROBABILITY = 0.35
_BABBLE_BACKGROUND_PROBABILITY = 0.25
_BACKGROUND_VOICES = 3
_BABBLE_CLIPS = 400
_SONORITY_HERTZ = 250, 2900  # Above the voice bar, and below most friction.
_SONORITY_EXPONENT = 0.6


class Batch(NamedTuple):
    """The network's input and each frame's targets, stacked over clips."""

    features: np.ndarray
    classes: np.ndarray
    phones: np.ndarray
    filled_pauses: np.ndarray
    """In a vowel, 1 if it belongs to a filled pause and 0 if not. Elsewhere `IGNORED`."""
    owner: np.ndarray
    preference: np.ndarray


class BatchMaker:
    def __init__(
        self,
        entries: Sequence[Entry],
        weights: np.ndarray,
        sounds: Mapping[str, float],
        frontend: MelFrontend,
        tempo_perturber: TempoPerturber,
        units: PhoneUnits,
        *,
        rooms: Sequence[str] | None = None,
        augmented_share: float = 1.0,
    ) -> None:
        """Entries are drawn in proportion to `weights`.

        `sounds` has the archive location and the weight of each non-speech example, and `rooms`
        the locations of impulse responses.
        With `rooms`, even an empty list, clips get interfering reflections, echoes and babble.
        Clips outside `augmented_share` keep their timing, and get no noise.
        """
        self._augmented_share = augmented_share
        self._entries = entries
        self._cumulative_weights = np.cumsum(weights)
        self._sounds = list(sounds)
        self._cumulative_sound_weights = np.cumsum(list(sounds.values()))
        self._units = units
        self._bands = frontend.bands
        self._tempo_perturber = tempo_perturber
        self._sonority_bands = slice(*np.searchsorted(frontend.filterbank.centres, _SONORITY_HERTZ))
        self._augmenter = Augmenter(frontend)
        if rooms is not None:
            random = np.random.default_rng(0)
            speech = np.stack([self._draw_speech(random).power for _ in range(_BABBLE_CLIPS)])
            self._augmenter = ReverbBabbleAugmenter(frontend, speech, list(read_entries(rooms)))

    def __call__(self, random: np.random.Generator, size: int) -> Batch:
        examples = (self._make_example(random) for _ in range(size))
        return Batch(*map(np.stack, zip(*examples, strict=True)))

    def _make_example(self, random: np.random.Generator) -> Batch:
        is_augmented = random.random() < self._augmented_share
        clip = self._draw_clip(random) if is_augmented else self._draw_speech(random, False)
        sonority = self.compute_sonority(clip.power)
        is_vowel = self._units.is_vowel[clip.units]
        if is_augmented:
            features = self._augmenter(
                random, clip.power, is_vowel, lambda: self._draw_background(random), clip.drawled
            )
        else:
            features = self._augmenter.augment_lightly(random, clip.power)
        # Length is a filled pause's main cue, and a drawl destroys it.
        is_scored = is_vowel & (not clip.drawled)
        return Batch(
            features,
            self._units.class_of[clip.units],
            self._units.get_phones(clip.units),
            np.where(is_scored, clip.units == self._units.filled_pause, IGNORED),
            *make_nucleus_targets(clip.vowels, sonority),
        )

    def compute_sonority(self, power: np.ndarray) -> np.ndarray:
        return power[:, self._sonority_bands].sum(axis=1) ** _SONORITY_EXPONENT

    def _draw_clip(self, random: np.random.Generator) -> Clip:
        pause = self._tempo_perturber.classes.pause_index
        if random.random() < _NONSPEECH_PROBABILITY:
            power = self._draw_sound(random)
            if random.random() < _SHORT_SOUND_PROBABILITY:
                power[: random.integers(FRAMES // 2)] = 0
                power[-random.integers(1, FRAMES // 2) :] = 0
            return Clip(power, np.full(FRAMES, pause), np.zeros((0, 2)))
        clip = self._draw_speech(random)
        if random.random() < _SOUND_IN_PAUSES_PROBABILITY:
            margin = np.ones(2 * _SPEECH_MARGIN_FRAMES + 1)
            is_pause = np.convolve(clip.units != pause, margin, "same") == 0
            gain = sample_power_ratio(random, _SOUND_IN_PAUSES_DB)
            clip.power[is_pause] += gain * self._draw_sound(random)[is_pause]
        return clip

    def _draw_example(self, random: np.random.Generator) -> Example:
        entry = self._entries[_draw_index(random, self._cumulative_weights)]
        ((power, labels),) = load_examples([entry])
        if random.random() < _BANDWIDTH_EXTENSION_PROBABILITY:
            power = self._augmenter.channels.extend_bandwidth(random, power)
        return power, labels

    def _draw_speech(self, random: np.random.Generator, perturbed: bool = True) -> Clip:
        return self._tempo_perturber.make_clip(
            random, lambda: self._draw_example(random), self._bands, perturbed=perturbed
        )

    def _draw_sound(self, random: np.random.Generator) -> np.ndarray:
        if random.random() < _LAUGHTER_PROBABILITY or not self._sounds:
            power = self._draw_laughter(random)
        else:
            (power,) = read_entries(
                [self._sounds[_draw_index(random, self._cumulative_sound_weights)]]
            )
            start = random.integers(max(len(power) - FRAMES, 1))
            speed = np.exp(random.normal(0, _SOUND_LOG_SPEED_DEVIATION))
            power = power[(start + speed * np.arange(FRAMES)).astype(int) % len(power)]
        power /= power.sum(axis=1).max() + 1e-12
        if random.random() < _SECOND_SOUND_PROBABILITY:
            power += self._draw_sound(random) * random.random() ** 2
        return power

    def _draw_laughter(self, random: np.random.Generator) -> np.ndarray:
        """With the vocal tract of a random utterance's most sonorous frame: an open vowel."""
        power, _ = self._draw_example(random)
        vowel = power[power[:, self._sonority_bands].sum(axis=1).argmax()]
        return self._augmenter.voices.make_laughter(random, vowel)

    def _draw_background(self, random: np.random.Generator) -> np.ndarray:
        if random.random() >= _BABBLE_BACKGROUND_PROBABILITY:
            return self._draw_sound(random)
        voices = [
            np.roll(self._draw_speech(random).power, random.integers(FRAMES), axis=0)
            for _ in range(_BACKGROUND_VOICES)
        ]
        return np.mean(voices, axis=0)


def _draw_index(random: np.random.Generator, cumulative_weights: np.ndarray) -> int:
    return int(cumulative_weights.searchsorted(random.random() * cumulative_weights[-1]))
