"""Each speaker's time, for word rates, from the times of everybody's words."""

from collections.abc import Mapping, Sequence

import numpy as np

from speakrate.measures.spans import compute_coverage, get_gaps, measure_coverage, merge_spans
from speakrate.segments import Segment

MAX_TURN_PAUSE = 3.0
"""Seconds. A longer silence ends a turn."""
_MIN_INTERRUPTION_SECONDS = 0.2


def compute_turn_durations(speech: Mapping[str, Sequence[Segment]]) -> dict[str, float]:
    """Seconds of each speaker's segments, and of the pauses in which nobody else speaks."""
    runs = {
        speaker: merge_spans([segment[:2] for segment in segments])
        for speaker, segments in speech.items()
    }
    coverage = compute_coverage(np.concatenate(list(runs.values())))
    durations = {}
    for speaker, own_runs in runs.items():
        gaps = get_gaps(own_runs)
        lengths = gaps[:, 1] - gaps[:, 0]
        max_overlap = np.minimum(lengths / 2, _MIN_INTERRUPTION_SECONDS)
        is_pause = (lengths <= MAX_TURN_PAUSE) & (measure_coverage(coverage, gaps) <= max_overlap)
        durations[speaker] = float(np.diff(own_runs).sum() + lengths[is_pause].sum())
    return durations
