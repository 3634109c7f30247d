"""Selects and splices an utterance's segments: words, drills, clusters and syllabic nasals."""

import numpy as np

from speakrate.hmm.classes import IGNORED, ClassSet

_MAX_WORD_SYLLABLES = 3
_ONSET_PROBABILITY = 0.85
_CODA_PROBABILITY = 0.6
_DRILL_PROBABILITY = 0.02
_DRILL_SYLLABLES = 1, 3
_DRILL_SEGMENTS = 80
_CLUSTER_PROBABILITY = 0.15
_VOWEL_DELETION_PROBABILITY = 0.4
_SYLLABIC_NASAL_PROBABILITY = 0.4
_EDGE_SHARE = 4  # One start in about this many is the utterance's own.


class Splicer:
    """Its methods return indices into `units`, in playing order."""

    def __init__(self, units: np.ndarray, classes: ClassSet, obstruents: tuple[str, ...]) -> None:
        self._units = units
        self._classes = classes
        self._obstruents = obstruents
        self.is_vowel = np.append(classes.is_vowel, False)[units]
        self._is_consonant = ~self.is_vowel & (units != classes.pause_index) & (units != IGNORED)

    def select_segments(
        self, random: np.random.Generator, isolated: bool, segment_count: int
    ) -> np.ndarray:
        """One short word if `isolated`. Otherwise at least `segment_count`, if possible."""
        count = len(self._units)
        has_onset = ~self.is_vowel[:-1] & (self._units[:-1] != IGNORED)
        vowels = 1 + np.flatnonzero(self.is_vowel[1:] & has_onset)
        if isolated and len(vowels):
            return self._select_word(random, vowels)
        if random.random() < _DRILL_PROBABILITY and len(vowels):  # pa-ta-ka
            repeated = random.choice(vowels, random.choice(_DRILL_SYLLABLES))
            return np.resize(np.stack([repeated - 1, repeated], axis=1), _DRILL_SEGMENTS)
        start = random.integers(-(segment_count // _EDGE_SHARE), max(count - segment_count, 0) + 1)
        order = np.arange(min(max(int(start), 0), count - 1), count)
        if random.random() < _CLUSTER_PROBABILITY:
            is_chosen = random.random(count) < _VOWEL_DELETION_PROBABILITY
            order = order[~(self._find_deletable_vowels() & is_chosen)[order]]
        return order if len(order) else np.arange(count)

    def make_nasals_syllabic(
        self,
        random: np.random.Generator,
        order: np.ndarray,
        weak_vowels: tuple[str, ...],
        nasals: tuple[str, ...],
    ) -> tuple[np.ndarray, np.ndarray]:
        """`order` without some weak vowels before a nasal coda, and a mask of those nasals.

        The nasal then carries the syllable, as in "button" or German "haben".
        """
        units = self._units[order]
        is_nasal = self._classes.match_names(nasals, units)
        is_vowel = np.append(self.is_vowel[order], False)
        is_deleted = np.zeros(len(order), bool)
        is_deleted[2:-1] = (
            ~is_nasal[1:-2]
            & self._is_consonant[order][1:-2]
            & self._classes.match_names(weak_vowels, units[2:-1])
            & is_nasal[3:]
            & ~is_vowel[4:]
        )
        is_deleted &= random.random(len(order)) < _SYLLABIC_NASAL_PROBABILITY
        return order[~is_deleted], np.append(False, is_deleted[:-1])[~is_deleted]

    def _select_word(self, random: np.random.Generator, vowels: np.ndarray) -> np.ndarray:
        first = random.integers(len(vowels))
        last = vowels[min(int(first + random.integers(_MAX_WORD_SYLLABLES)), len(vowels) - 1)]
        start = vowels[first] - (random.random() < _ONSET_PROBABILITY)
        has_coda = last + 1 < len(self._units) and not self.is_vowel[last + 1]
        return np.arange(start, last + 1 + (has_coda and random.random() < _CODA_PROBABILITY))

    def _find_deletable_vowels(self) -> np.ndarray:
        """Vowels whose deletion leaves a consonant cluster, and no syllabic consonant."""
        is_obstruent = self._classes.match_names(self._obstruents, self._units)
        left, right = (
            np.roll(is_obstruent, shift)
            | np.roll(self._is_consonant, shift) & np.roll(self.is_vowel, 2 * shift)
            for shift in (1, -1)
        )
        is_alternate = np.cumsum(self.is_vowel) % 2 == 0
        return self.is_vowel & left & right & is_alternate
