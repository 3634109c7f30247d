"""The split of many recordings into shards that can be estimated separately."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from speakrate.audio.files import AUDIO_SUFFIXES
from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source
from speakrate.estimation.items import Item
from speakrate.estimation.manifests import make_item
from speakrate.fingerprints import compute_digest, get_stat_signature
from speakrate.formats.manifests import read_records
from speakrate.formats.manifests.records import Record

_MIN_FILE_BYTES = 50_000  # Opening a file costs as much as analysing about this many bytes.
_DIGEST_LENGTH = 12


class ManifestShard(NamedTuple):
    """`item_count` items of one manifest, from the one whose index is `start`."""

    manifest: Path
    start: int
    item_count: int

    def read_items(self) -> Iterator[Item]:
        return map(make_item, self._read_records(load_audio=True))

    def compute_digest(self) -> str:
        return _compute_record_digest(self, list(self._read_records(load_audio=False)))

    def _read_records(self, load_audio: bool) -> Iterator[Record]:
        records = read_records(
            self.manifest, AUDIO_SUFFIXES, load_audio=load_audio, start=self.start
        )
        return islice(records, self.item_count)


def split_sources(sources: Sequence[Source], mean_bytes: float) -> Iterator[list[Source]]:
    """Consecutive shards of `mean_bytes` of audio files on average.

    A recording's own name and size decide whether it ends a shard, so that adding or removing
    recordings leaves the other shards unchanged.
    """
    shard = []
    for source in sources:
        shard.append(source)
        if _ends_shard(source.relative, _sum_file_sizes(source), mean_bytes):
            yield shard
            shard = []
    if shard:
        yield shard


def split_manifest(manifest: Path, mean_bytes: float) -> Iterator[tuple[ManifestShard, str]]:
    """As `split_sources`, with each shard's digest, and only one shard in memory."""
    start = 0
    records = read_records(manifest, AUDIO_SUFFIXES, load_audio=False)
    for group in _group_records(records, mean_bytes):
        shard = ManifestShard(manifest, start, len(group))
        yield shard, _compute_record_digest(shard, group)
        start += len(group)


def _group_records(records: Iterable[Record], mean_bytes: float) -> Iterator[list[Record]]:
    group = []
    for record in records:
        group.append(record)
        item = make_item(record)
        byte_count = record.embedded_byte_count or item.byte_count or _sum_file_sizes(item)
        # Items may share a name, so the fields decide too.
        if _ends_shard(repr((record.name, record.fields)), byte_count, mean_bytes):
            yield group
            group = []
    if group:
        yield group


def _compute_record_digest(shard: ManifestShard, records: Sequence[Record]) -> str:
    parts: list[object] = [(repr(record), make_item(record).stat_signatures) for record in records]
    if any(record.embedded_byte_count for record in records):
        parts += [get_stat_signature(shard.manifest), shard.start]
    return compute_digest(parts)


def _sum_file_sizes(source: Source) -> int:
    return sum(os.path.getsize(file) for file in source.files if os.path.isfile(file))  # noqa: PTH113, PTH202


def _ends_shard(name: str, byte_count: int, mean_bytes: float) -> bool:
    uniform_value = int(compute_digest(name, _DIGEST_LENGTH), 16) / 16**_DIGEST_LENGTH
    return uniform_value < max(byte_count, _MIN_FILE_BYTES) / mean_bytes


def select_shard(sources: Sequence[Source], first_name: str, count: int) -> Sequence[Source]:
    """`count` sources, from the one whose name is `first_name`."""
    for index, source in enumerate(sources):
        if source.name == first_name:
            return sources[index : index + count]
    raise SpeakrateError(f"the corpus has no recording '{first_name}'. Run the recipe again.")


def compute_shard_digest(shard: Sequence[Source]) -> str:
    """Changes when a recording is added, removed, touched or given other intervals."""
    return compute_digest([(repr(source), source.stat_signatures) for source in shard])
