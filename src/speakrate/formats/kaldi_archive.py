"""Kaldi ark/scp archives. The only module that uses kaldi-io."""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import BinaryIO

import numpy as np

from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import write_table

# On import, kaldi-io prints a banner, sets KALDI_ROOT and rewrites PATH. Only those two variables
# are restored: clearing and refilling os.environ would race with the host program's threads.
_saved_variables = {name: os.environ.get(name) for name in ("KALDI_ROOT", "PATH")}
try:
    os.environ.setdefault("PATH", "")
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        import kaldi_io
finally:
    for _name, _value in _saved_variables.items():
        if _value is None:
            os.environ.pop(_name, None)
        else:
            os.environ[_name] = _value

_SIZED_INT32 = "u1,<i4"  # Kaldi writes each integer after its size in bytes.
_PERCENTILE_CODES = (0, 64, 192, 255)


def write_archive(stem: Path, items: Iterable[tuple[str, np.ndarray]]) -> int:
    """Write float matrices or integer vectors to `stem.ark` and `.scp`; return the row count."""
    archive = stem.with_suffix(".ark")
    locations = {}
    row_count = 0
    with archive.open("wb") as file:
        for key, array in items:
            file.write(f"{key} ".encode())
            locations[key] = f"{archive}:{file.tell()}"
            if array.ndim == 1:  # kaldi-io would pack these one number at a time.
                packed = np.zeros(len(array) + 1, _SIZED_INT32)
                packed["f0"] = 4
                packed["f1"] = np.append(len(array), array)
                file.write(b"\0B" + packed.tobytes())
            else:
                kaldi_io.write_mat(file, array)
            row_count += len(array)
    write_table(stem.with_suffix(".scp"), locations)
    return row_count


def read_entries(locations: Iterable[str]) -> Iterator[np.ndarray]:
    """The arrays at `FILE:OFFSET` locations, as an scp file lists them. Commands are never run."""
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        for location in locations:
            name, _, offset = location.rpartition(":")
            if not offset.isdecimal():
                raise SpeakrateError(f"'{location}' is not FILE:OFFSET. Copy it to an archive.")
            if name not in files:
                files[name] = stack.enter_context(Path(name).open("rb"))
            files[name].seek(int(offset))
            yield _read_array(files[name])


def read_archive(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with path.open("rb") as file:
        while key := b"".join(iter(lambda: file.read(1).strip(b" "), b"")).strip():
            yield key.decode(errors="replace"), _read_array(file)


def _read_array(file: BinaryIO) -> np.ndarray:
    start = file.tell()
    header = file.read(6)
    try:
        if header[:3] == b"\0B\4":
            file.seek(start + 3)
            length = int(_read_values(file, "<i4", 1)[0])
            return _read_values(file, _SIZED_INT32, length)["f1"].copy()
        if header[:4] == b"\0BCM":
            file.seek(start + header.index(b" ") + 1)
            return _read_compressed_matrix(file, header[4:5])
        if header[:2] == b"\0B":
            row_count, column_count = struct.unpack("<ixi", file.read(9))
            _check_remaining_bytes(file, row_count * column_count * 4)
        file.seek(start)
        return kaldi_io.read_mat(file)
    except Exception as error:  # kaldi-io raises assertions and bare exceptions for corrupt input.
        raise SpeakrateError(
            f"{file.name}: corrupt or truncated at byte {start}. Write the archive again."
        ) from error


def _check_remaining_bytes(file: BinaryIO, byte_count: int) -> None:
    if not 0 <= byte_count <= os.fstat(file.fileno()).st_size - file.tell():
        raise EOFError


def _read_values(file: BinaryIO, dtype: str, count: int) -> np.ndarray:
    byte_count = np.dtype(dtype).itemsize * count
    _check_remaining_bytes(file, byte_count)
    return np.frombuffer(file.read(byte_count), dtype)


def _read_compressed_matrix(file: BinaryIO, variant: bytes) -> np.ndarray:
    """Kaldi's three compressed formats, which kaldi-io cannot read under NumPy 2."""
    minimum, value_range, row_count, column_count = struct.unpack("<ffii", file.read(16))

    def read_scaled_values(dtype: str, count: int) -> np.ndarray:
        return minimum + value_range / np.iinfo(dtype).max * _read_values(file, dtype, count)

    if variant != b" ":
        values = read_scaled_values("<u2" if variant == b"2" else "u1", row_count * column_count)
        return values.reshape(row_count, column_count).astype(np.float32)
    percentiles = read_scaled_values("<u2", 4 * column_count).reshape(column_count, 4)
    codes = _read_values(file, "u1", row_count * column_count).reshape(column_count, row_count)
    matrix = np.empty((row_count, column_count), np.float32)
    for column in range(column_count):
        matrix[:, column] = np.interp(codes[column], _PERCENTILE_CODES, percentiles[column])
    return matrix
