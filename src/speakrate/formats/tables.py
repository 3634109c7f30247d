"""Reading tables with a header, as people save them."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.formats.text import read_text

_WHISPER_HEADER = "start\tend\ttext\n"  # Whisper does not quote cells that contain quotes.


class Table(NamedTuple):
    header: list[str]
    """In lower case."""
    delimiter: str
    rows: list[dict[str, str]]


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """A table with tabs, commas or semicolons, any letter case, and title and empty rows."""
    table = find_table(path, lambda header: required if set(required) <= set(header) else None)
    if table is None:
        raise SpeakrateError(f"{path}: no header row. Add one that names {', '.join(required)}.")
    return table.rows


def find_table(
    path: Path, find_required: Callable[[list[str]], Sequence[str] | None]
) -> Table | None:
    """The table below the first row for which `find_required` gives the required columns."""
    lines = io.StringIO(read_text(path))
    try:
        for line in lines:
            for delimiter in "\t,;":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = [cell.strip().lower() for cell in cells]
                if (required := find_required(header)) is not None:
                    quotechar = None if line == _WHISPER_HEADER else '"'
                    reader = csv.reader(
                        lines,
                        delimiter=delimiter,
                        quotechar=quotechar,
                        skipinitialspace=True,
                        strict=True,
                    )
                    rows = _read_body(path, reader, header, delimiter, required)
                    return Table(header, delimiter, rows)
    except csv.Error as error:
        raise SpeakrateError(f"{path}: {error}. Check the quotation marks.") from None
    return None


def _read_body(
    path: Path,
    reader: Iterable[list[str]],
    header: list[str],
    delimiter: str,
    required: Sequence[str],
) -> list[dict[str, str]]:
    min_cell_count = 1 + max(map(header.index, required))
    rows = []
    for raw_cells in reader:
        cells = [cell.strip() for cell in raw_cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[len(header) :]) or len(cells) < min_cell_count:
            raise SpeakrateError(
                f"{path}: the row '{delimiter.join(cells)[:60]}' has {len(cells)} cells and "
                f"the header {len(header)}. Quote cells that hold the separator."
            )
        rows.append(dict.fromkeys(header, "") | dict(zip(header, cells, strict=False)))
    return rows
