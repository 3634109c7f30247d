"""The progress file: finished results, from which the same command resumes a batch."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from speakrate.detectors.registry import locate_model
from speakrate.estimation.analysis import Result
from speakrate.estimation.inputs import Source
from speakrate.estimation.options import Options
from speakrate.estimation.serialization import decode_estimates, encode_estimates
from speakrate.fingerprints import compute_digest, get_stat_signature
from speakrate.formats.text import OWNER_ONLY_MODE

if TYPE_CHECKING:
    from sqlite3 import Connection

_KEY_LENGTH = 24
_CHECKSUM_LENGTH = 8
_ENCODER = json.JSONEncoder(check_circular=False, separators=(",", ":"))


class Journal:
    """A line for each recording: a digest of all that its result depends on, a CRC, and JSON."""

    def __init__(
        self, file: BinaryIO, index: "Connection | None", settings_digest: str, timelines: bool
    ) -> None:
        self._file = file
        self._index = index
        self._settings_digest = settings_digest
        self._timelines = timelines

    def compute_key(self, source: Source) -> bytes:
        parts = [self._settings_digest, repr(source), *source.stat_signatures]
        if source.corrections:
            parts.append(get_stat_signature(source.corrections))
        digest = hashlib.sha256("\0".join(parts).encode(errors="backslashreplace"))
        return digest.hexdigest()[:_KEY_LENGTH].encode()

    def load(self, key: bytes, source: Source) -> Result | None:
        """None if the result is absent or damaged, or if its TextGrid has been deleted."""
        if self._index is None:
            return None
        found = self._index.execute("SELECT position FROM lines WHERE key = ?", [key]).fetchone()
        if not found or (source.textgrid and not source.textgrid.exists()):
            return None
        self._file.seek(found[0] + _KEY_LENGTH)
        checksum = self._file.read(_CHECKSUM_LENGTH)
        payload = self._file.readline().rstrip(b"\n")
        if checksum != _compute_checksum(payload):
            return None
        rows, extras = json.loads(payload)
        return decode_estimates(rows), extras

    def store(self, results: Iterable[tuple[bytes, Result]]) -> None:
        for key, (rows, extras) in results:
            encoded_rows = encode_estimates(rows, timelines=self._timelines)
            payload = _ENCODER.encode([encoded_rows, extras]).encode()
            # The leading newline terminates a line that a killed run left incomplete.
            self._file.write(b"\n" + key + _compute_checksum(payload) + payload)
        self._file.flush()


@contextmanager
def open_journal(
    path: Path, options: Options, extras: Any, *, timelines: bool, keep_empty: bool
) -> Iterator[Journal]:
    """Open or create the progress file, and delete it if the block raises no exception.

    `extras` describes the further work on each recording. `timelines` is for `encode_estimates`.
    `keep_empty` keeps a file without results, as the sign that a run was interrupted.
    """
    model = locate_model(options.model)
    program_files = sorted(Path(__file__).parents[1].rglob("*.py"))
    if model.is_dir():
        program_files += sorted(model.iterdir())
    settings = [repr((options, extras, timelines)), *map(get_stat_signature, program_files)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if not keep_empty:
            stack.callback(_remove_if_empty, path)
        file = stack.enter_context(open(path, "a+b", opener=_open_owner_only))
        index = None
        if file.tell():
            with suppress(OSError):  # Release 0.5.1 created it readable by everyone.
                path.chmod(OWNER_ONLY_MODE)
            index = stack.enter_context(closing(_index_lines(path)))
        yield Journal(file, index, compute_digest(settings), timelines)
    path.unlink(missing_ok=True)


def _open_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, OWNER_ONLY_MODE)


def _remove_if_empty(path: Path) -> None:
    with suppress(FileNotFoundError):
        if not path.stat().st_size:
            path.unlink()


def _index_lines(path: Path) -> "Connection":
    """Each key's position, in a temporary database that spills to disk to bound the memory."""
    import sqlite3

    def iterate_positions() -> Iterator[tuple[bytes, int]]:
        position = 0
        with path.open("rb") as file:
            for line in file:
                yield line[:_KEY_LENGTH], position
                position += len(line)

    index = sqlite3.connect("")
    index.execute("CREATE TABLE lines (key BLOB PRIMARY KEY, position INTEGER) WITHOUT ROWID")
    with index:
        index.executemany("REPLACE INTO lines VALUES (?, ?)", iterate_positions())
    return index


def _compute_checksum(payload: bytes) -> bytes:
    return b"%08x" % zlib.crc32(payload)
