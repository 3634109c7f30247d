"""Checks that words fit their audio, by the acoustic score and by the detected syllables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakrate.asr.pieces import DetectedSpeech
from speakrate.asr.word_locator import LocatedWord
from speakrate.errors import SpeakrateError
from speakrate.measures.spans import count_inside
from speakrate.segments import FRAMES_PER_SECOND

MAX_TRANSCRIPT_COST = 8.3

_MISMATCH_WEIGHT = 2.0
_COUNT_TOLERANCE = 0.25
_ESTIMATED_COUNT_TOLERANCE = 0.35  # For syllables estimated from spelling.
_UNCOVERED_TOLERANCE = 0.12
_MIN_PASSAGE_SYLLABLES = 8
_OMITTED_PASSAGE_TOLERANCE = 0.05
_WORD_MARGIN_SECONDS = 0.05
_MISMATCH_ADVICE = "Check that it is this recording's whole transcript."


class TranscriptMismatchError(SpeakrateError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the transcript does not fit the audio: {cause}. {_MISMATCH_ADVICE}")


@dataclass(frozen=True)
class FitStatistics:
    """Sums over located words, which can be added across pieces."""

    score: float = 0.0
    frame_count: float = 0.0
    syllable_count: int = 0
    mismatch_count: int = 0
    """Nuclei missing from words, surplus in words, or outside all words."""

    def __add__(self, other: "FitStatistics") -> "FitStatistics":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return FitStatistics(*(own + added for own, added in pairs))

    @property
    def acoustic_cost(self) -> float:
        """Nats a frame by which the words' states are less likely than the best senones."""
        return -self.score / self.frame_count if self.frame_count else math.inf

    @property
    def mismatch_rate(self) -> float:
        return self.mismatch_count / max(self.syllable_count, 1)

    @property
    def cost(self) -> float:
        return self.acoustic_cost + _MISMATCH_WEIGHT * self.mismatch_rate


def compute_fit(
    words: Sequence[LocatedWord], syllable_counts: Sequence[int], nuclei: np.ndarray
) -> FitStatistics:
    """`syllable_counts` has one entry for each of `words`; `nuclei` are in the words' time base."""
    spans = np.array([(word.start, word.end) for word in words]).reshape(-1, 2)
    detected_counts = count_inside(nuclei, spans)
    return FitStatistics(
        score=sum(word.score for word in words),
        frame_count=float(np.diff(spans).sum()) * FRAMES_PER_SECOND,
        syllable_count=sum(syllable_counts),
        mismatch_count=int(np.abs(detected_counts - syllable_counts).sum())
        + int(find_uncovered(spans, nuclei).sum()),
    )


def find_uncovered(spans: np.ndarray, nuclei: np.ndarray) -> np.ndarray:
    """For each nucleus, whether it lies in none of the sorted `(n, 2)` spans."""
    started = (spans[:, 0] - _WORD_MARGIN_SECONDS).searchsorted(nuclei, "right")
    ended = (spans[:, 1] + _WORD_MARGIN_SECONDS).searchsorted(nuclei)
    return started == ended


def check_syllable_count(
    expected: float, speech: DetectedSpeech, *, is_estimate: bool = False
) -> None:
    """Compare a transcript's syllables with those detected. It may omit the filled pauses."""
    detected = len(speech.nuclei)
    nearest = min(max(expected, detected - speech.is_filled_pause.sum()), detected)
    smaller = max(min(expected, nearest), 1)
    tolerance = _ESTIMATED_COUNT_TOLERANCE if is_estimate else _COUNT_TOLERANCE
    if abs(expected - nearest) > max(math.sqrt(smaller) + tolerance * smaller, 2):
        raise TranscriptMismatchError(
            f"it has about {expected:.0f} syllables, and the audio has {detected}"
        )


def check_coverage(uncovered_count: int, nucleus_count: int) -> None:
    if uncovered_count > math.sqrt(nucleus_count) + _UNCOVERED_TOLERANCE * nucleus_count:
        raise TranscriptMismatchError(
            f"{uncovered_count} of the audio's {nucleus_count} syllables lie outside its words"
        )


def check_omitted_passages(spans: np.ndarray, nuclei: np.ndarray) -> None:
    """Scattered syllables outside the words are disfluencies; a long run is missing text."""
    is_uncovered = np.r_[False, find_uncovered(spans, nuclei), False]
    runs = np.flatnonzero(np.diff(is_uncovered)).reshape(-1, 2)
    lengths = runs[:, 1] - runs[:, 0]
    omitted_count = lengths[lengths >= _MIN_PASSAGE_SYLLABLES].sum()
    if omitted_count > _OMITTED_PASSAGE_TOLERANCE * len(nuclei):
        first, end = runs[lengths.argmax()]
        raise TranscriptMismatchError(
            f"it has no words for {omitted_count} of {len(nuclei)} syllables, such as those from "
            f"{nuclei[first]:.0f} to {nuclei[end - 1]:.0f} s"
        )
