"""Encoded audio as a range of bytes: in a file, in an archive or in memory."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from speakrate.errors import SpeakrateError

_MAX_MEMORY_BYTES = 64 << 20  # A larger file object is copied to a temporary file.


class Part(NamedTuple):
    """The byte range of one of several concatenated files."""

    offset: int
    size: int
    needs_ffmpeg: bool = False


@dataclass(frozen=True)
class ByteSource:
    """Bytes that any number of readers can open, each with its own position."""

    name: str
    """For error messages."""
    storage: Path | IO[bytes]
    offset: int = 0
    size: int | None = None
    """None for the whole of a file on disk."""

    @classmethod
    def from_open_file(cls, name: str, file: IO[bytes]) -> "ByteSource":
        """Share a seekable file, which must stay open."""
        return cls(name, file, size=file.seek(0, os.SEEK_END))

    @classmethod
    def from_stream(cls, name: str, stream: IO[bytes]) -> "ByteSource":
        """Copy the rest of `stream`, so that it need not be seekable or stay open."""
        spool = _Spool(_MAX_MEMORY_BYTES)
        try:
            shutil.copyfileobj(stream, spool)
        except (TypeError, ValueError) as error:
            raise SpeakrateError(
                f"{name}: cannot read bytes from it ({error}). Pass a file opened in mode 'rb'."
            ) from None
        return cls.from_open_file(name, spool)

    def select_range(self, offset: int, size: int) -> "ByteSource":
        return replace(self, offset=self.offset + offset, size=size)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """An unbuffered, seekable file: a `FileIO` for the whole of a file on disk."""
        try:
            with ExitStack() as stack:
                file: Any = self.storage
                if isinstance(file, Path):
                    file = stack.enter_context(file.open("rb", buffering=0))
                yield file if self.size is None else _FileRange(file, self.offset, self.size)  # type: ignore[misc]
        except OSError as error:
            raise SpeakrateError(f"{self.name}: {error.strerror}. Check the path.") from None


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


class _Spool(tempfile.SpooledTemporaryFile):
    def __del__(self) -> None:
        self.close()  # Its lifetime is that of the recordings that read it.


class _FileRange(io.RawIOBase):
    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        self._file = file
        self._offset = offset
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._position)
        data = read_at(self._file, self._offset + self._position, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
