"""Whose turn it is: which gaps in a speaker's speech are pauses, and which are others' turns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from speakrate.measures.spans import (
    TIME_TOLERANCE,
    compute_coverage,
    count_inside,
    find_overlaps,
    get_gaps,
    intersect_spans,
    is_inside,
    measure_coverage,
    merge_spans,
)
from speakrate.measures.timeline import Conversation, Timeline

MAX_BACKCHANNEL_SECONDS = 1.0
MAX_BACKCHANNEL_SYLLABLES = 3
MAX_BACKCHANNEL_GAP = 2.0
"""Seconds. If the other speaker is silent for longer, a short utterance was an answer."""

MAX_UTTERANCE_GAP = 0.6  # Runs this close are judged together.
MIN_INTERRUPTION_SECONDS = 0.2


def divide_into_turns(
    speakers: Sequence[Timeline], unassigned: Sequence[Timeline] = ()
) -> list[Timeline]:
    """The speakers' timelines, with the gaps that hold another's turn no longer pauses.

    `unassigned` speech, of nobody in particular, ends turns but has no part in the measures.
    """
    everyone = [*speakers, *unassigned]
    backchannels = _find_backchannels(everyone)
    floor_runs = [line.runs[~mask] for line, mask in zip(everyone, backchannels, strict=True)]
    floor_coverage = compute_coverage(np.concatenate(floor_runs))
    divided = []
    for timeline in speakers:
        gaps = get_gaps(timeline.runs)
        allowed = np.minimum((gaps[:, 1] - gaps[:, 0]) / 2, MIN_INTERRUPTION_SECONDS)
        is_pause = timeline.is_pause & (measure_coverage(floor_coverage, gaps) <= allowed)
        divided.append(replace(timeline, is_pause=is_pause))
    return _add_conversations(divided, floor_runs[: len(speakers)]) if len(divided) > 1 else divided


def _find_backchannels(timelines: Sequence[Timeline]) -> list[np.ndarray]:
    """For each run, whether it is short and another speaker talks on across it."""
    are_short = [_find_short_runs(timeline) for timeline in timelines]
    stretches = []
    for timeline, is_short in zip(timelines, are_short, strict=True):
        gaps = get_gaps(timeline.runs)
        is_held = (gaps[:, 1] - gaps[:, 0] <= MAX_BACKCHANNEL_GAP) & ~(is_short[1:] & is_short[:-1])
        stretches.append(merge_spans(np.r_[timeline.runs[~is_short], gaps[is_held]]))
    coverage = compute_coverage(np.concatenate(stretches))
    backchannels = []
    for timeline, is_short, own in zip(timelines, are_short, stretches, strict=True):
        runs = timeline.runs
        covered = measure_coverage(coverage, runs) - measure_coverage(compute_coverage(own), runs)
        backchannels.append(is_short & (covered >= runs[:, 1] - runs[:, 0] - TIME_TOLERANCE))
    return backchannels


def _find_short_runs(timeline: Timeline) -> np.ndarray:
    utterances = merge_spans(timeline.runs, max_gap=MAX_UTTERANCE_GAP)
    is_brief = utterances[:, 1] - utterances[:, 0] <= MAX_BACKCHANNEL_SECONDS
    has_few_syllables = count_inside(timeline.nuclei, utterances) <= MAX_BACKCHANNEL_SYLLABLES
    return is_inside(timeline.runs[:, 0], utterances[is_brief & has_few_syllables])


def _add_conversations(timelines: list[Timeline], floor_runs: list[np.ndarray]) -> list[Timeline]:
    all_runs = np.concatenate([timeline.runs for timeline in timelines])
    talk_coverage = compute_coverage(all_runs)
    overlaps = find_overlaps(all_runs)
    turns = [
        timeline.turns[count_inside(runs[:, 0], timeline.turns) > 0]
        for timeline, runs in zip(timelines, floor_runs, strict=True)
    ]
    return [
        replace(
            timeline,
            conversation=Conversation(
                turn_starts=own_turns[:, 0].copy(),
                latencies=latencies,
                overlap_coverage=compute_coverage(intersect_spans(overlaps, timeline.runs)),
                talk_coverage=talk_coverage,
            ),
        )
        for timeline, own_turns, latencies in zip(
            timelines, turns, _measure_latencies(turns), strict=True
        )
    ]


def _measure_latencies(turns: list[np.ndarray]) -> list[np.ndarray]:
    """A turn answers the earlier turn that ends last, if that is another's and ends first."""
    latencies = [np.full(len(own_turns), np.nan) for own_turns in turns]
    ordered = sorted(
        (start, end, speaker, index)
        for speaker, own_turns in enumerate(turns)
        for index, (start, end) in enumerate(own_turns.tolist())
    )
    last_end = -np.inf
    last_speaker = None
    for start, end, speaker, index in ordered:
        if end > last_end:
            if last_speaker not in (None, speaker):
                latencies[speaker][index] = start - last_end
            last_end = end
            last_speaker = speaker
    return latencies
