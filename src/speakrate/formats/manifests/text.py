"""Manifests in text files, gzipped or not: JSON Lines, CSV and TSV."""

import csv
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from speakrate.errors import SpeakrateError
from speakrate.formats.manifests.lhotse import is_lhotse_item, make_lhotse_record
from speakrate.formats.manifests.records import (
    Record,
    find_roles,
    get_search_directories,
    make_path_record,
)

_DELIMITERS = "\t,;|"
_MAX_TITLE_LINES = 20


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    names: list[str]


@contextmanager
def _open_text(path: Path) -> Iterator[TextIO]:
    open_file: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise SpeakrateError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SpeakrateError(f"{path}: invalid gzip data ({error}). Copy it again.") from None


def read_json_lines(path: Path, start: int) -> Iterator[Record]:
    directories = get_search_directories(path)
    with _open_text(path) as file:
        lines = (numbered for numbered in enumerate(file, start=1) if not numbered[1].isspace())
        for line_number, line in islice(lines, start, None):
            location = f"{path}:{line_number}"
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError):
                fields = None
            if not isinstance(fields, dict):
                message = "not a JSON object. Write one on each line."
                yield Record({}, location, error=message, is_malformed=True)
            elif is_lhotse_item(fields):
                yield make_lhotse_record(fields, directories)
            elif "recording_id" in fields and "path" not in find_roles(tuple(fields)):
                message = "a Lhotse supervision names no audio. Give a manifest of cuts."
                yield Record(fields, location, error=message, is_malformed=True)
            else:
                yield make_path_record(fields, location, directories)


def read_delimited_table(path: Path, start: int) -> Iterator[Record]:
    header = _find_header(path)
    directories = get_search_directories(path)
    is_unquoted = header.delimiter == "\t" and not _has_valid_quoting(path, header)
    column_count = len(header.names)
    line_number = header.line_number
    try:
        for line_number, cells in islice(_read_rows(path, header, is_unquoted), start, None):
            location = f"{path}:{line_number}"
            fields = dict(zip(header.names, cells, strict=False))
            if any(cells[column_count:]):
                message = (
                    f"the row has {len(cells)} cells and the header {column_count}. Quote cells "
                    "that contain the separator."
                )
                yield Record(fields, location, error=message)
            else:
                fields = dict.fromkeys(header.names, "") | fields
                yield make_path_record(fields, location, directories)
    except csv.Error as error:
        raise SpeakrateError(
            f"{path}: {error}, after line {line_number}. Check the quotation marks."
        ) from None


def _find_header(path: Path) -> _Header:
    with _open_text(path) as file:
        for line_number, line in enumerate(islice(file, _MAX_TITLE_LINES), start=1):
            headers = []
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
                names = [cell.strip() for cell in cells]
                while names and not names[-1]:
                    names.pop()
                if "path" in find_roles(tuple(names)):
                    headers.append(_Header(line_number, delimiter, names))
            if headers:
                return _validate_header(path, _choose_header(path, headers))
    raise SpeakrateError(
        f"{path}: no header row names a column of audio paths. Name it 'path', 'file', 'audio' or "
        "'audio_filepath'."
    )


def _choose_header(path: Path, headers: list[_Header]) -> _Header:
    """A one-column header matches every delimiter, so the suffix breaks the tie."""
    default_delimiter = "," if ".csv" in map(str.lower, path.suffixes) else "\t"
    return max(headers, key=lambda h: (len(h.names), h.delimiter == default_delimiter))


def _validate_header(path: Path, header: _Header) -> _Header:
    name, count = Counter(header.names).most_common(1)[0]
    if count > 1:
        raise SpeakrateError(
            f"{path}:{header.line_number}: {count} columns are named '{name}'. Rename them."
        )
    return header


def _read_rows(path: Path, header: _Header, is_unquoted: bool) -> Iterator[tuple[int, list[str]]]:
    with _open_text(path) as file:
        reader = csv.reader(
            islice(file, header.line_number, None),
            delimiter=header.delimiter,
            quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
            strict=True,
        )
        for cells in reader:
            if any(map(str.strip, cells)):
                yield header.line_number + reader.line_num, cells


def _has_valid_quoting(path: Path, header: _Header) -> bool:
    """pandas quotes TSV cells. Common Voice does not, and its sentences have unpaired quotes."""
    try:
        rows = _read_rows(path, header, is_unquoted=False)
        # A cell with both a tab and a newline has swallowed the following row.
        return not any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells)
    except csv.Error:
        return False
