"""Praat TextGrids: long, short, chronological and binary files are read, long ones written.

praatio is not used: it drops the sign of negative times and fails on exponents, on labels that
contain `item [`, and on chronological, binary and Latin-1 files.
"""

import io
import math
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.segments import Segment

_BINARY_SIGNATURE = b"ooBinaryFile"
_CHRONOLOGICAL_SIGNATURE = "Praat chronological TextGrid text file"
_UTF16_MARKER = 0xFFFF  # In place of a binary string's length.
_TIME_TOLERANCE = 1e-9  # Seconds of rounding error between adjacent intervals.
# Praat reads strings, flags and free-standing numbers, and skips comments and all other words.
_TOKEN = re.compile(
    r'(?P<string>"[^"]*(?:""[^"]*)*")|(?P<flag><\w+>)|(?P<number>(?:[-+\d]|\.\d)[^\s!"]*)'
    r'|![^\n]*|\[[ \d]*\]|[^\s="]+'
)


class Point(NamedTuple):
    time: float
    mark: str = ""


class IntervalTier(NamedTuple):
    name: str
    intervals: Sequence[Segment]


class PointTier(NamedTuple):
    name: str
    points: Sequence[Point]


Tier = IntervalTier | PointTier


class TextGrid(NamedTuple):
    start: float
    end: float
    tiers: list[Tier]


def read_textgrid(path: Path) -> TextGrid:
    """Every tier in file order, with entries sorted by time and labels verbatim."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SpeakrateError(f"{path}: {error.strerror}. Check the path.") from None
    try:
        if data.startswith(_BINARY_SIGNATURE):
            return _parse_object(_BinaryReader(data))
        reader = _TextReader(_decode_text(data))
        file_type = reader.read_string() if reader.has_tokens() else ""
        if file_type == _CHRONOLOGICAL_SIGNATURE:
            return _parse_chronological(reader)
        if not file_type.startswith("ooTextFile"):
            raise ValueError('it does not begin with File type = "ooTextFile"')
        return _parse_object(reader)
    except ValueError as error:
        raise SpeakrateError(
            f"{path}: not a readable TextGrid ({error}). Correct it in a text editor; or, if Praat "
            "opens it, select the TextGrid alone and choose Save > Save as text file."
        ) from None


def read_interval_tiers(path: Path) -> list[tuple[str, list[Segment]]]:
    """Every interval tier's name, which may repeat, and all its intervals with stripped labels."""
    return [
        (tier.name, [Segment(start, end, label.strip()) for start, end, label in tier.intervals])
        for tier in read_textgrid(path).tiers
        if isinstance(tier, IntervalTier)
    ]


def write_textgrid(path: Path, duration: float, tiers: Sequence[tuple[str, Sequence[Any]]]) -> None:
    """Write the long text form in UTF-8, with times that read back exactly.

    A tier is a `PointTier`, or a name with its segments; gaps become unlabelled intervals.
    """
    domain = ["xmin = 0", f"xmax = {_format_time(duration)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *domain]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for tier_number, tier in enumerate(tiers, start=1):
        if isinstance(tier, PointTier):
            tier_class, entry_name = "TextTier", "points"
            entries = [
                [f"number = {_format_time(time)}", f"mark = {_quote_string(mark)}"]
                for time, mark in sorted(tier.points)
            ]
        else:
            tier_class, entry_name = "IntervalTier", "intervals"
            entries = [
                [
                    f"xmin = {_format_time(start)}",
                    f"xmax = {_format_time(end)}",
                    f"text = {_quote_string(label)}",
                ]
                for start, end, label in _fill_gaps(tier[1], duration)
            ]
        header = [f'class = "{tier_class}"', f"name = {_quote_string(tier[0])}", *domain]
        header.append(f"{entry_name}: size = {len(entries)}")
        lines.append(f"    item [{tier_number}]:")
        lines += (f"        {field}" for field in header)
        for entry_number, fields in enumerate(entries, start=1):
            lines.append(f"        {entry_name} [{entry_number}]:")
            lines += (f"            {field}" for field in fields)
    # Praat ends each line with a space, and some readers depend on that.
    text = "".join(f"{line} \n" if line else "\n" for line in lines[2:])
    header_text = f"{lines[0]}\n{lines[1]}\n"
    path.write_text(header_text + text, "utf-8", errors="backslashreplace", newline="\n")


def _format_time(time: float) -> str:
    return repr(float(time)).removesuffix(".0")


def _quote_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _fill_gaps(segments: Sequence[Segment], duration: float) -> Iterator[Segment]:
    """Contiguous intervals from 0 to `duration`. Praat cannot hold one of zero length."""
    previous_end = 0.0
    for start, end, label in sorted(segments):
        if start < previous_end - _TIME_TOLERANCE or end > duration + _TIME_TOLERANCE:
            raise ValueError(f"interval ({start}, {end}) is outside ({previous_end}, {duration})")
        start = max(start, previous_end)
        end = min(end, duration)
        if end <= start:
            continue
        if start > previous_end:
            yield Segment(previous_end, start, "")
        yield Segment(start, end, label)
        previous_end = end
    if previous_end < duration:
        yield Segment(previous_end, duration, "")


def _decode_text(data: bytes) -> str:
    """Praat writes UTF-16 with a byte-order mark, UTF-8 or Latin-1, and tries each in turn."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("latin-1")
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _TextReader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self._next_token = next(self._tokens, None)

    def has_tokens(self) -> bool:
        return self._next_token is not None

    def read_string(self) -> str:
        return self._read_token("string")[0][1:-1].replace('""', '"')

    read_class_name = read_string

    def read_flag(self) -> bool:
        return self._read_token("flag")[0] == "<exists>"

    def read_time(self) -> float:
        token = self._read_token("number")
        numerator, _, denominator = token[0].partition("/")
        try:
            return float(numerator) / float(denominator or 1)
        except (ValueError, ZeroDivisionError):
            raise self._make_error(token, "a number such as 1.25") from None

    def read_count(self) -> int:
        token = self._read_token("number")
        if not token[0].isdecimal():
            raise self._make_error(token, "a count")
        return int(token[0])

    def require_end(self) -> None:
        if self._next_token:
            raise self._make_error(self._next_token, "the end of the file, by the stated sizes")

    def _read_token(self, kind: str) -> re.Match[str]:
        token = self._next_token
        if token is None:
            raise ValueError("truncated: it has fewer entries than it states")
        if token.lastgroup != kind:
            raise self._make_error(token, f"a {kind}")
        self._next_token = next(self._tokens, None)
        return token

    def _make_error(self, token: re.Match[str], expected: str) -> ValueError:
        line_number = self._text.count("\n", 0, token.start()) + 1
        return ValueError(f"line {line_number}: expected {expected}, got {token[0][:30]!r}")


class _BinaryReader:
    def __init__(self, data: bytes) -> None:
        self._file = io.BytesIO(data[len(_BINARY_SIGNATURE) :])

    def read_class_name(self) -> str:
        return self._read_bytes(self._unpack("B")).decode("latin-1")

    def read_string(self) -> str:
        length = self._unpack("H")
        if length != _UTF16_MARKER:
            return self._read_bytes(length).decode("latin-1")
        data = bytearray()
        for _ in range(self._unpack("H")):  # The length counts code points, not UTF-16 units.
            data += self._read_bytes(2)
            if 0xD8 <= data[-2] <= 0xDB:
                data += self._read_bytes(2)
        return data.decode("utf-16-be")

    def read_flag(self) -> bool:
        return self._unpack("?")

    def read_time(self) -> float:
        return self._unpack("d")

    def read_count(self) -> int:
        return self._unpack("I")

    def require_end(self) -> None:
        if self._file.read(1):
            raise ValueError("it has more entries than it states")

    def _unpack(self, code: str) -> Any:
        return struct.unpack(f">{code}", self._read_bytes(struct.calcsize(f">{code}")))[0]

    def _read_bytes(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise ValueError("truncated: it has fewer entries than it states")
        return data


_Reader = _TextReader | _BinaryReader


def _parse_object(reader: _Reader) -> TextGrid:
    object_class = reader.read_class_name()
    if object_class.split()[:1] != ["TextGrid"]:
        raise ValueError(f"its object class is '{object_class[:30]}'")
    start, end = _read_span(reader)
    tiers = []
    for _ in range(reader.read_count() if reader.read_flag() else 0):
        is_interval_tier, name = _read_tier_header(reader)
        entries = [_read_entry(reader, is_interval_tier) for _ in range(reader.read_count())]
        tiers.append(_make_tier(is_interval_tier, name, entries))
    reader.require_end()
    return TextGrid(start, end, tiers)


def _parse_chronological(reader: _TextReader) -> TextGrid:
    start, end = _read_span(reader)
    headers = [_read_tier_header(reader) for _ in range(reader.read_count())]
    entries: list[list[Segment | Point]] = [[] for _ in headers]
    while reader.has_tokens():
        index = reader.read_count() - 1
        if not 0 <= index < len(headers):
            raise ValueError(f"an entry is in tier {index + 1}, and there are {len(headers)} tiers")
        entries[index].append(_read_entry(reader, headers[index][0]))
    pairs = zip(headers, entries, strict=True)
    return TextGrid(start, end, [_make_tier(*header, own) for header, own in pairs])


def _read_tier_header(reader: _Reader) -> tuple[bool, str]:
    """Whether the tier is an interval tier, and its name."""
    tier_class = reader.read_class_name()
    if tier_class not in ("IntervalTier", "TextTier"):
        raise ValueError(f"expected a tier's class, got '{tier_class[:30]}'")
    name = reader.read_string()
    _read_span(reader)
    return tier_class == "IntervalTier", name


def _read_entry(reader: _Reader, is_interval: bool) -> Segment | Point:
    if is_interval:
        return Segment(*_read_span(reader), reader.read_string())
    return Point(_read_finite_time(reader), reader.read_string())


def _read_span(reader: _Reader) -> tuple[float, float]:
    return _read_finite_time(reader), _read_finite_time(reader)


def _read_finite_time(reader: _Reader) -> float:
    time = reader.read_time()
    if not math.isfinite(time):
        raise ValueError(f"a time is {time}")
    return time + 0.0  # Turns -0 into 0.


def _make_tier(is_interval_tier: bool, name: str, entries: list[Any]) -> Tier:
    entries.sort(key=lambda entry: entry[0])
    return IntervalTier(name, entries) if is_interval_tier else PointTier(name, entries)
