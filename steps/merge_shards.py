"""Concatenate the shards' tables, and summarize their failures."""

from speakrate.reports.corpus_rates import merge_shard_tables
from steps.runner import Counts, Input, Job, run_step


def merge_shards(job: Job, *, shards: list[Input], nuclei: bool = False) -> Counts:
    return merge_shard_tables(shards, job.output, with_nuclei=nuclei)


if __name__ == "__main__":
    run_step(merge_shards)
