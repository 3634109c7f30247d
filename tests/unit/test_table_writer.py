"""Tables read back as they were written."""

import csv
import io
import json
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakrate.formats import parquet_writer
from speakrate.formats.table_writer import TableWriter, open_table_file


@given(st.lists(st.text('ab ,\t\r\n"'), min_size=2, max_size=2), st.sampled_from(["csv", "tsv"]))
def test_any_text_reads_back(cells, style):
    file = io.StringIO(newline="")
    TableWriter(file, ["a", "b"], style, guard=False).write(dict(zip("ab", cells, strict=True)))
    file.seek(0)
    assert list(csv.reader(file, delimiter="," if style == "csv" else "\t")) == [["a", "b"], cells]


def test_formulas_are_escaped_in_headers_and_verbatim_columns():
    file = io.StringIO()
    columns = ["=a", "b", "c", "d"]
    writer = TableWriter(file, columns, "csv", verbatim=columns[:3])
    writer.write({"=a": "-1+2", "b": "-1.5", "c": 0.123456789, "d": 0.123456789})
    assert file.getvalue() == "'=a,b,c,d\n'-1+2,-1.5,0.123456789,0.123457\n"


def test_json_lines_are_strict_json():
    file = io.StringIO()
    writer = TableWriter(file, ["a", "b", "c", "d"], "jsonl", verbatim=["a", "b", "c"])
    writer.write({"a": [math.nan], "b": b"\xff"})
    assert json.loads(file.getvalue()) == {"a": [None], "b": "/w==", "d": None}


@pytest.mark.parametrize(
    ("values", "data_type", "expected"),
    [
        ([None, 1, 2.5], pa.float64(), [None, 1.0, 2.5]),
        ([[], None, ["a"]], pa.list_(pa.string()), [[], None, ["a"]]),
        ([1, "a", [True]], pa.string(), ["1", "a", "[true]"]),
        ([2**60 + 1, 0.5], pa.string(), [str(2**60 + 1), "0.5"]),
        ([{}], pa.string(), ["{}"]),
        (["\udcff"], pa.string(), ["\\udcff"]),
    ],
)
def test_parquet_types_cover_every_row_group(tmp_path, monkeypatch, values, data_type, expected):
    monkeypatch.setattr(parquet_writer, "_ROWS_PER_GROUP", 1)
    path = tmp_path / "table.parquet"
    with open_table_file(path, ["a", "b"], verbatim=["a"], types={"b": int}) as writer:
        for value in values:
            writer.write({"a": value})
    table = pq.read_table(path)
    assert table.schema.types == [data_type, pa.int64()]
    assert table["a"].to_pylist() == expected
