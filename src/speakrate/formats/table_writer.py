"""Writing tables row by row: TSV, CSV, JSON Lines and Parquet."""

import csv
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol, TextIO

from speakrate.errors import SpeakrateError
from speakrate.formats.text import write_atomically

Row = Mapping[str, Any]

_STYLE_BY_SUFFIX = {
    "": "tsv",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
_DECIMAL_PLACES = 6
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


class RowWriter(Protocol):
    def write(self, row: Row) -> None: ...


def get_table_style(path: Path) -> str:
    if path.suffix.lower() not in _STYLE_BY_SUFFIX:
        raise SpeakrateError(
            f"{path}: unknown table format '{path.suffix}'. End the name in .parquet, .tsv, .csv "
            "or .jsonl."
        )
    return _STYLE_BY_SUFFIX[path.suffix.lower()]


def select_values(row: Row, columns: Sequence[str], verbatim: Collection[str]) -> dict[str, Any]:
    """The values to write: floats are rounded, except in the `verbatim` columns."""
    values = {}
    for column in columns:
        value = row.get(column)
        if column in verbatim:
            if column not in row:
                continue
        elif isinstance(value, float):
            value = round(float(value), _DECIMAL_PLACES) if math.isfinite(value) else None
        values[column] = value
    return values


def encode_json(value: Any) -> str:
    """Strict JSON: NaN and infinity become null, and dates and decimals become strings."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_encode_scalar)
    except ValueError:
        text = json.dumps(value, default=_encode_scalar)
        return json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)


def _encode_scalar(value: Any) -> str:
    if isinstance(value, bytes):
        from base64 import b64encode

        return b64encode(value).decode()
    return str(value)


class TableWriter:
    """Writes rows to a text stream. An undefined value is an empty cell, or null in JSON.

    `guard` escapes strings that a spreadsheet would evaluate. The `verbatim` columns hold the
    user's own data: they are not rounded, and JSON Lines omits those that a row lacks.
    """

    def __init__(
        self,
        file: TextIO,
        columns: Sequence[str],
        style: str = "tsv",
        *,
        guard: bool = True,
        verbatim: Collection[str] = (),
    ) -> None:
        self._file = file
        self._columns = columns
        self._style = style
        self._guard = guard
        self._verbatim = frozenset(verbatim)
        # The csv module quotes a carriage return only if the line terminator contains one.
        lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
        delimiter = "," if style == "csv" else "\t"
        self._csv = csv.writer(lines, delimiter=delimiter, lineterminator="\r\n")
        if style != "jsonl":
            self._csv.writerow(self._format_cell(column, column) for column in columns)

    def write(self, row: Row) -> None:
        values = select_values(row, self._columns, self._verbatim)
        if self._style == "jsonl":
            self._file.write(encode_json(values) + "\n")
        else:
            self._csv.writerow([self._format_cell(values.get(c), c) for c in self._columns])

    def _format_cell(self, value: Any, column: str) -> Any:
        if isinstance(value, str):
            if not self._guard or not value.startswith(_FORMULA_PREFIXES):
                return value
            is_number = column in self._verbatim and _NEGATIVE_NUMBER.fullmatch(value)
            return value if is_number else f"'{value}"
        if isinstance(value, dict | list):
            return encode_json(value)
        if isinstance(value, bytes):
            return self._format_cell(_encode_scalar(value), column)
        return value


@contextmanager
def open_table_file(
    path: Path,
    columns: Sequence[str],
    *,
    guard: bool = True,
    verbatim: Collection[str] = (),
    types: Mapping[str, Any] | None = None,
) -> Iterator[RowWriter]:
    """Write atomically, in the format of the suffix. See `open_parquet_writer` for `types`."""
    style = get_table_style(path)
    with write_atomically(path) as temporary:
        if style == "parquet":
            from speakrate.formats.parquet_writer import open_parquet_writer

            with open_parquet_writer(temporary, columns, verbatim, types or {}) as writer:
                yield writer
        else:
            with temporary.open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file:
                yield TableWriter(file, columns, style, guard=guard, verbatim=verbatim)


def write_tsv(
    path: Path, columns: Sequence[str], rows: Iterable[Row], *, guard: bool = False
) -> None:
    """Write a whole table. Set `guard` if people, rather than later stages, will open it."""
    with open_table_file(path, columns, guard=guard) as writer:
        for row in rows:
            writer.write(row)
