"""Estimate rates for --count of a corpus's recordings, starting at the one named --first.

For a manifest, --start is the first item's index, and --items '{"field_names": ["text"],
"first_item_number": 1}' gives the fields to keep and that item's number in nuclei.tsv.
--options '{"window": 5}' are those of `speakrate estimate`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from speakrate.estimation.inputs import Source, find_sources
from speakrate.estimation.options import Options
from speakrate.estimation.shard_tables import write_shard_tables
from speakrate.estimation.shards import ManifestShard, compute_shard_digest, select_shard
from steps.runner import Counts, Job, Model, check_digest, run_step


def estimate_shard(
    job: Job,
    *,
    corpus: Path,
    first: str | None = None,
    start: int = 0,
    count: int,
    digest: str | None = None,
    model: Model,
    options: dict | None = None,
    intervals: bool = False,
    nuclei: bool = False,
    items: dict | None = None,
) -> Counts:
    sources: Iterable[Source]
    compute_digest: Callable[[], str]
    if first is None:
        shard = ManifestShard(corpus, start, count)
        sources = shard.read_items()
        compute_digest = shard.compute_digest
    else:
        sources = select_shard(find_sources([corpus]), first, count)
        compute_digest = partial(compute_shard_digest, sources)
    check_digest(corpus, compute_digest(), digest)
    counts = write_shard_tables(
        sources,
        count,
        Options(model, **options or {}),
        job.output,
        with_intervals=intervals,
        with_nuclei=nuclei,
        jobs=job.threads,
        **items or {},
    )
    check_digest(corpus, compute_digest(), digest)
    return counts


if __name__ == "__main__":
    run_step(estimate_shard)
