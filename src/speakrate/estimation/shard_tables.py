"""A shard's `rates.tsv` and `nuclei.tsv`, with the rows that `speakrate estimate` gives."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from speakrate.errors import MAX_FAILURES_SHOWN
from speakrate.estimation.batch import run_batch
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.results import NUCLEUS_COLUMNS, get_columns, make_nucleus_rows
from speakrate.estimation.tables import ITEM_COLUMN, TableLayout, add_item_number
from speakrate.formats.json_files import Counts
from speakrate.formats.table_writer import open_table_file
from speakrate.progress import log_progress


def write_shard_tables(
    sources: Iterable[Source],
    source_count: int,
    options: Options,
    output_directory: Path,
    *,
    with_intervals: bool = False,
    with_nuclei: bool,
    jobs: int,
    field_names: Sequence[str] = (),
    first_item_number: int | None = None,
) -> Counts:
    """All shards of a corpus must agree on `with_intervals` and `field_names`, which add columns.

    `first_item_number` is for a manifest's items.
    """
    columns = get_columns(intervals=with_intervals, windows=bool(options.window))
    layout = TableLayout(columns, field_names)
    nucleus_columns = [*NUCLEUS_COLUMNS, ITEM_COLUMN] if first_item_number else NUCLEUS_COLUMNS
    failures = []
    with (
        open_table_file(
            output_directory / "rates.tsv", layout.columns, verbatim=field_names
        ) as rate_table,
        open_table_file(output_directory / "nuclei.tsv", nucleus_columns) as nucleus_table,
    ):
        outcomes = log_progress(run_batch(sources, options, jobs), source_count, "recordings")
        for number, outcome in enumerate(outcomes, start=first_item_number or 1):
            failures += outcome.failures
            for row in layout.make_rows(outcome):
                rate_table.write(row)
            if with_nuclei:
                for row in add_item_number(make_nucleus_rows(outcome.rows), number):
                    nucleus_table.write(row)
    return {
        "recordings": source_count,
        "failed": len(failures),
        "first_failures": failures[:MAX_FAILURES_SHOWN],
    }
