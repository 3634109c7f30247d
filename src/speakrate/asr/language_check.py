"""Whether speech is English, judged by its sound and by how well the recognized words fit it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from speakrate.asr.aligner import SAMPLE_RATE
from speakrate.asr.english_classifier import load_english_classifier
from speakrate.asr.fit_checks import FitStatistics, compute_fit
from speakrate.asr.lexicon import load_lexicon, split_words
from speakrate.asr.spelling import count_english_syllables
from speakrate.asr.word_locator import load_locator
from speakrate.asr.word_recognizer import load_recognizer
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError


class LanguageFeatures(NamedTuple):
    classifier_log_odds: float
    acoustic_cost: float
    mismatch_rate: float
    word_posterior: float


# From `python -m benchmarks.tune_language_check`.
_WEIGHTS = LanguageFeatures(0.96, -0.5, -0.25, 0.53)
_BIAS = 1.64
MIN_ENGLISH_PROBABILITY = 0.25
MIN_NUCLEUS_COUNT = 6

_MAX_ACOUSTIC_COST = 10.0  # It is infinite if no word is recognized.
_MAX_MISMATCH_RATE = 2.0
# Before the end of a recording, a refusal needs more syllables and a lower probability.
_EARLY_NUCLEUS_COUNT = 300
_EARLY_PROBABILITY = 0.1


@dataclass(frozen=True)
class LanguageStatistics:
    """Sums over recognized words and detected nuclei, which can be added across pieces."""

    fit: FitStatistics = field(default_factory=FitStatistics)
    posterior_sum: float = 0.0
    """The words' mean posterior probability, times `fit.frame_count`."""
    nucleus_count: int = 0
    log_odds_sum: float = 0.0

    def __add__(self, other: "LanguageStatistics") -> "LanguageStatistics":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return LanguageStatistics(*(own + added for own, added in pairs))

    @property
    def features(self) -> LanguageFeatures:
        return LanguageFeatures(
            self.log_odds_sum / max(self.nucleus_count, 1),
            min(self.fit.acoustic_cost, _MAX_ACOUSTIC_COST),
            min(self.fit.mismatch_rate, _MAX_MISMATCH_RATE),
            self.posterior_sum / max(self.fit.frame_count, 1),
        )

    @property
    def english_probability(self) -> float:
        return float(expit(_BIAS + np.dot(_WEIGHTS, self.features)))


def recognize_and_score(
    samples: np.ndarray, nuclei: np.ndarray, lexicon: Path | None
) -> tuple[str, LanguageStatistics]:
    """The English words of 16 kHz samples, and the evidence that they are English."""
    recognizer = load_recognizer()
    text = recognizer.recognize(samples)
    posterior = recognizer.compute_mean_posterior() if text else 0.0
    words = split_words(text)
    located = load_locator(lexicon).locate(samples, words)
    pronunciations = load_lexicon(lexicon)
    counts = [count_english_syllables(words[word.position], pronunciations) for word in located]
    fit = compute_fit(located, counts, nuclei)
    channel = Channel.from_array(samples, SAMPLE_RATE)
    log_odds_sum = float(load_english_classifier().compute_log_odds(channel, nuclei).sum())
    return text, LanguageStatistics(fit, posterior * fit.frame_count, len(nuclei), log_odds_sum)


def check_language(statistics: LanguageStatistics, *, is_complete: bool) -> None:
    """Raise if the speech so far is long enough to judge, and is unlikely to be English."""
    min_nucleus_count = MIN_NUCLEUS_COUNT if is_complete else _EARLY_NUCLEUS_COUNT
    limit = MIN_ENGLISH_PROBABILITY if is_complete else _EARLY_PROBABILITY
    probability = statistics.english_probability
    if statistics.nucleus_count >= min_nucleus_count and probability < limit:
        raise SpeakrateError(
            f"the speech is not recognizable as English: its probability is {probability:.2f}, "
            f"and the minimum is {limit}. Put a transcript beside it, in any language, or use "
            "`speakrate estimate` for syllable rates."
        )
