"""Tables for a file, a pipe or a terminal, and the summary of failures."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from speakrate.errors import MAX_FAILURES_SHOWN
from speakrate.formats.table_writer import Row, RowWriter, TableWriter, open_table_file

_TERMINAL_HEADERS = {
    "file": "file",
    "utterance": "utterance",
    "channel": "ch",
    "speaker": "speaker",
    "label": "label",
    "start": "start",
    "end": "end",
    "duration": "duration",
    "syllables": "syllables",
    "speech_rate": "speech rate",
    "trimmed_rate": "trimmed rate",
    "articulation_rate": "artic. rate",
    "pauses": "pauses",
    "word_rate": "words/min",
    "phone_rate": "phones/s",
    "duration_percentile": "percentile",
    "source": "source",
    "marks": "marks",
    "status": "status",
}
_TEXT_COLUMNS = ("file", "utterance", "source", "speaker", "label", "marks", "status")
_MAX_LABEL_WIDTH = 40


class TerminalTable:
    """The main columns, printed with alignment after the last row."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._cells: dict[str, list[str]] = {c: [] for c in columns if c in _TERMINAL_HEADERS}

    def write(self, row: Row) -> None:
        for column, cells in self._cells.items():
            cells.append(_format_cell(column, row.get(column)))

    def print(self) -> None:
        from tabulate import tabulate

        columns = [column for column, cells in self._cells.items() if any(cells)]
        if not columns:
            return
        rows = zip(*(self._cells[column] for column in columns), strict=True)
        # As a row, the header gets none of the padding that would widen the table.
        header = [_TERMINAL_HEADERS[column] for column in columns]
        alignments = ["left" if column in _TEXT_COLUMNS else "right" for column in columns]
        print(tabulate([header, *rows], (), "plain", colalign=alignments, disable_numparse=True))


def _format_cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    text = f"{value:.2f}" if isinstance(value, float) else replace_control_characters(str(value))
    if column == "status":  # The whole message follows the table.
        text = re.split(r"[:.(] ?", text)[0].strip()
    return text[:_MAX_LABEL_WIDTH] if column in ("label", "status") else text


def is_stdout(path: Path | None) -> bool:
    return path is None or str(path) == "-"


def is_terminal(path: Path | None) -> bool:
    return path is None and sys.stdout.isatty()


@contextmanager
def open_table(
    path: Path | None,
    columns: Sequence[str],
    *,
    verbatim: Collection[str] = (),
    types: Mapping[str, Any] | None = None,
) -> Iterator[RowWriter]:
    """The keywords are those of `open_table_file`."""
    if path is not None and not is_stdout(path):
        with open_table_file(path, columns, verbatim=verbatim, types=types) as writer:
            yield writer
    elif is_terminal(path):
        table = TerminalTable(columns)
        yield table
        table.print()
    else:
        yield TableWriter(sys.stdout, columns, verbatim=verbatim)


def report_failures(failures: Sequence[tuple[str, str]], failure_count: int | None = None) -> int:
    """Print the first files with their causes, and return the exit status.

    `failure_count` is the total, if `failures` holds only the first ones.
    """
    for file, cause in failures[:MAX_FAILURES_SHOWN]:
        print(replace_control_characters(f"Error: {file}: {cause}"), file=sys.stderr)
    omitted_count = (failure_count or len(failures)) - MAX_FAILURES_SHOWN
    if omitted_count > 0:
        print(f"Error: {omitted_count} more; see the `status` column.", file=sys.stderr)
    return int(bool(failures))


def replace_control_characters(text: str) -> str:
    """A file name must not be able to send escape sequences to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
