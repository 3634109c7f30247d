"""Lhotse's recording and cut manifests."""

from collections.abc import Mapping, Sequence
from typing import Any

from speakrate.errors import SpeakrateError
from speakrate.formats.manifests.records import (
    AudioSource,
    Clip,
    Record,
    make_audio_source,
    parse_seconds,
)

_SINGLE_RECORDING_CUTS = ("Cut", "MonoCut", "MultiCut")
# These transforms leave every syllable at its time, so the source audio is measured.
_TIME_PRESERVING_TRANSFORMS = (
    "Clipping",
    "Compress",
    "DereverbWPE",
    "LoudnessNormalization",
    "Narrowband",
    "Resample",
    "ReverbWithImpulseResponse",
    "Volume",
)


def is_lhotse_item(fields: Mapping[str, Any]) -> bool:
    """Whether it is a recording or a cut."""
    return "id" in fields and (
        isinstance(fields.get("sources"), list)
        or isinstance(fields.get("recording"), dict)
        or str(fields.get("type")).endswith("Cut")
    )


def make_lhotse_record(fields: Mapping[str, Any], directories: Sequence[str]) -> Record:
    name = str(fields["id"])
    # Lhotse resolves paths against the working directory.
    directories = ("", *directories)
    try:
        if "sources" in fields:
            sources = _select_sources(fields, None, directories)
            return Record(fields, name, Clip(sources, speed=_get_speed(fields)))
        return Record(fields, name, _make_cut_clip(fields, directories), _get_speaker(fields))
    except SpeakrateError as error:
        return Record(fields, name, error=str(error))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        message = f"invalid Lhotse item ({type(error).__name__}: {error}). Export it again."
        return Record(fields, name, error=message)


def _make_cut_clip(cut: Mapping[str, Any], directories: Sequence[str]) -> Clip:
    if cut.get("type", "Cut") not in _SINGLE_RECORDING_CUTS:
        raise SpeakrateError(
            f"a {cut['type']} has no single recording. Store its audio with CutSet.save_audios."
        )
    if not (recording := cut.get("recording")):
        raise SpeakrateError("the cut has no recording. Give cuts that have audio.")
    channels = cut.get("channel")
    sources = _select_sources(
        recording, [channels] if isinstance(channels, int) else channels, directories
    )
    start = parse_seconds(cut, "start") or 0.0
    return Clip(sources, start, parse_seconds(cut, "duration"), _get_speed(recording))


def _select_sources(
    recording: Mapping[str, Any], channels: Sequence[int] | None, directories: Sequence[str]
) -> tuple[AudioSource, ...]:
    sources = []
    for source in recording["sources"]:
        channel_ids = source["channels"]
        indices = tuple(
            index
            for index, channel_id in enumerate(channel_ids)
            if channels is None or channel_id in channels
        )
        if not indices:
            continue
        selection = None if len(indices) == len(channel_ids) else indices
        if source["type"] == "command":
            sources.append(AudioSource(str(source["source"]), is_command=True, channels=selection))
        elif source["type"] == "file":
            sources.append(make_audio_source(source["source"], directories, selection))
        elif source["type"] == "url":
            raise SpeakrateError("URLs are not opened. Download the audio, and give its path.")
        else:
            raise SpeakrateError(
                f"a source of type '{source['type']}' is not read. For Lhotse Shar, give the "
                "recording.*.tar files as the manifest."
            )
    if not sources:
        raise SpeakrateError(f"the recording has no source for channels {channels}. Correct it.")
    return tuple(sources)


def _get_speed(recording: Mapping[str, Any]) -> float:
    speed = 1.0
    for transform in recording.get("transforms") or ():
        if transform["name"] == "Speed":
            speed *= float(transform["kwargs"]["factor"])
        elif transform["name"] not in _TIME_PRESERVING_TRANSFORMS:
            raise SpeakrateError(
                f"the transform '{transform['name']}' is not applied. Store the transformed audio "
                "with CutSet.save_audios."
            )
    return speed


def _get_speaker(cut: Mapping[str, Any]) -> str:
    """Empty unless all supervisions name one speaker."""
    speakers = {supervision.get("speaker") for supervision in cut.get("supervisions") or ()}
    return str(speakers.pop() or "") if len(speakers) == 1 else ""
