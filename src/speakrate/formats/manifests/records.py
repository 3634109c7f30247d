"""A manifest's item, and the field names that give its audio, span and speaker."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number

NEMO_PATH_FIELD = "audio_filepath"
PATH_FIELDS = (
    NEMO_PATH_FIELD,
    "audio_path",
    "audio_file",
    "audio",
    "wav_path",
    "wav_filename",
    "wav",
    "path",
    "file_path",
    "filepath",
    "file_name",
    "filename",
    "file",
)
_FIELDS_BY_ROLE = {
    "path": PATH_FIELDS,
    "start": ("start", "start_time", "begin_time", "offset"),
    "end": ("end", "end_time"),
    "duration": ("duration",),
    "onset": ("onset",),
    "speaker": ("speaker", "speaker_id", "spk_id", "client_id"),
}
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_COMMON_VOICE_DIRECTORY = "clips"


@dataclass(frozen=True, slots=True)
class AudioSource:
    """A path, a shell command, an encoded file in `data`, or samples with their `sample_rate`."""

    location: str = ""
    is_command: bool = False
    data: Any = field(default=None, repr=False, compare=False)
    sample_rate: Any = None
    channels: tuple[int, ...] | None = None
    """The indices of the channels to use; None for all of them."""
    directories: tuple[str, ...] = ()
    """Where to look for a relative `location`, in order."""

    def find_path(self) -> str:
        if self.is_command or self.data is not None or not self.directories:
            return self.location
        candidates = [os.path.join(directory, self.location) for directory in self.directories]  # noqa: PTH118
        if len(set(candidates)) == 1:  # An absolute path needs no system call.
            return candidates[0]
        return next(filter(os.path.exists, candidates), candidates[0])


@dataclass(frozen=True, slots=True)
class Clip:
    """The audio of one item. Several sources are the channels of one recording."""

    sources: tuple[AudioSource, ...] = ()
    offset: float | None = None
    duration: float | None = None
    """With no `offset`, it is the rounded length of the file, or else of the file's first part."""
    speed: float = 1.0
    """The factor of a speed perturbation, which applies before `offset` and `duration`."""


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, Any]
    """The item's own fields, without embedded audio."""
    name: str
    clip: Clip = Clip()
    speaker: str = ""
    error: str | None = None
    embedded_byte_count: int | None = None
    """The approximate size of its embedded audio, even if that was not loaded."""
    is_malformed: bool = False
    """Whether it names no audio at all. A file with only such records is not a manifest."""


def normalize_field_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


@lru_cache(maxsize=64)
def find_roles(names: tuple[str, ...]) -> dict[str, str]:
    """The name of the field that has each role, ignoring letter case and spaces."""
    original_names = {normalize_field_name(name): name for name in reversed(names)}
    return {
        role: original_names[found]
        for role, candidates in _FIELDS_BY_ROLE.items()
        if (found := next((name for name in candidates if name in original_names), None))
    }


def get_speaker(fields: Mapping[str, Any]) -> str:
    speaker = fields.get(find_roles(tuple(fields)).get("speaker", ""))
    return "" if speaker is None else str(speaker).strip()


def get_search_directories(manifest: Path) -> tuple[str, ...]:
    """The manifest's directory, the working directory, and Common Voice's audio directory."""
    directory = os.path.dirname(manifest)  # noqa: PTH120  Empty for the working directory.
    return directory, "", str(manifest.parent / _COMMON_VOICE_DIRECTORY)


def make_audio_source(
    value: Any, directories: Sequence[str], channels: tuple[int, ...] | None = None
) -> AudioSource:
    """From a path, or from a command that ends in `|` as in Kaldi."""
    if not isinstance(value, str) or not value.strip():
        raise SpeakrateError(f"the audio path is {value!r:.60}. Give one file's path.")
    value = value.strip()
    if _URL.match(value):
        raise SpeakrateError("URLs are not opened. Download the audio, and give its path.")
    if value.endswith("|"):
        return AudioSource(value.removesuffix("|"), is_command=True, channels=channels)
    return AudioSource(value, channels=channels, directories=tuple(directories))


def parse_seconds(fields: Mapping[str, Any], name: str | None) -> float | None:
    """None if the field is absent or empty."""
    value = fields.get(name) if name else None
    if value is None or not str(value).strip():
        return None
    seconds = parse_number(str(value), f"field '{name}'")
    if seconds < 0:
        raise SpeakrateError(f"field '{name}' is {value}. Give 0 or more seconds.")
    return seconds


def make_path_record(
    fields: Mapping[str, Any], location: str, directories: Sequence[str]
) -> Record:
    """The record of a row that names an audio file. `location` identifies an invalid row."""
    roles = find_roles(tuple(fields))
    if "path" not in roles:
        return Record(fields, location, error=describe_missing_path(fields), is_malformed=True)
    path = fields[roles["path"]]
    if isinstance(path, dict):  # Hugging Face's audio feature, exported as JSON.
        path = path.get("path")
    name = path.strip() if isinstance(path, str) and path.strip() else location
    try:
        offset, duration = _parse_span(fields, roles)
        source = make_audio_source(path, directories, _parse_nemo_channels(fields))
    except SpeakrateError as error:
        return Record(fields, name, error=str(error))
    return Record(fields, name, Clip((source,), offset, duration), get_speaker(fields))


def describe_missing_path(names: Iterable[str]) -> str:
    return (
        f"no field gives an audio path; the fields are {', '.join(names) or 'absent':.200}. Name "
        "one 'path', 'file', 'audio' or 'audio_filepath'."
    )


def _parse_span(
    fields: Mapping[str, Any], roles: Mapping[str, str]
) -> tuple[float | None, float | None]:
    is_nemo = roles["path"] == NEMO_PATH_FIELD
    start_field = roles.get("start", "")
    if is_nemo and "offset" in fields:
        start_field = "offset"
    elif "onset" in roles and normalize_field_name(start_field) == "offset":
        raise SpeakrateError(
            "beside 'onset', 'offset' could be a start or an end. Rename the fields of the span to "
            "'start' and 'end', or other fields to anything else."
        )
    start = parse_seconds(fields, start_field)
    # In NeMo's format, `duration` is the span's; other times may refer to an uncut original.
    has_nemo_duration = is_nemo and fields.get("duration")
    end = None if has_nemo_duration else parse_seconds(fields, roles.get("end"))
    if end is not None:
        if start is None and start_field:
            raise SpeakrateError(f"field '{start_field}' is empty, but the end is not. Fill it in.")
        start = start or 0.0
        if end <= start:
            raise SpeakrateError(
                f"the end, {end} s, is not after the start, {start} s. Correct it."
            )
        return start, end - start
    if start is None and not is_nemo:  # The duration is then only metadata, in any unit.
        return None, None
    # NeMo reads to the end of the file if the duration is 0.
    return start, parse_seconds(fields, roles.get("duration")) or None


def _parse_nemo_channels(fields: Mapping[str, Any]) -> tuple[int, ...] | None:
    selector = fields.get("channel_selector")
    if isinstance(selector, int):
        return (selector,)
    if isinstance(selector, list) and all(isinstance(index, int) for index in selector):
        return tuple(selector) or None
    return None
