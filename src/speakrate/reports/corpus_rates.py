"""The merged tables of a corpus's shards, and their summary."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from speakrate.errors import MAX_FAILURES_SHOWN
from speakrate.formats.json_files import Counts, read_manifest
from speakrate.reports.document import Section, save_document


def merge_shard_tables(
    shard_directories: Sequence[Path], output_directory: Path, *, with_nuclei: bool
) -> Counts:
    table_names = ["rates.tsv", "nuclei.tsv"] if with_nuclei else ["rates.tsv"]
    for name in table_names:
        _concatenate_tables([shard / name for shard in shard_directories], output_directory / name)
    shard_counts = [read_manifest(directory)["counts"] for directory in shard_directories]
    recording_count = sum(counts["recordings"] for counts in shard_counts)
    failure_count = sum(counts["failed"] for counts in shard_counts)
    notes = [
        f"Recordings: {recording_count}. Shards: {len(shard_directories)}. "
        f"Rows that failed: {failure_count}.",
        f"See {' and '.join(table_names)} in results/estimate_corpus.",
    ]
    failures = [
        {"file": file, "status": status}
        for counts in shard_counts
        for file, status in counts["first_failures"]
    ]
    section = Section("", notes, failures[:MAX_FAILURES_SHOWN])
    save_document(output_directory, "estimate_corpus", [section])
    return {"recordings": recording_count, "failed": failure_count}


def _concatenate_tables(paths: Sequence[Path], output_path: Path) -> None:
    with output_path.open("wb") as output_file:
        for index, path in enumerate(paths):
            with path.open("rb") as file:
                if index:
                    file.readline()  # The header.
                shutil.copyfileobj(file, output_file)
