"""The rows of the tables of rates, nuclei and pauses, for the command and for the recipe."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from speakrate.estimation.batch import Outcome
from speakrate.estimation.items import Item
from speakrate.estimation.results import COUNT_COLUMNS, MEASURES
from speakrate.formats.manifests.records import NEMO_PATH_FIELD
from speakrate.formats.table_writer import Row

ITEM_COLUMN = "item"
"""In the tables of nuclei and pauses: the item's position in the manifests, counted from 1."""

_COLUMN_PREFIX = "speakrate_"
_FLOAT_COLUMNS = ("start", "end", "time", *MEASURES)
_INTEGER_COLUMNS = (ITEM_COLUMN, "filled_pause", *COUNT_COLUMNS)


class TableLayout:
    """A dataset's fields, if any, then our columns, prefixed wherever a field has their name."""

    def __init__(self, result_columns: Sequence[str], field_names: Sequence[str] = ()) -> None:
        reserved_names = {name.casefold() for name in field_names}
        if NEMO_PATH_FIELD in reserved_names:
            reserved_names.add("offset")  # NeMo would read our `offset` as the item's start.
        self._output_names = {}
        for column in result_columns:
            name = column
            while name in reserved_names:
                name = _COLUMN_PREFIX + name
            self._output_names[column] = name
        self.field_names = field_names
        self.columns = [*field_names, *self._output_names.values()]
        self.types = {name: _get_type(column) for column, name in self._output_names.items()}

    def make_rows(self, outcome: Outcome) -> Iterator[Row]:
        source = outcome.source
        fields = source.fields if isinstance(source, Item) and self.field_names else {}
        for row in outcome.rows:
            results = {name: getattr(row, column) for column, name in self._output_names.items()}
            yield {**fields, **results}


def _get_type(column: str) -> type:
    if column in _INTEGER_COLUMNS:
        return int
    return float if column in _FLOAT_COLUMNS else str


def add_item_number(rows: Iterable[dict[str, Any]], item_number: int) -> Iterator[Row]:
    return (row | {ITEM_COLUMN: item_number} for row in rows)
