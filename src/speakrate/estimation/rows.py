"""A recording's tracks to its rows: one for each channel, interval or window."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from speakrate import __version__
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.results import CORRECTED, Estimate
from speakrate.estimation.tracks import Track, fit_interval
from speakrate.formats.intervals import Interval
from speakrate.measures.rates import compute_measures
from speakrate.measures.spans import Span, merge_spans
from speakrate.measures.timeline import Timeline


def make_rows(tracks: list[Track], source: Source, options: Options) -> Iterator[Estimate]:
    duration = tracks[0].channel.recording.duration
    if source.intervals is None:
        for track in tracks:
            speaker = f"channel {track.number}" if track.number else source.speaker
            whole = Interval(0.0, duration, speaker, local_name=track.number is not None)
            yield from _make_interval_rows(whole, track, track.timeline, source, options)
        return
    if not source.intervals:
        yield make_failed_row(source, "it has no labelled intervals. Label some.")
    tracks_by_interval = {interval[:3]: track for track in tracks for interval in track.intervals}
    for given in source.intervals:
        if interval := fit_interval(given, duration):
            track = tracks_by_interval[interval[:3]]
            timeline = track.speakers[interval.speaker]
            yield from _make_interval_rows(interval, track, timeline, source, options)
        else:
            yield make_failed_row(
                source,
                f"the interval from {given.start} to {given.end} s is past its end at "
                f"{duration:.2f} s. Use this recording's intervals.",
            )


def make_recording_row(tracks: list[Track], source: Source) -> Estimate:
    """The whole recording as one row, with the speech of all its tracks."""
    timelines = [track.timeline for track in tracks]
    fields = _get_provenance(tracks[0])
    if any(track.marks == CORRECTED for track in tracks):
        fields["marks"] = CORRECTED
    return make_row(
        timelines[0] if len(timelines) == 1 else _merge_timelines(timelines),
        (0.0, tracks[0].channel.recording.duration),
        file=source.name,
        speaker=source.speaker or None,
        local_name=not source.speaker,
        **fields,
    )


def make_row(timeline: Timeline, span: Span, **fields: Any) -> Estimate:
    statistics = timeline.summarize(span)
    indices = timeline.find_nuclei(span)
    is_filled_pause = timeline.is_filled_pause
    return Estimate(
        start=span[0],
        end=span[1],
        nuclei=timeline.nuclei[indices],
        is_filled_pause=None if is_filled_pause is None else is_filled_pause[indices],
        pause_times=statistics.pauses,
        timeline=timeline,
        **vars(compute_measures([statistics])),
        **fields,
    )


def make_failed_row(source: Source, message: str) -> Estimate:
    status = message.removeprefix(f"{source.name}: ")
    return Estimate(file=source.name, status=status, version=__version__)


def _make_interval_rows(
    interval: Interval, track: Track, timeline: Timeline, source: Source, options: Options
) -> Iterator[Estimate]:
    for span in _make_windows(interval[:2], options):
        yield make_row(
            timeline,
            span,
            file=source.name,
            channel=track.number,
            speaker=interval.speaker or None,
            local_name=interval.local_name or not interval.speaker,
            label=interval.label or None,
            is_named=source.intervals is not None or track.number is not None,
            **_get_provenance(track),
        )


def _get_provenance(track: Track) -> dict[str, Any]:
    return {"model": str(track.options.model), "version": track.version, "marks": track.marks}


def _make_windows(span: Span, options: Options) -> list[Span]:
    """Windows until one reaches the end of the span; the last may be shorter."""
    if options.window is None:
        return [span]
    start, end = span
    step = options.step or options.window
    window_count = 1 + max(math.ceil((end - start - options.window) / step - 1e-9), 0)
    starts = (round(start + index * step, 9) for index in range(window_count))
    return [
        (time, min(round(time + options.window, 9), end))
        for time in starts
        if time < end or time == start
    ]


def _merge_timelines(timelines: list[Timeline]) -> Timeline:
    """Several speakers as one turn. Their segments overlap, so it has no rhythm."""
    nuclei = np.concatenate([timeline.nuclei for timeline in timelines])
    order = nuclei.argsort(kind="stable")
    runs = merge_spans(np.concatenate([timeline.runs for timeline in timelines]))
    flags = [line.is_filled_pause for line in timelines if line.is_filled_pause is not None]
    known = [line.candidates for line in timelines if line.candidates is not None]
    candidates = np.hstack(known) if len(known) == len(timelines) else None
    return Timeline(
        nuclei=nuclei[order],
        is_filled_pause=np.concatenate(flags)[order] if len(flags) == len(timelines) else None,
        runs=runs,
        is_pause=np.ones(max(len(runs) - 1, 0), bool),
        bounds=timelines[0].bounds[:1],
        segment_kinds=timelines[0].segment_kinds[:0],
        candidates=None if candidates is None else candidates.take(candidates[0].argsort(), 1),
        count_error_model=timelines[0].count_error_model,
        background=np.sort(np.concatenate([timeline.background for timeline in timelines])),
    )
