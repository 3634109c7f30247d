"""Analysis of many recordings in parallel. A recording that fails gets a row with its status."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError, is_disk_full
from speakrate.estimation.analysis import Extra, Result, analyse_source
from speakrate.estimation.inputs import Source
from speakrate.estimation.items import Item
from speakrate.estimation.options import Options
from speakrate.estimation.results import OK, Estimate
from speakrate.estimation.rows import make_failed_row
from speakrate.parallel import (
    QUEUED_PER_WORKER,
    choose_job_count,
    limit_blas_threads,
    map_in_parallel,
)

_BYTES_PER_TASK = 1 << 22
_MAX_SOURCES_PER_TASK = 32
_LAZY_QUEUED_PER_WORKER = 2


@dataclass
class Outcome:
    source: Source
    rows: list[Estimate]
    extras: list[Any] = field(default_factory=list)

    @property
    def failures(self) -> list[tuple[str, str]]:
        """The recording's name and the cause, for each row that failed."""
        return [(self.source.name, row.status) for row in self.rows if row.status != OK]


class ResultCache(Protocol):
    def compute_key(self, source: Source) -> bytes: ...

    def load(self, key: bytes, source: Source) -> Result | None: ...

    def store(self, results: Iterable[tuple[bytes, Result]]) -> None: ...


@dataclass(slots=True)
class _Entry:
    source: Source
    cache_key: bytes = b""
    cached_result: Result | None = None


def run_batch(
    sources: Iterable[Source],
    options: Options,
    jobs: int | None,
    extras: Sequence[Extra] = (),
    *,
    cache: ResultCache | None = None,
    is_lazy: bool = False,
) -> Generator[Outcome, None, None]:
    """Each source's outcome, in order. `sources` is read a bounded distance ahead.

    `is_lazy` gives up a little speed to read less far ahead; with one job, not at all.
    """
    with limit_blas_threads():
        get_detector(options.model)  # An invalid model is one error, not one for each file.
    job_count = choose_job_count(jobs)
    pending_tasks: deque[list[_Entry]] = deque()

    def iterate_uncached_sources() -> Iterator[list[Source]]:
        entries = (_look_up_source(source, cache) for source in sources)
        max_length = 1 if is_lazy and job_count == 1 else _MAX_SOURCES_PER_TASK
        for task in _group_into_tasks(entries, job_count, max_length):
            pending_tasks.append(task)
            yield [entry.source for entry in task if entry.cached_result is None]

    def iterate_outcomes() -> Generator[Outcome, None, None]:
        task_results = map_in_parallel(
            partial(_analyse_task, options, extras),
            iterate_uncached_sources(),
            jobs=job_count,
            queued_per_worker=_LAZY_QUEUED_PER_WORKER if is_lazy else QUEUED_PER_WORKER,
        )
        with closing(task_results):
            for results in task_results:
                yield from _collect_outcomes(pending_tasks.popleft(), iter(results), cache)

    return iterate_outcomes()


def _collect_outcomes(
    task: list[_Entry], new_results: Iterator[Result], cache: ResultCache | None
) -> list[Outcome]:
    outcomes = [
        Outcome(entry.source, *(entry.cached_result or next(new_results))) for entry in task
    ]
    if cache:
        # A failure may be transient, so it is not cached.
        cache.store(
            (entry.cache_key, (outcome.rows, outcome.extras))
            for entry, outcome in zip(task, outcomes, strict=True)
            if entry.cached_result is None and not outcome.failures
        )
    return outcomes


def _look_up_source(source: Source, cache: ResultCache | None) -> _Entry:
    if cache is None:
        return _Entry(source)
    key = cache.compute_key(source)
    return _Entry(source, key, cache.load(key, source))


def _group_into_tasks(
    entries: Iterable[_Entry], job_count: int, max_length: int
) -> Iterator[list[_Entry]]:
    """Group short files to amortize sending a task to a worker, and refilling the CPU's caches.

    Tasks start small, so that the first results come early and a small batch uses every worker.
    """
    task: list[_Entry] = []
    byte_count = 0
    task_count = 0
    for entry in entries:
        task.append(entry)
        byte_count += _get_byte_count(entry.source)
        target_length = min(1 + task_count // job_count, max_length)
        if byte_count >= _BYTES_PER_TASK or len(task) >= target_length:
            yield task
            task = []
            byte_count = 0
            task_count += 1
    if task:
        yield task


def _get_byte_count(source: Source) -> int:
    if isinstance(source, Item) and (byte_count := source.byte_count) is not None:
        return byte_count
    try:
        return os.stat(source.audio).st_size  # noqa: PTH116
    except (OSError, ValueError):
        return _BYTES_PER_TASK


def _analyse_task(options: Options, extras: Sequence[Extra], sources: list[Source]) -> list[Result]:
    results = []
    for source in sources:
        try:
            results.append(analyse_source(source, options, extras))
        except SpeakrateError as error:
            results.append(([make_failed_row(source, str(error))], []))
        except Exception as error:  # No exception from one file may stop the batch.
            if is_disk_full(error):
                raise
            status = f"failed: {type(error).__name__}: {error}"
            results.append(([make_failed_row(source, status)], []))
    return results
