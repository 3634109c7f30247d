"""Tables of turns: spreadsheets, Whisper's TSV and Audacity's labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import Interval, make_turn
from speakrate.formats.tables import Table, find_table
from speakrate.formats.text import read_numbered_lines
from speakrate.formats.times import detect_decimal_commas, detect_milliseconds, parse_time

# Patterns match a header cell without spaces and punctuation. Earlier patterns have priority.
_UNIT = "(in)?(s|secs?|seconds?|(hh?)?(mm)?ss(ms|msec)?|(?P<ms>ms|msecs?|milliseconds?))?"
_COLUMN_PATTERNS = {
    "start": [f"(time|turn|segment)?(start|begin)(time)?{_UNIT}", f"(onset|from|[tx]min){_UNIT}"],
    "end": [f"(time|turn|segment)?(end|stop|finish)(time)?{_UNIT}", f"(offset|to|[tx]max){_UNIT}"],
    "duration": [f"(duration|dur|length){_UNIT}"],
    "speaker": [
        "speaker",
        "(speaker|spkr?|talker|participant)s?(name|id|label|code)?",
        "who|person|role|name|tier",
    ],
    "text": ["text", "transcript(ion)?|utterance|sentence|words?|content|annotation|label"],
    "file": [
        "(audio|wav|media|sound)?(file|filename|fileid|recording|recordingid)",
        "(audio)?(file)?path|audio|wav|uri",
    ],
}
_COLUMNS = {role: list(map(re.compile, patterns)) for role, patterns in _COLUMN_PATTERNS.items()}
_AUDACITY_LINE = re.compile(r"(-?\d+(?:[.,]\d+)?)\t(-?\d+(?:[.,]\d+)?)(?:\t(.*))?")
_SUMMARY_ROW_NAMES = ("", "total", "sum")


def find_turn_table(path: Path) -> Table | None:
    """The table whose header names a start, and an end or a duration."""

    def find_required(header: list[str]) -> list[str] | None:
        if len(header) < 2 or not (start := find_column(header, "start")):
            return None
        end = find_column(header, "end") or find_column(header, "duration")
        return [start, end] if end else None

    return find_table(path, find_required)


def find_column(header: Sequence[str], role: str) -> str | None:
    """The header cell for `role`: start, end, duration, speaker, text or file."""
    for pattern in _COLUMNS[role]:
        for cell in header:
            if pattern.fullmatch(_normalize_cell(cell)):
                return cell
    return None


def parse_turn_table(path: Path, table: Table) -> dict[str, list[Interval]]:
    """Turns by the `file` column; under "" without one."""
    speaker_column = find_column(table.header, "speaker")
    if speaker_column and not any(row[speaker_column] for row in table.rows):
        speaker_column = None
    text_column = find_column(table.header, "text")
    file_column = find_column(table.header, "file")
    turns = defaultdict(list)
    for row, (start, end, location) in zip(table.rows, parse_spans(path, table), strict=True):
        speaker = row[speaker_column] if speaker_column else ""
        if speaker_column and speaker.lower() in _SUMMARY_ROW_NAMES:
            raise SpeakrateError(
                f"{location}: '{speaker}' is no speaker. Name one, or remove the row."
            )
        recording = row[file_column] if file_column else ""
        turns[recording].append(
            make_turn(start, end, speaker, row[text_column] if text_column else "", location)
        )
    if len(turns) > 1 and "" in turns:
        raise SpeakrateError(
            f"{path}: {len(turns[''])} rows have no '{file_column}'. Fill it in on every row."
        )
    return dict(turns)


def parse_spans(path: Path, table: Table) -> list[tuple[float, float, str]]:
    """Each row's start and end in seconds, and its location for messages."""
    start_column = find_column(table.header, "start")
    end_column = find_column(table.header, "end")
    second_column = end_column or find_column(table.header, "duration")
    assert start_column and second_column
    starts = [row[start_column] for row in table.rows]
    ends = [row[second_column] for row in table.rows]
    # Spreadsheets write semicolons where the comma is the decimal separator.
    has_decimal_commas = table.delimiter == ";" or detect_decimal_commas(starts + ends)
    is_whisper = bool(end_column) and {"start", "end", "text"} <= set(table.header)
    has_implicit_milliseconds = is_whisper and detect_milliseconds(starts, ends)

    def parse_cell(text: str, column: str, location: str) -> float:
        time = parse_time(text, location, has_decimal_commas=has_decimal_commas)
        is_milliseconds = has_implicit_milliseconds or _states_milliseconds(column)
        return time / 1000 if is_milliseconds and ":" not in text else time

    spans = []
    for number, (start_text, end_text) in enumerate(zip(starts, ends, strict=True), start=1):
        location = f"{path}: row {number} below the header"
        start = parse_cell(start_text, start_column, location)
        end = parse_cell(end_text, second_column, location)
        spans.append((start, end if end_column else round(start + end, 9), location))
    return spans


def read_turn_table(path: Path) -> list[Interval]:
    """The turns of a table that describes one recording."""
    table = find_turn_table(path)
    if table is None:
        raise SpeakrateError(f"{path}: no header row. Add one that names speaker, start, end.")
    recordings = parse_turn_table(path, table)
    if len(recordings) > 1:
        raise SpeakrateError(f"{path}: it names {len(recordings)} recordings. Give each a table.")
    return next(iter(recordings.values()), [])


def is_audacity_line(line: str) -> bool:
    return bool(_AUDACITY_LINE.fullmatch(line))


def read_audacity_labels(path: Path) -> list[Interval]:
    """Region labels. Point labels, and the lines that give a frequency range, are skipped."""
    turns = []
    for location, line in read_numbered_lines(path):
        if line.startswith("\\"):
            continue
        if not (label := _AUDACITY_LINE.fullmatch(line)):
            raise SpeakrateError(
                f"{location}: not an Audacity label. Write START, END and LABEL, separated by tabs."
            )
        start, end = (float(label[group].replace(",", ".")) for group in (1, 2))
        if start != end:
            turns.append(make_turn(start, end, "", (label[3] or "").strip(), location))
    return turns


def _normalize_cell(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell)


def _states_milliseconds(column: str) -> bool:
    patterns = (*_COLUMNS["start"], *_COLUMNS["end"], *_COLUMNS["duration"])
    matches = (pattern.fullmatch(_normalize_cell(column)) for pattern in patterns)
    return any(match and match["ms"] for match in matches)
