"""One recording to its tracks: each speaker's channel, detected and divided into turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from speakrate import __version__
from speakrate.audio.recording import Channel, Recording
from speakrate.detectors.detection import Detection
from speakrate.detectors.registry import get_detector
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.results import ESTIMATED
from speakrate.formats.intervals import Interval
from speakrate.measures.spans import merge_spans
from speakrate.measures.timeline import Timeline
from speakrate.segments import MAX_OVERHANG_SECONDS
from speakrate.speakers import attribution
from speakrate.speakers.channels import find_voices, remove_background
from speakrate.speakers.turns import divide_into_turns


@dataclass(frozen=True)
class Track:
    """One speaker's channel, analysed."""

    channel: Channel
    number: int | None
    """Counted from 1; None for a recording's only track."""
    detection: Detection
    timeline: Timeline
    options: Options
    """Those that the marks were made with."""
    version: str = __version__
    marks: str = ESTIMATED
    nucleus_speakers: Sequence[str] = ()
    """Each nucleus's speaker, by the intervals or the channel; empty text if unknown."""
    intervals: Sequence[Interval] = ()
    """The user's intervals that belong to this channel, cut to the recording's end."""
    speakers: Mapping[str, Timeline] = field(default_factory=dict)
    """The timeline of each speaker that `intervals` name."""


def find_tracks(recording: Recording, source: Source, options: Options) -> list[Track]:
    if source.corrections is None:
        tracks = _detect_tracks(recording, source, options)
    else:
        from speakrate.estimation.corrections import read_corrections

        corrections = read_corrections(source.corrections)
        options = corrections.update_options(options)
        tracks = corrections.apply(_detect_tracks(recording, source, options))
    if source.intervals is not None:
        return _divide_by_intervals(tracks, options.min_pause)
    return _divide_by_channels(tracks)


def fit_interval(interval: Interval, duration: float) -> Interval | None:
    """The interval cut to `duration` seconds, or None if it belongs to a longer recording."""
    end = duration if interval.end == -1 else interval.end
    if interval.start >= duration or end > duration + MAX_OVERHANG_SECONDS:
        return None
    return interval._replace(end=min(end, duration))


def _detect_tracks(recording: Recording, source: Source, options: Options) -> list[Track]:
    voices = find_voices(recording, get_detector(options.model), source.channel)
    duration = voices[0].channel.recording.duration
    fitted = [fit_interval(interval, duration) for interval in source.intervals or ()]
    intervals = [interval for interval in fitted if interval]
    indices = attribution.assign_channels(intervals, [voice.detection.nuclei for voice in voices])
    tracks = []
    for index, voice in enumerate(voices):
        own = [interval for interval, i in zip(intervals, indices, strict=True) if i == index]
        if not options.keep_background:
            voice = remove_background(voice, merge_spans([i[:2] for i in own]) if own else None)
        timeline = Timeline.from_detection(voice.detection, duration, options.min_pause)
        if len(voice.background):
            timeline = replace(timeline, background=voice.background)
        number = voice.channel.index + 1 if len(voices) > 1 else None
        tracks.append(
            Track(voice.channel, number, voice.detection, timeline, options, intervals=own)
        )
    return tracks


def _divide_by_channels(tracks: list[Track]) -> list[Track]:
    if len(tracks) == 1:
        return [replace(tracks[0], nucleus_speakers=[""] * len(tracks[0].timeline.nuclei))]
    timelines = divide_into_turns([track.timeline for track in tracks])
    return [
        replace(
            track,
            timeline=timeline,
            nucleus_speakers=[f"channel {track.number}"] * len(timeline.nuclei),
        )
        for track, timeline in zip(tracks, timelines, strict=True)
    ]


def _divide_by_intervals(tracks: list[Track], min_pause: float) -> list[Track]:
    spans = [attribution.group_by_speaker(track.intervals) for track in tracks]
    names = [
        attribution.attribute_nuclei(track.timeline.nuclei, own, track.nucleus_speakers)
        for track, own in zip(tracks, spans, strict=True)
    ]
    parts = [
        attribution.split_timeline(track.timeline, own, speakers, min_pause)
        for track, own, speakers in zip(tracks, spans, names, strict=True)
    ]
    divided = iter(
        divide_into_turns(
            [timeline for speakers, _ in parts for timeline in speakers.values()],
            unassigned=[remainder for _, remainder in parts],
        )
    )
    return [
        replace(
            track,
            timeline=attribution.end_turns_at_speaker_changes(track.timeline, speakers),
            nucleus_speakers=[speaker or "" for speaker in speakers],
            speakers={name: attribution.add_bridges(next(divided), own[name]) for name in own},
        )
        for track, own, speakers in zip(_divide_by_channels(tracks), spans, names, strict=True)
    ]
