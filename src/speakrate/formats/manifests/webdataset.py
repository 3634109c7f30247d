"""WebDataset shards: tar files in which consecutive members with one key form a sample."""

import gzip
import json
import tarfile
import zlib
from collections.abc import Container, Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from speakrate.errors import SpeakrateError
from speakrate.formats.manifests.records import AudioSource, Clip, Record, get_speaker

_MAX_FIELD_BYTES = 1 << 24
_BINARY_SUFFIXES = (".npy", ".npz", ".pth", ".pt", ".pyd", ".pickle", ".jpg", ".jpeg", ".png")
_INTEGER_EXTENSIONS = ("cls", "cls2", "class", "count", "index", "inx", "id")


class _Member(NamedTuple):
    name: str
    key: str
    extension: str
    is_audio: bool
    byte_count: int
    data: bytes | None


def read_tar_shard(
    path: Path, audio_suffixes: Container[str], load_audio: bool, start: int
) -> Iterator[Record]:
    """Nothing is extracted to disk, and pickles are not loaded."""
    try:
        members = _read_members(path, audio_suffixes, load_audio, start)
        samples = groupby(members, lambda member: member.key)
        records = chain.from_iterable(_make_sample_records(path, *sample) for sample in samples)
        yield from islice(records, start, None)
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise SpeakrateError(
            f"{path}: truncated or not a tar file ({cause}). Copy it again."
        ) from None


def _read_members(
    path: Path, audio_suffixes: Container[str], load_audio: bool, start: int
) -> Iterator[_Member]:
    """The audio of the records before index `start` is not loaded."""
    record_index = -1
    previous_key = None
    sample_has_audio = False
    with tarfile.open(path) as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It caches every header.
            name = PurePosixPath(info.name)
            stem, _, extension = name.name.partition(".")
            if not info.isfile() or not stem or not extension:
                continue
            suffix = name.suffix.lower()
            is_audio = suffix in audio_suffixes
            is_field = info.size <= _MAX_FIELD_BYTES and suffix not in _BINARY_SUFFIXES
            key = info.name.removesuffix(f".{extension}")
            if key != previous_key:
                record_index += 1
                sample_has_audio = False
            elif is_audio and sample_has_audio:
                record_index += 1
            previous_key = key
            sample_has_audio = sample_has_audio or is_audio
            is_needed = load_audio and record_index >= start if is_audio else is_field
            file = archive.extractfile(info) if is_needed else None
            yield _Member(
                info.name, key, extension, is_audio, info.size, file.read() if file else None
            )
        # tarfile takes a missing or damaged header for the end of the archive.
        assert archive.fileobj is not None
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end-of-archive marker")


def _make_sample_records(path: Path, key: str, members: Iterable[_Member]) -> Iterator[Record]:
    """A record for each audio file of the sample, or one with an error if it has none."""
    fields: dict[str, Any] = {"__key__": key, "__url__": str(path)}
    audio_members = []
    json_objects = []
    for member in members:
        if member.is_audio:
            audio_members.append(member)
        elif (value := _decode_field(member)) is not None:
            if member.extension.lower() == "json" and isinstance(value, dict):
                json_objects.append(value)
            else:
                fields[member.extension] = value
    for json_object in json_objects:
        for name, value in json_object.items():
            fields[f"json.{name}" if name in fields else name] = value
    if not audio_members:
        message = "the sample has no audio file. Add one to the shard."
        yield Record(fields, key, error=message, is_malformed=True)
    for member in audio_members:
        clip = Clip((AudioSource(data=member.data or b""),))
        yield Record(
            fields, member.name, clip, get_speaker(fields), embedded_byte_count=member.byte_count
        )


def _decode_field(member: _Member) -> Any:
    """Text, or the value of a JSON or class file. None for binary data."""
    if member.data is None:
        return None
    try:
        text = member.data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    extension = member.extension.lower().rpartition(".")[2]
    try:
        if extension == "json":
            return json.loads(text)
        return int(text) if extension in _INTEGER_EXTENSIONS else text
    except (ValueError, RecursionError):
        return text
