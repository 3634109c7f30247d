"""Parquet manifests: embedded audio as Hugging Face stores it, or a column of paths."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from speakrate.errors import SpeakrateError
from speakrate.formats.manifests.records import (
    AudioSource,
    Clip,
    Record,
    describe_missing_path,
    find_roles,
    get_search_directories,
    get_speaker,
    make_audio_source,
    make_path_record,
)

_AUDIO_MEMBERS = ("bytes", "array")
_BINARY_AUDIO_COLUMNS = ("audio", "audio_bytes", "bytes", "wav", "flac", "mp3", "opus")
_READ_BUFFER_BYTES = 1 << 20
_BYTES_PER_BATCH = 1 << 22
_MAX_ROWS_PER_BATCH = 256


@contextmanager
def _open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # A file object, because pyarrow opens a string that looks like a URL.
        with path.open("rb") as file:
            # With a buffer, pyarrow reads page by page instead of a whole row group.
            yield pq.ParquetFile(file, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise SpeakrateError(
            f"{path}: cannot be read as Parquet ({error}). Copy it again."
        ) from None


def read_field_types(path: Path) -> dict[str, pa.DataType]:
    """The Arrow type of each field that `read_parquet` gives."""
    with _open_parquet(path) as file:
        schema = file.schema_arrow
    audio_column = _find_audio_column(path, schema)
    types = {}
    for field in schema:
        if field.name != audio_column:
            types[field.name] = field.type
        elif members := _get_metadata_members(field.type):
            types[field.name] = pa.struct(members)
    return types


def read_parquet(path: Path, load_audio: bool, start: int) -> Iterator[Record]:
    directories = get_search_directories(path)
    with _open_parquet(path) as file:
        schema = file.schema_arrow
        audio_column = _find_audio_column(path, schema)
        if audio_column is None and "path" not in find_roles(tuple(schema.names)):
            raise SpeakrateError(f"{path}: {describe_missing_path(schema.names)}")
        members = _get_metadata_members(schema.field(audio_column).type) if audio_column else []
        member_names = [member.name for member in members]
        columns = None
        if audio_column and not load_audio:
            columns = []
            for name in schema.names:
                columns += [f"{name}.{m}" for m in member_names] if name == audio_column else [name]
        mean_byte_count = path.stat().st_size // max(file.metadata.num_rows, 1)
        for row_number, fields in enumerate(_read_rows(file, columns, start), start=start + 1):
            location = f"{path}:{row_number}"
            if audio_column is None:
                yield make_path_record(fields, location, directories)
                continue
            audio = fields.get(audio_column)
            if not member_names:
                fields.pop(audio_column, None)
            elif audio:
                fields[audio_column] = {name: audio[name] for name in member_names}
            record = _make_embedded_record(fields, audio, location, directories, load_audio)
            yield replace(record, embedded_byte_count=mean_byte_count)


def _read_rows(
    file: pq.ParquetFile, columns: list[str] | None, skip_count: int
) -> Iterator[dict[str, Any]]:
    for group_index in range(file.num_row_groups):
        group = file.metadata.row_group(group_index)
        if skip_count >= group.num_rows:
            skip_count -= group.num_rows
            continue
        if columns == []:
            yield from ({} for _ in range(skip_count, group.num_rows))
            skip_count = 0
            continue
        batch_size = _MAX_ROWS_PER_BATCH
        if columns is None:
            batch_size = _BYTES_PER_BATCH * group.num_rows // max(group.total_byte_size, 1)
            batch_size = min(max(batch_size, 1), _MAX_ROWS_PER_BATCH)
        for batch in file.iter_batches(batch_size, [group_index], columns, use_threads=False):
            # One row at a time: a batch of dictionary-encoded audio is larger than it is stored.
            for index in range(skip_count, batch.num_rows):
                yield batch.slice(index, 1).to_pylist()[0]
            skip_count = max(skip_count - batch.num_rows, 0)


def _find_audio_column(path: Path, schema: pa.Schema) -> str | None:
    names = [field.name for field in schema if _is_embedded_audio(field)]
    if len(names) > 1 and "audio" not in names:
        raise SpeakrateError(
            f"{path}: the columns {', '.join(names)} could each hold the audio. Name one 'audio'."
        )
    return "audio" if "audio" in names else next(iter(names), None)


def _is_embedded_audio(field: pa.Field) -> bool:
    if pa.types.is_struct(field.type):
        return any(member.name in _AUDIO_MEMBERS for member in field.type)
    is_binary = field.type in (pa.binary(), pa.large_binary())
    return is_binary and field.name.lower() in _BINARY_AUDIO_COLUMNS


def _get_metadata_members(data_type: pa.DataType) -> list[pa.Field]:
    if not pa.types.is_struct(data_type):
        return []
    return [member for member in data_type if member.name not in _AUDIO_MEMBERS]


def _make_embedded_record(
    fields: dict[str, Any], audio: Any, location: str, directories: Sequence[str], load_audio: bool
) -> Record:
    """Embedded audio is already cut, so the row's times are not applied to it."""
    if not isinstance(audio, dict):
        audio = {"bytes": audio}
    name = str(audio.get("path") or location)
    if not load_audio:
        source = AudioSource(name, directories=tuple(directories))
    elif audio.get("bytes") is not None:
        source = AudioSource(data=audio["bytes"])
    elif audio.get("array") is not None:
        source = AudioSource(data=audio["array"], sample_rate=audio.get("sampling_rate", 0))
    else:
        try:
            source = make_audio_source(audio.get("path"), directories)
        except SpeakrateError as error:
            return Record(fields, name, error=str(error))
    return Record(fields, name, Clip((source,)), get_speaker(fields))
