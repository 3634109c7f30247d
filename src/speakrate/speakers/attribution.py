"""A channel's speech divided among the speakers that the user's intervals name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from speakrate.formats.intervals import Interval
from speakrate.measures.spans import (
    TIME_TOLERANCE,
    count_inside,
    find_nearest,
    get_gaps,
    intersect_spans,
    merge_spans,
    subtract_spans,
)
from speakrate.measures.timeline import Timeline

MAX_BRIDGED_GAP = 3.0
"""Seconds. A longer gap between one speaker's intervals ends the turn, and is no pause."""


def assign_channels(intervals: Sequence[Interval], nuclei: Sequence[np.ndarray]) -> list[int]:
    """For each interval, the index of the `nuclei` array with most in its speaker's intervals."""
    if len(nuclei) == 1:
        return [0] * len(intervals)
    spans = defaultdict(list)
    for interval in intervals:
        spans[interval.speaker or interval[:2]].append(interval[:2])
    channels = {
        key: int(np.argmax([count_inside(times, merge_spans(own)).sum() for times in nuclei]))
        for key, own in spans.items()
    }
    return [channels[interval.speaker or interval[:2]] for interval in intervals]


def group_by_speaker(intervals: Sequence[Interval]) -> dict[str, np.ndarray]:
    """Each speaker's time, in which overlapping intervals count once."""
    spans = defaultdict(list)
    for interval in intervals:
        spans[interval.speaker].append(interval[:2])
    return {speaker: merge_spans(own) for speaker, own in spans.items()}


def attribute_nuclei(
    nuclei: np.ndarray, spans: Mapping[str, np.ndarray], preferred: Sequence[str] | None = None
) -> list[str | None]:
    """Each nucleus's speaker, or None outside all `spans`.

    One channel cannot tell who of two overlapping speakers said a syllable, so they get the
    syllables alternately, unless `preferred` names one of them.
    """
    claims: list[list[str]] = [[] for _ in nuclei]
    for speaker, own in spans.items():
        for first, stop in nuclei.searchsorted(own).tolist():
            for index in range(first, stop):
                claims[index].append(speaker)
    speakers: list[str | None] = []
    for index, names in enumerate(claims):
        if preferred and preferred[index] in names:
            speakers.append(preferred[index])
        else:
            speakers.append(names[index % len(names)] if names else None)
    return speakers


def split_timeline(
    timeline: Timeline,
    spans: Mapping[str, np.ndarray],
    nucleus_speakers: Sequence[str | None],
    min_pause: float,
) -> tuple[dict[str, Timeline], Timeline]:
    """Each speaker's part of a channel's timeline, and the part that is nobody's."""
    indices: dict[str | None, list[int]] = {speaker: [] for speaker in (*spans, None)}
    for index, speaker in enumerate(nucleus_speakers):
        indices[speaker].append(index)
    candidates = _divide_candidates(timeline, spans, nucleus_speakers)
    speakers = {}
    for speaker, own in spans.items():
        # A gap shorter than a pause does not split a run, between intervals as in speech.
        runs = intersect_spans(timeline.runs, merge_spans(own, max_gap=min_pause - 1e-3))
        part = _select_part(timeline, runs, indices[speaker])
        stretches = merge_spans(own, max_gap=MAX_BRIDGED_GAP)
        is_pause = np.diff(stretches[:, 0].searchsorted(part.runs[:, 0], "right")) == 0
        speakers[speaker] = replace(part, is_pause=is_pause, candidates=candidates[speaker])
    claimed = merge_spans(np.concatenate([np.zeros((0, 2)), *spans.values()]))
    return speakers, _select_part(timeline, subtract_spans(timeline.runs, claimed), indices[None])


def add_bridges(timeline: Timeline, spans: np.ndarray) -> Timeline:
    """Mark the gaps between a speaker's `spans` that lie inside a turn."""
    gaps = get_gaps(spans)
    turns = timeline.turns
    first = turns.ravel().searchsorted(gaps[:, 0] - TIME_TOLERANCE)
    last = turns.ravel().searchsorted(gaps[:, 1] + TIME_TOLERANCE)
    return replace(timeline, bridges=gaps[(first == last) & (first % 2 == 1)])


def end_turns_at_speaker_changes(timeline: Timeline, speakers: Sequence[str | None]) -> Timeline:
    """A channel's timeline, in which silence between two speakers is no pause."""
    named = [index for index, speaker in enumerate(speakers) if speaker is not None]
    changes = np.cumsum([0, *(speakers[a] != speakers[b] for a, b in pairwise(named))])
    following = timeline.nuclei[named].searchsorted(timeline.runs[1:, 0])
    is_change = changes.take(following, mode="clip") != changes.take(following - 1, mode="clip")
    return replace(timeline, is_pause=timeline.is_pause & ~is_change)


def _select_part(timeline: Timeline, runs: np.ndarray, indices: list[int]) -> Timeline:
    """A sliver of a run without a nucleus is the edge of someone else's speech."""
    runs = runs[count_inside(timeline.nuclei, runs) > 0]
    is_filled_pause = timeline.is_filled_pause
    return replace(
        timeline,
        nuclei=timeline.nuclei[indices],
        is_filled_pause=None if is_filled_pause is None else is_filled_pause[indices],
        runs=runs,
        is_pause=np.ones(max(len(runs) - 1, 0), bool),
        conversation=None,
    )


def _divide_candidates(
    timeline: Timeline, spans: Mapping[str, np.ndarray], nucleus_speakers: Sequence[str | None]
) -> dict[str, np.ndarray | None]:
    """In overlaps, a candidate goes with its nearest nucleus."""
    candidates = timeline.candidates
    if candidates is None or len(spans) == 1 or not len(timeline.nuclei):
        return dict.fromkeys(spans, candidates)
    times = candidates[0].copy()
    preferred = [nucleus_speakers[index] or "" for index in find_nearest(times, timeline.nuclei)]
    indices = defaultdict(list)
    for index, speaker in enumerate(attribute_nuclei(times, spans, preferred)):
        indices[speaker].append(index)
    return {speaker: candidates.take(indices[speaker], axis=1) for speaker in spans}
