"""Manifests as a stream of sources."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speakrate.audio.files import AUDIO_SUFFIXES, is_audio
from speakrate.errors import SpeakrateError
from speakrate.estimation.items import Item
from speakrate.filesystem import find_files
from speakrate.formats.manifests import get_manifest_format, read_records
from speakrate.formats.manifests.records import Record

_SHARD_FORMATS = ("parquet", "tar")
_MAX_STEM_LENGTH = 80


@dataclass(frozen=True)
class Dataset:
    """Manifests that have been validated, and can be read any number of times."""

    paths: Sequence[Path]
    item_count: int
    field_names: Sequence[str]
    """Every item's field names, in the order of their first appearance."""

    def read_items(self, *, load_audio: bool = True) -> Iterator[Item]:
        for path in self.paths:
            yield from map(make_item, read_records(path, AUDIO_SUFFIXES, load_audio=load_audio))

    def read_field_types(self) -> dict[str, Any]:
        """The Arrow types on which Parquet manifests agree. Empty if another format is present."""
        if any(get_manifest_format(path) != "parquet" for path in self.paths):
            return {}
        from speakrate.formats.manifests.parquet import read_field_types

        types: dict[str, Any] = {}
        for path in self.paths:
            for name, data_type in read_field_types(path).items():
                types[name] = data_type if types.get(name, data_type) == data_type else None
        return {name: data_type for name, data_type in types.items() if data_type is not None}


def scan_dataset(paths: Iterable[Path]) -> Dataset:
    """Read the manifests without their audio. A directory stands for its Parquet and tar shards."""
    files = [file for path in paths for file in _list_manifests(path)]
    field_names: dict[str, Any] = {}
    item_count = 0
    for file in files:
        first_invalid = None
        has_audio_field = False
        for record in read_records(file, AUDIO_SUFFIXES, load_audio=False):
            item_count += 1
            field_names.update(record.fields)
            first_invalid = first_invalid or (record if record.error else None)
            has_audio_field = has_audio_field or not record.is_malformed
        if first_invalid and not has_audio_field:
            name = first_invalid.name
            location = name if name.startswith(str(file)) else f"{file}: {name}"
            raise SpeakrateError(f"{location}: {first_invalid.error}")
    if not item_count:
        raise SpeakrateError(f"{files[0]}: the manifest has no items. Check the path.")
    return Dataset(files, item_count, list(field_names))


def _list_manifests(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shards = [file for file in find_files(path) if get_manifest_format(file) in _SHARD_FORMATS]
    if not shards:
        raise SpeakrateError(f"{path}: no .parquet or .tar files in it. Give the manifest's path.")
    return shards


def is_dataset(path: Path) -> bool:
    """Whether it is a manifest, or a directory that has shards and no recordings."""
    if not path.is_dir():
        return get_manifest_format(path) is not None
    if (path / "wav.scp").exists():
        return False
    has_shards = False
    for file in find_files(path, lambda *_: None):
        if is_audio(file):
            return False
        has_shards = has_shards or get_manifest_format(file) in _SHARD_FORMATS
    return has_shards


def make_item(record: Record) -> Item:
    clip = record.clip
    first_source = clip.sources[0] if clip.sources else None
    return Item(
        record.name,
        first_source.find_path() if first_source else "",
        _make_file_name(record),
        is_command=bool(first_source and first_source.is_command),
        speaker=record.speaker,
        error=record.error,
        clip=clip,
        fields=record.fields,
    )


def _make_file_name(record: Record) -> str:
    """The name of the item's TextGrid, which must not lead out of the output directory."""
    base_name = re.split(r"[/\\]", record.name)[-1]
    stem, suffix = os.path.splitext(base_name)  # noqa: PTH122
    if record.name == str(record.fields.get("id")):  # A dot in an id starts no suffix.
        stem = base_name
        suffix = ""
    elif record.clip.offset is not None:
        stem += f"_{round(1000 * record.clip.offset)}ms"
    stem = re.sub(r'[\x00-\x1f<>:"|?*]|^\.', "_", stem)[-_MAX_STEM_LENGTH:]
    return stem + (suffix if suffix[1:].isalnum() else ".wav")
