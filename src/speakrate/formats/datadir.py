"""Kaldi data directories: `wav.scp`, `text`, `utt2spk`, `spk2utt` and `segments`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number, read_numbered_lines, write_lines
from speakrate.segments import Segment

END_OF_RECORDING = -1
_SIDE_CHANNELS = {"A": 0, "B": 1, "1": 0, "2": 1}


@dataclass(frozen=True, slots=True)
class Utterance:
    """One speaker's segment of a recording, with the annotations that its corpus has."""

    id: str
    speaker: str
    audio: str
    """A path, `ARCHIVE:OFFSET`, or a shell command that ends in `|`."""
    text: str = ""
    recording: str | None = None
    span: tuple[float, float] | None = None
    """Start and end within the recording; None for all of it."""
    channel: int | None = None
    duration: float | None = None
    syllables: int | None = None
    phones: list[Segment] | None = None
    """The corpus's own phone alignment, relative to the utterance's start."""
    marks: list[Segment] | None = None
    """Reference segments for scoring nuclei; syllabic ones have a label that ends in `*`."""
    groups: dict[str, str] = field(default_factory=dict)
    """Attributes to group scores by, such as a first language."""


class SegmentEntry(NamedTuple):
    """A line of a `segments` file."""

    recording: str
    start: float
    end: float
    """In seconds, or `END_OF_RECORDING`."""
    channel: int | None
    """The optional fifth column, counted from 0."""


def read_table(path: Path) -> dict[str, str]:
    """Lines of `KEY VALUE`, where the value is the rest of the line."""
    table: dict[str, str] = {}
    for location, line in read_numbered_lines(path):
        key, *remainder = line.split(maxsplit=1)
        value = "".join(remainder)
        if table.setdefault(key, value) != value:
            raise SpeakrateError(
                f"{location}: '{key}' is both '{table[key]}' and '{value}'. Remove one line."
            )
    return table


def write_table(path: Path, table: Mapping[str, object]) -> None:
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def read_segment_table(path: Path) -> dict[str, SegmentEntry]:
    """A `segments` file, by utterance id."""
    table = read_table(path)
    return {key: _parse_segment(value, f"{path}: '{key}'") for key, value in table.items()}


def _parse_segment(text: str, location: str) -> SegmentEntry:
    fields = text.split()
    if len(fields) not in (3, 4):
        raise SpeakrateError(
            f"{location}: the line has {len(fields) + 1} fields. Write each line as "
            "UTTERANCE RECORDING START END [CHANNEL]."
        )
    start = parse_number(fields[1], location)
    end = parse_number(fields[2], location)
    if start < 0 or (end <= start and end != END_OF_RECORDING):
        raise SpeakrateError(f"{location}: it runs from {start} to {end} s. Correct the times.")
    if len(fields) == 3:
        return SegmentEntry(fields[0], start, end, None)
    if not fields[3].isdecimal() or len(fields[3]) > 4:
        raise SpeakrateError(
            f"{location}: the channel must be an index from 0, got '{fields[3]}'. Correct it."
        )
    return SegmentEntry(fields[0], start, end, int(fields[3]))


def split_archive_offset(audio: str) -> tuple[Path, int | None]:
    """The file of a `wav.scp` entry, and the byte offset if the entry is `ARCHIVE:OFFSET`."""
    archive, _, offset = audio.rpartition(":")
    if archive and offset.isdecimal() and not Path(audio).exists():
        return Path(archive), int(offset)
    return Path(audio), None


def _is_missing_file(audio: str) -> bool:
    return not audio.endswith("|") and not split_archive_offset(audio)[0].is_file()


def _resolve_audio(audio: str, directory: Path) -> str:
    if _is_missing_file(audio) and not _is_missing_file(str(directory / audio)):
        return str(directory / audio)
    return audio


def read_datadir(
    directory: Path, *, skip_incomplete: bool = False, find_audio: bool = False
) -> list[Utterance]:
    """The utterances of a directory. Only `wav.scp` must exist; order does not matter.

    With `find_audio`, a relative path that does not exist is resolved against `directory`.
    """

    def read_optional_table(name: str) -> dict[str, str]:
        return read_table(directory / name) if (directory / name).exists() else {}

    audio = read_table(directory / "wav.scp")
    if find_audio:
        audio = {key: _resolve_audio(entry, directory) for key, entry in audio.items()}
    speakers = read_optional_table("utt2spk")
    texts = read_optional_table("text")
    durations = read_optional_table("utt2dur")
    sides = read_optional_table("reco2file_and_channel")
    segments: Mapping[str, SegmentEntry | None] = dict.fromkeys(audio)
    if (directory / "segments").exists():
        segments = read_segment_table(directory / "segments")
    utterances = []
    for key, segment in segments.items():
        recording = segment.recording if segment else key
        incomplete_table = None
        if not audio.get(recording):
            incomplete_table = "wav.scp"
        elif speakers and not speakers.get(key):
            incomplete_table = "utt2spk"
        if skip_incomplete and (incomplete_table or (texts and key not in texts)):
            continue
        if incomplete_table:
            raise SpeakrateError(
                f"{directory / incomplete_table}: no entry for '{key}' of recording '{recording}'. "
                "Add one, or remove the utterance."
            )
        channel = segment.channel if segment else None
        if channel is None:
            channel = _SIDE_CHANNELS.get(sides.get(recording, "")[-1:])
        duration = None
        if key in durations:
            duration = parse_number(durations[key], f"{directory}/utt2dur")
        utterances.append(
            Utterance(
                id=key,
                speaker=speakers.get(key, key),
                audio=audio[recording],
                text=texts.get(key, ""),
                recording=recording,
                span=(segment.start, segment.end) if segment else None,
                channel=channel,
                duration=duration,
            )
        )
    return utterances


def write_datadir(directory: Path, utterances: Iterable[Utterance]) -> None:
    """Write sorted Kaldi files, with `segments` if any utterance is only part of a recording.

    A channel goes in the fifth column of `segments`, or else in `reco2file_and_channel`.
    """
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if (first := by_id.setdefault(utterance.id, utterance)) is not utterance:
            raise SpeakrateError(
                f"'{first.id}' names both {first.audio} and {utterance.audio}. Rename one of them."
            )
    # `reco2file_and_channel` can name only the first two channels.
    has_segments = any(u.span or (u.channel or 0) > 1 for u in by_id.values())
    tables: dict[str, dict[str, object]] = defaultdict(dict)
    for key, utterance in by_id.items():
        recording = (utterance.recording or key) if has_segments else key
        tables["wav.scp"][recording] = utterance.audio
        tables["text"][key] = " ".join(utterance.text.split())
        tables["utt2spk"][key] = utterance.speaker
        if utterance.duration is not None:
            tables["utt2dur"][key] = f"{utterance.duration:.10g}"
        if has_segments:
            start, end = utterance.span or (0, utterance.duration or END_OF_RECORDING)
            channel = "" if utterance.channel is None else utterance.channel
            tables["segments"][key] = f"{recording} {start:.10g} {end:.10g} {channel}"
        elif utterance.channel is not None:
            tables["reco2file_and_channel"][recording] = f"{recording} {'AB'[utterance.channel]}"
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        write_table(directory / name, table)
    write_table(directory / "spk2utt", make_spk2utt(by_id.values()))


def make_spk2utt(utterances: Iterable[Utterance]) -> dict[str, str]:
    ids_by_speaker = defaultdict(list)
    for utterance in utterances:
        ids_by_speaker[utterance.speaker].append(utterance.id)
    return {speaker: " ".join(sorted(ids)) for speaker, ids in ids_by_speaker.items()}


def find_problems(directory: Path) -> list[str]:
    """What Kaldi would reject in a directory; empty if it is valid. Changes nothing."""
    required_names = ("wav.scp", "utt2spk", "spk2utt")
    if missing := [name for name in required_names if not (directory / name).exists()]:
        return [f"{directory / name}: missing" for name in missing]
    problems = []
    optional_names = ("text", "segments", "utt2dur", "feats.scp")
    names = [name for name in (*required_names, *optional_names) if (directory / name).exists()]
    for name in names:
        keys = [line.split()[0] for _, line in read_numbered_lines(directory / name)]
        if keys != sorted(set(keys)):
            problems.append(f"{directory / name}: not sorted, or a key is repeated")
    tables = {name: read_table(directory / name) for name in names}
    speakers = tables["utt2spk"]
    if not speakers:
        problems.append(f"{directory / 'utt2spk'}: no utterances")
    for name in ("text", "utt2dur", "feats.scp", "segments" if "segments" in tables else "wav.scp"):
        if name in tables and (unmatched := sorted(tables[name].keys() ^ speakers.keys())):
            problems.append(
                f"{directory / name}: {len(unmatched)} utterances, e.g. '{unmatched[0]}', are in "
                "only one of this file and utt2spk"
            )
    inverse = [(key, speaker) for speaker, ids in tables["spk2utt"].items() for key in ids.split()]
    if sorted(inverse) != sorted(speakers.items()):
        problems.append(f"{directory / 'spk2utt'}: disagrees with utt2spk")
    elif inverse != list(speakers.items()):
        problems.append(f"{directory / 'utt2spk'}: ids must begin with their speaker's id")
    utterances = read_datadir(directory, skip_incomplete=bool(problems))
    for audio in filter(_is_missing_file, dict.fromkeys(u.audio for u in utterances)):
        problems.append(f"{directory / 'wav.scp'}: {audio} does not exist")
    return problems
