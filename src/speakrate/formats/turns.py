"""Any file of turns, by its extension or else its contents."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats import intervals, turn_tables
from speakrate.formats.chat import read_chat
from speakrate.formats.intervals import IgnoredOptionError, Interval
from speakrate.formats.subtitles import read_subtitles, split_bracketed_name
from speakrate.formats.text import read_numbered_lines
from speakrate.formats.whisper import read_whisper_json

Turns = dict[str, list[Interval]]
"""By recording id; under "" where the file names no recording."""

_FORMATS_BY_SUFFIX = {
    ".rttm": "RTTM",
    ".tsv": "table",
    ".csv": "table",
    ".textgrid": "TextGrid",
    ".eaf": "ELAN",
    ".cha": "CHAT",
    ".json": "JSON",
    ".vtt": "subtitle",
    ".srt": "subtitle",
    ".stm": "STM",
}
TURN_SUFFIXES = (*_FORMATS_BY_SUFFIX, ".txt")
"""In the order in which a directory is searched."""
TIER_SUFFIXES = (".textgrid", ".eaf", ".txt")

_SIGNATURES = {
    "TextGrid": rb'\A(ooBinaryFile|File type ?= ?"ooText|"Praat chronological)',
    "ELAN": rb"<ANNOTATION_DOCUMENT",
    "subtitle": rb"\AWEBVTT|^[\d:.,]+ --> \d",
    "CHAT": rb"^@(UTF8|Begin)",
    "JSON": rb"\A\[?\s*\{",
    "RTTM": rb"^(SPEAKER|SPKR-INFO)\s.*<NA>",
}
_SIGNATURE_BYTES = 4096
_SEGMENTS_LINE = re.compile(r"\S+\s+\S+\s+[\d.]+(e-?\d+)?\s+-?[\d.]+(e-?\d+)?(\s+\d+)?")
_READERS: dict[str, Callable[[Path], Turns]] = {
    "RTTM": intervals.read_rttm,
    "STM": intervals.read_stm,
    "segments": intervals.read_kaldi_segments,
    "CHAT": lambda path: {"": read_chat(path)},
    "JSON": lambda path: {"": read_whisper_json(path)},
    "subtitle": lambda path: {"": read_subtitles(path)},
}


def read_turns(path: Path, tiers: Sequence[str] = (), labels_are_speakers: bool = False) -> Turns:
    """The intervals of a file, with speakers, text and word times where it has them.

    `tiers` selects tiers of a TextGrid or ELAN file. With `labels_are_speakers`, each interval's
    label is its speaker's name. Raises `IgnoredOptionError` where either has no meaning.
    """
    file_format = detect_format(path)
    recordings = (
        _read_tiered_file(path, file_format, tiers) if file_format not in _READERS else None
    )
    if recordings is None:
        recordings = _READERS[file_format](path) if file_format in _READERS else _read_table(path)
        if tiers:
            raise IgnoredOptionError(
                f"{path} has no tiers; only TextGrid and ELAN files do. Remove --tier."
            )
        turns = [turn for own in recordings.values() for turn in own]
        if labels_are_speakers and (
            file_format == "segments" or any(turn.speaker for turn in turns)
        ):
            raise IgnoredOptionError(
                f"{path} names its speakers itself. Remove --labels-are-speakers."
            )
        if labels_are_speakers and turns and not any(turn.label for turn in turns):
            raise IgnoredOptionError(f"{path} has no labels. Remove --labels-are-speakers.")
    if file_format == "segments":
        return recordings
    if labels_are_speakers:
        recordings = {
            recording: [turn._replace(speaker=turn.label, text="", words=()) for turn in turns]
            for recording, turns in recordings.items()
        }
    elif file_format == "TextGrid":
        return recordings  # Tiers whose names differ only in case were each asked for.
    return _unify_speakers(recordings) or {"": []}


def detect_format(path: Path) -> str:
    """A value of `_FORMATS_BY_SUFFIX`, or "segments"."""
    if file_format := _FORMATS_BY_SUFFIX.get(path.suffix.lower()):
        return file_format
    try:
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
    except OSError as error:
        raise SpeakrateError(f"{path}: {error.strerror}. Check the path.") from None
    start = start.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").lstrip()
    for file_format, signature in _SIGNATURES.items():
        if re.search(signature, start, re.MULTILINE):
            return file_format
    if path.name == "segments":
        return "segments"
    if re.search(rb"[\x01-\x08]", start):
        raise _make_format_error(path)
    lines = [line for _, line in read_numbered_lines(path)]
    # ELAN's export has tabs too, but repeats its first column.
    has_utterance_ids = b"\t" not in start or len({line.split()[0] for line in lines}) == len(lines)
    if lines and has_utterance_ids and all(map(_SEGMENTS_LINE.fullmatch, lines)):
        return "segments"
    return "table"


def _read_tiered_file(path: Path, file_format: str, tiers: Sequence[str]) -> Turns | None:
    """None for a table that is not ELAN's export."""
    if file_format == "TextGrid":
        return {"": intervals.read_tiers(path, tiers)}
    from speakrate.formats import elan

    if file_format == "ELAN":
        return elan.read_eaf(path, tiers)
    if table := turn_tables.find_turn_table(path):
        return (
            {"": elan.parse_wide_export(path, table, tiers)} if elan.is_wide_export(table) else None
        )
    turns = None if _is_audacity_file(path) else elan.read_export(path, tiers)
    return None if turns is None else {"": turns}


def _read_table(path: Path) -> Turns:
    if table := turn_tables.find_turn_table(path):
        recordings = turn_tables.parse_turn_table(path, table)
    elif _is_audacity_file(path):
        recordings = {"": turn_tables.read_audacity_labels(path)}
    else:
        raise _make_format_error(path)
    return {key: list(map(split_bracketed_name, turns)) for key, turns in recordings.items()}


def _is_audacity_file(path: Path) -> bool:
    _, first_line = next(read_numbered_lines(path), ("", ""))
    return turn_tables.is_audacity_line(first_line)


def _make_format_error(path: Path) -> SpeakrateError:
    return SpeakrateError(
        f"{path}: not a known format of turns, and no header row names start and end. Give a CSV "
        "or TSV table with the header speaker,start,end, or a TextGrid, RTTM, WebVTT, SRT, "
        "Whisper JSON, Audacity label, ELAN, CHAT, STM or Kaldi segments file."
    )


def _unify_speakers(recordings: Turns) -> Turns:
    """Names that differ only in letter case or spacing get the first spelling in the file."""
    spellings: dict[str, str] = {}

    def get_spelling(name: str) -> str:
        name = " ".join(name.split())
        return spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)

    return {
        recording: [turn._replace(speaker=get_spelling(turn.speaker)) for turn in turns]
        for recording, turns in recordings.items()
    }
