"""Click options that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT = click.option(
    "-o", "--output", type=FILE, help="Write to a .tsv, .csv, .jsonl or .parquet file."
)
JOBS = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), help="Cores to use.  [default: all]"
)
