"""Parquet output in constant memory, for rows whose types are known only after the last one."""

import pickle
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from speakrate.formats.table_writer import Row, encode_json, select_values

_ROWS_PER_GROUP = 2048
_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


class ParquetWriter:
    """Spools row groups to a temporary file, because Parquet needs the schema before any row."""

    def __init__(
        self,
        spool: IO[bytes],
        columns: Sequence[str],
        verbatim: Collection[str],
        types: Mapping[str, Any],
    ) -> None:
        self._spool = spool
        self._columns = columns
        self._verbatim = frozenset(verbatim)
        self._types = {
            column: _ARROW_TYPES.get(types[column], types[column])
            for column in columns
            if column in types
        }
        self._rows: list[Row] = []
        self._group_count = 0

    def write(self, row: Row) -> None:
        self._rows.append(select_values(row, self._columns, self._verbatim))
        if len(self._rows) >= _ROWS_PER_GROUP:
            self._spool_group()

    def save(self, path: Path) -> None:
        if self._rows:
            self._spool_group()
        types = self._infer_types() | self._types
        schema = pa.schema([(column, types.get(column, pa.string())) for column in self._columns])
        with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
            for group in self._read_groups():
                arrays = [_make_array(group[field.name], field.type) for field in schema]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

    def _spool_group(self) -> None:
        group = {column: [row.get(column) for row in self._rows] for column in self._columns}
        pickle.dump(group, self._spool)
        self._group_count += 1
        self._rows.clear()

    def _read_groups(self) -> Iterator[dict[str, list[Any]]]:
        self._spool.seek(0)
        for _ in range(self._group_count):
            yield pickle.load(self._spool)

    def _infer_types(self) -> dict[str, pa.DataType]:
        """The type of each untyped column. A column with no common type is omitted."""
        types = {column: pa.null() for column in self._columns if column not in self._types}
        # The second pass checks the early groups against types that later groups widened.
        for update_type in (_widen_type, _verify_type):
            for group in self._read_groups() if types else ():
                for column in list(types):
                    previous_type = types.pop(column)
                    with suppress(*_CONVERSION_ERRORS):
                        types[column] = update_type(previous_type, group[column])
        return {column: found for column, found in types.items() if _is_storable(found)}


def _widen_type(data_type: pa.DataType, values: list[Any]) -> pa.DataType:
    schemas = [pa.schema([("value", found)]) for found in (data_type, pa.array(values).type)]
    return pa.unify_schemas(schemas, promote_options="permissive").field(0).type


def _verify_type(data_type: pa.DataType, values: list[Any]) -> pa.DataType:
    return pa.array(values, data_type).type


def _is_storable(data_type: pa.DataType) -> bool:
    """Parquet cannot store a struct without fields."""
    if pa.types.is_struct(data_type) and not data_type.num_fields:
        return False
    return all(_is_storable(data_type.field(index).type) for index in range(data_type.num_fields))


def _make_array(values: list[Any], data_type: pa.DataType) -> pa.Array:
    if data_type == pa.string():
        values = [None if value is None else _encode_text(value) for value in values]
    return pa.array(values, data_type)


def _encode_text(value: Any) -> bytes:
    text = value if isinstance(value, str) else encode_json(value)
    return text.encode(errors="backslashreplace")  # File names may contain surrogates.


@contextmanager
def open_parquet_writer(
    path: Path, columns: Sequence[str], verbatim: Collection[str], types: Mapping[str, Any]
) -> Iterator[ParquetWriter]:
    """`types` maps columns to Arrow types, or to `bool`, `int`, `float` or `str`.

    The other columns' types are inferred. One whose values have no common type holds JSON text.
    """
    # The system's temporary directory may be in memory.
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        writer = ParquetWriter(spool, columns, verbatim, types)
        yield writer
        writer.save(path)
