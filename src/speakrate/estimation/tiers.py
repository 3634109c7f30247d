"""The tiers of a recording's TextGrid. docs/correcting.md explains each."""

import json
from collections.abc import Iterator

import numpy as np

from speakrate.estimation.tracks import Track
from speakrate.formats.textgrid import IntervalTier, Point, PointTier, Tier
from speakrate.segments import Segment

FILLED_PAUSE_MARK = "[fp]"
SETTINGS_TIER = "settings"


def make_tiers(tracks: list[Track]) -> list[Tier]:
    duration = tracks[0].channel.recording.duration
    options = tracks[0].options
    settings = {
        "program": "speakrate",
        "version": tracks[0].version,
        "model": str(options.model),
        "min_pause": options.min_pause,
        "keep_background": options.keep_background,
    }
    label = json.dumps(settings, ensure_ascii=False)
    return [
        *(tier for track in tracks for tier in _make_track_tiers(track, duration)),
        IntervalTier(SETTINGS_TIER, [Segment(0, duration, label)]),
    ]


def get_tier_prefix(track: Track) -> str:
    return f"channel {track.number} " if track.number else ""


def _make_track_tiers(track: Track, duration: float) -> Iterator[Tier]:
    timeline = track.timeline
    prefix = get_tier_prefix(track)
    marks = list(track.nucleus_speakers)
    if timeline.is_filled_pause is not None:
        for index in np.flatnonzero(timeline.is_filled_pause):
            marks[index] = f"{marks[index]} {FILLED_PAUSE_MARK}".lstrip()
    yield PointTier(f"{prefix}nuclei", list(map(Point, timeline.nuclei.tolist(), marks)))
    segments = track.detection.labels.to_segments(track.detection.classes.names)
    yield IntervalTier(
        f"{prefix}classes",
        [s._replace(end=min(s.end, duration)) for s in segments if s.start < duration],
    )
    for name, spans in (("pause", timeline.get_pauses((0, duration))), ("turn", timeline.turns)):
        labelled = [Segment(start, end, name) for start, end in spans.tolist()]
        yield IntervalTier(f"{prefix}{name}s", labelled)
    yield PointTier(f"{prefix}background", list(map(Point, timeline.background.tolist())))
