"""Sources that are not simply a file: audio in memory, and the items of a dataset."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source
from speakrate.fingerprints import get_stat_signature
from speakrate.formats.manifests.records import AudioSource, Clip

_BYTES_PER_SECOND = 32_000  # Of 16 kHz PCM, to compare a span's cost with a file's.


@dataclass(frozen=True, slots=True)
class Item(Source):
    clip: Clip = field(default_factory=Clip)
    fields: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    is_single_row: bool = True
    """Whether several speakers' channels are merged into one row."""

    @property
    def duration(self) -> float | None:
        return self.clip.duration

    @property
    def files(self) -> list[str]:
        return [
            file
            for audio in self.clip.sources
            if audio.data is None
            for file in Source("", audio.find_path(), "", audio.is_command).files
        ]

    @property
    def stat_signatures(self) -> list[str]:
        checksums = [
            _compute_checksum(source.data)
            for source in self.clip.sources
            if source.data is not None
        ]
        return [*map(get_stat_signature, self.files), *checksums]

    @property
    def byte_count(self) -> int | None:
        """An estimate of the audio's size, if that needs no system call."""
        if self.error:
            return 0
        data = self.clip.sources[0].data
        if isinstance(data, bytes):
            return len(data)
        if isinstance(data, np.ndarray):
            return data.nbytes
        return int(self.clip.duration * _BYTES_PER_SECOND) if self.clip.duration else None


def _compute_checksum(data: Any) -> str:
    encoded = data if isinstance(data, bytes) else repr(data).encode()
    return f"{len(encoded)} {zlib.crc32(encoded)}"


def make_memory_item(
    name: str, data: Any, sample_rate: Any = None, *, is_single_row: bool = True
) -> Item:
    """`data` is bytes or a binary file; or, with a `sample_rate`, an array."""
    clip = Clip((AudioSource(data=data, sample_rate=sample_rate),))
    return Item(name, "", os.path.basename(name), clip=clip, is_single_row=is_single_row)  # noqa: PTH119


def convert_to_source(value: Any, index: int, *, copy_arrays: bool) -> Source:
    """The source for one item of `estimate_batch`. An invalid item gives one with an error.

    `copy_arrays` is for reading ahead, since a generator may reuse its buffer.
    """
    name = f"items[{index}]"
    try:
        return _convert_value(value, name, copy_arrays)
    except SpeakrateError as error:
        return Item(name, "", name, error=str(error))
    except Exception as error:  # Such as a closed file, or a lazy decoder's failure.
        return Item(name, "", name, error=f"failed: {type(error).__name__}: {error}")


def _convert_value(value: Any, name: str, copy_arrays: bool) -> Item:
    if isinstance(value, str | os.PathLike):
        path = os.fsdecode(value)
        directory = os.path.dirname(path) or "."  # noqa: PTH120
        return Item(path, path, name, speaker=directory, clip=Clip((AudioSource(path),)))
    if isinstance(value, bytes | bytearray | memoryview):
        return make_memory_item(name, bytes(value))
    if hasattr(value, "read"):
        file_name = getattr(value, "name", None)
        data = bytes(rewind_if_exhausted(value).read())
        return make_memory_item(file_name if isinstance(file_name, str) else name, data)
    if isinstance(value, tuple | list) and len(value) == 2 and value[1] is not None:
        return make_memory_item(name, convert_to_array(value[0], copy=copy_arrays), value[1])
    if isinstance(value, Mapping):
        return _convert_mapping(value, name, copy_arrays)
    if hasattr(value, "get_all_samples"):  # The AudioDecoder that `datasets` 4 gives.
        decoded = value.get_all_samples()
        return make_memory_item(name, convert_to_array(decoded.data), decoded.sample_rate)
    if hasattr(value, "__array__"):
        raise SpeakrateError("an array needs its sample rate. Give (array, sample_rate).")
    raise SpeakrateError(
        f"a value of type {type(value).__name__} is not audio. Give a path, bytes, a binary file, "
        "(array, sample_rate) or a Hugging Face audio dict."
    )


def _convert_mapping(value: Mapping[str, Any], name: str, copy_arrays: bool) -> Item:
    path = value.get("path")
    if value.get("audio") is not None:  # A whole row of a dataset.
        return _convert_value(value["audio"], name, copy_arrays)
    if value.get("array") is not None:
        if value.get("sampling_rate") is None:
            raise SpeakrateError("the dict has 'array' but no 'sampling_rate'. Add it.")
        samples = convert_to_array(value["array"], copy=copy_arrays)
        return make_memory_item(str(path or name), samples, value["sampling_rate"])
    if value.get("bytes") is not None:
        return make_memory_item(str(path or name), bytes(memoryview(value["bytes"])))
    if isinstance(path, str | os.PathLike):
        return _convert_value(path, name, copy_arrays)
    raise SpeakrateError("the dict has no 'array', 'bytes', 'path' or 'audio'. Add one.")


def rewind_if_exhausted(file: Any) -> Any:
    """A binary file is read from its position, or from its start if it was just written."""
    try:
        if isinstance(file.read(0), str):
            raise SpeakrateError("the file is open in text mode. Open it with 'rb'.")
        if hasattr(file, "seekable") and file.seekable() and (position := file.tell()):
            file.seek(position if file.read(1) else 0)
    except (OSError, ValueError) as error:
        raise SpeakrateError(f"the file cannot be read ({error}). Open it with 'rb'.") from None
    return file


def convert_to_array(samples: Any, *, copy: bool = False) -> np.ndarray:
    if hasattr(samples, "detach"):  # A PyTorch tensor.
        samples = samples.detach().cpu()
    try:
        array = np.asarray(samples)
    except (ValueError, TypeError) as error:
        raise SpeakrateError(f"the samples are not an array ({error}). Give one clip.") from None
    if array.dtype.kind not in "fiu":
        raise SpeakrateError(f"the samples must be real numbers, not {array.dtype}.")
    return array.copy() if copy else array
