"""Parallel processing of a corpus in shards, with progress messages."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from speakrate.formats.datadir import Utterance
from speakrate.formats.json_files import write_json
from speakrate.parallel import map_in_parallel
from speakrate.progress import log_progress
from speakrate.speakers.utterances import make_shards

Result = TypeVar("Result")
Shard = list[Utterance]


def map_shards(
    function: Callable[[Shard], Result], utterances: Iterable[Utterance], *, jobs: int
) -> Iterator[Result]:
    """The result of `function` for each shard, in order."""
    shards = list(make_shards(utterances))
    return _log_shard_progress(shards, map_in_parallel(function, shards, jobs=jobs))


def map_resumable_shards(
    function: Callable[[Shard], Any],
    utterances: Iterable[Utterance],
    *,
    work_directory: Path,
    jobs: int,
) -> list[Path]:
    """A JSON file of each shard's result. Files that an earlier attempt wrote are reused."""
    shards = list(make_shards(utterances))
    process_shard = partial(_write_shard_result, work_directory, function)
    paths = map_in_parallel(process_shard, enumerate(shards), jobs=jobs)
    return list(_log_shard_progress(shards, paths))


def _log_shard_progress(shards: list[Shard], results: Iterable[Result]) -> Iterator[Result]:
    pairs = zip(shards, results, strict=True)
    total = sum(map(len, shards))
    for _, result in log_progress(pairs, total, "utterances", lambda pair: len(pair[0])):
        yield result


def _write_shard_result(
    directory: Path, function: Callable[[Shard], Any], indexed_shard: tuple[int, Shard]
) -> Path:
    index, shard = indexed_shard
    path = directory / f"{index}.json"
    if not path.exists():
        write_json(path, function(shard))
    return path
