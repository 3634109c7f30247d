"""One speaker's nuclei, runs and turns, and what any span of them holds."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from speakrate.defaults import MINIMUM_PAUSE
from speakrate.detectors.detection import CountErrorModel, Detection
from speakrate.hmm.classes import ClassSet
from speakrate.measures.rhythm import CONSONANT, PAUSE, VOWEL
from speakrate.measures.runs import collect_segments, find_runs
from speakrate.measures.spans import (
    TIME_TOLERANCE,
    Span,
    find_overlapping,
    get_gaps,
    measure_coverage,
)


class Conversation(NamedTuple):
    """How one speaker's speech lies among the other speakers'."""

    turn_starts: np.ndarray
    """Backchannels are not among them."""
    latencies: np.ndarray
    """Seconds from the end of the turn that each turn answers; NaN if it answers none."""
    overlap_coverage: np.ndarray
    talk_coverage: np.ndarray
    """`compute_coverage` of all speakers' runs."""


class ConversationStatistics(NamedTuple):
    latencies: np.ndarray
    """One for each turn that starts in the span."""
    overlap_time: float
    total_talk_time: float


class SpanStatistics(NamedTuple):
    """What one span holds, in a form that can be pooled with others."""

    duration: float
    syllable_count: int
    filled_pause_count: int | None
    background_count: int
    runs: np.ndarray
    pauses: np.ndarray
    syllable_intervals: np.ndarray
    """Seconds between successive nuclei of one run."""
    segment_kinds: np.ndarray
    segment_durations: np.ndarray
    error_probabilities: np.ndarray | None
    count_error_model: CountErrorModel | None
    conversation: ConversationStatistics | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Timeline:
    nuclei: np.ndarray
    is_filled_pause: np.ndarray | None
    runs: np.ndarray
    """`(runs, 2)`: starts and ends."""
    is_pause: np.ndarray
    """For each gap between runs, whether it lies inside a turn."""
    bounds: np.ndarray
    segment_kinds: np.ndarray
    """`VOWEL`, `CONSONANT` or `PAUSE` for each decoded segment, between frames in `bounds`."""
    candidates: np.ndarray | None = None
    """`(2, candidates)`: each possible nucleus's time, and its error probability."""
    count_error_model: CountErrorModel | None = None
    background: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The times of syllables that were left out as background speech."""
    conversation: Conversation | None = None
    """None for a recording's only speaker."""
    bridges: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """The gaps between the speaker's intervals that lie inside a turn."""

    @classmethod
    def from_detection(
        cls, detection: Detection, duration: float, min_pause: float = MINIMUM_PAUSE
    ) -> "Timeline":
        """All runs form one turn."""
        labels = detection.labels
        nuclei = np.minimum(detection.nuclei, duration - TIME_TOLERANCE)
        is_sounding = labels.units != detection.classes.pause_index
        runs = np.minimum(find_runs(labels.bounds, is_sounding, nuclei, float(min_pause)), duration)
        return cls(
            nuclei=nuclei,
            is_filled_pause=detection.is_filled_pause,
            runs=runs,
            is_pause=np.ones(max(len(runs) - 1, 0), bool),
            bounds=labels.bounds,
            segment_kinds=classify_units(detection.classes)[labels.units],
            candidates=detection.error_probabilities,
            count_error_model=detection.count_error_model,
        )

    @property
    def turns(self) -> np.ndarray:
        """`(turns, 2)`: runs joined across pauses. A backchannel is listed too."""
        if not len(self.runs):
            return self.runs
        breaks = get_gaps(self.runs)[~self.is_pause]
        return np.r_[self.runs[0, 0], breaks.ravel(), self.runs[-1, 1]].reshape(-1, 2)

    def find_nuclei(self, span: Span) -> slice:
        return _find_times(self.nuclei, span)

    def get_nuclei(self, span: Span) -> np.ndarray:
        return self.nuclei[self.find_nuclei(span)]

    def get_runs(self, span: Span) -> np.ndarray:
        return self.runs[find_overlapping(self.runs, span)].clip(*span)

    def get_pauses(self, span: Span) -> np.ndarray:
        rows = find_overlapping(self.runs, span)
        gaps = get_gaps(self.runs[rows])
        return gaps[self.is_pause[rows.start : rows.start + len(gaps)]]

    def summarize(self, span: Span) -> SpanStatistics:
        runs = self.get_runs(span)
        indices = self.find_nuclei(span)
        nuclei = self.nuclei[indices]
        run_numbers = runs[:, 0].searchsorted(nuclei, "right")
        kinds, durations = collect_segments(runs, self.bounds, self.segment_kinds)
        filled_pause_count = error_probabilities = None
        if self.is_filled_pause is not None:
            filled_pause_count = int(np.count_nonzero(self.is_filled_pause[indices]))
        if self.candidates is not None:
            error_probabilities = self.candidates[1, _find_times(self.candidates[0], span)]
        return SpanStatistics(
            duration=span[1] - span[0],
            syllable_count=len(nuclei),
            filled_pause_count=filled_pause_count,
            background_count=len(self.background[_find_times(self.background, span)]),
            runs=runs,
            pauses=self.get_pauses(span),
            syllable_intervals=(nuclei[1:] - nuclei[:-1])[run_numbers[1:] == run_numbers[:-1]],
            segment_kinds=kinds,
            segment_durations=durations,
            error_probabilities=error_probabilities,
            count_error_model=self.count_error_model,
            conversation=self.summarize_conversation(span),
        )

    def summarize_conversation(self, span: Span) -> ConversationStatistics | None:
        if self.conversation is None:
            return None
        turns = _find_times(self.conversation.turn_starts, span)
        return ConversationStatistics(
            self.conversation.latencies[turns],
            float(measure_coverage(self.conversation.overlap_coverage, span)),
            float(measure_coverage(self.conversation.talk_coverage, span)),
        )


@cache
def classify_units(classes: ClassSet) -> np.ndarray:
    """Each unit's kind; all `PAUSE` for a detector without vowels, which has no rhythm."""
    kinds = np.full(len(classes.names), CONSONANT if classes.vowels else PAUSE, np.int8)
    kinds[classes.is_vowel] = VOWEL
    kinds[classes.pause_index] = PAUSE
    return kinds


def _find_times(times: np.ndarray, span: Span) -> slice:
    return slice(*times.searchsorted(span).tolist())
