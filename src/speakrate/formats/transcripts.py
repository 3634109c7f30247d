"""Transcripts that are stored beside their recordings."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from speakrate.fingerprints import get_stat_signature
from speakrate.formats.datadir import read_table
from speakrate.formats.text import read_text

TRANSCRIPT_SUFFIXES = (".txt", ".lab")
"""In order of precedence."""


class TranscriptFiles(NamedTuple):
    """Where a recording's transcript is. Finding this reads no file, so it cannot fail."""

    own: Path | None = None
    tables: tuple[Path, ...] = ()
    """LibriSpeech's `.trans.txt` files, with one line a recording."""

    def read_transcript(self, recording: Path) -> str | None:
        if self.own:
            return read_text(self.own)
        # A table named after a prefix of the recording is the likeliest, and is read first.
        for path in sorted(self.tables, key=lambda table: not _is_table_of(table, recording)):
            if text := _read_cached_table(path, get_stat_signature(str(path))).get(recording.stem):
                return text
        return None


class TranscriptIndex:
    """Lists each directory once."""

    def __init__(self) -> None:
        self._directories: dict[Path, tuple[dict[str, Path], tuple[Path, ...]]] = {}

    def find_files(self, recording: Path) -> TranscriptFiles:
        """`NAME.wav.txt`, else `NAME.txt` or `NAME.lab`, else the directory's tables."""
        if recording.parent not in self._directories:
            self._directories[recording.parent] = _list_transcripts(recording.parent)
        by_stem, tables = self._directories[recording.parent]
        own = by_stem.get(recording.name) or by_stem.get(recording.stem)
        return TranscriptFiles(own) if own else TranscriptFiles(tables=tables)


def find_transcripts(recordings: Iterable[Path]) -> dict[Path, str]:
    """The text of each recording that has a transcript."""
    index = TranscriptIndex()
    texts = {path: index.find_files(path).read_transcript(path) for path in recordings}
    return {path: text for path, text in texts.items() if text is not None}


def _list_transcripts(directory: Path) -> tuple[dict[str, Path], tuple[Path, ...]]:
    files = sorted(directory.iterdir()) if directory.is_dir() else []
    by_stem = {
        file.stem: file
        for suffix in reversed(TRANSCRIPT_SUFFIXES)
        for file in files
        if file.suffix.lower() == suffix
    }
    return by_stem, tuple(file for stem, file in by_stem.items() if stem.endswith(".trans"))


def _is_table_of(table: Path, recording: Path) -> bool:
    return recording.stem.startswith(table.stem.removesuffix(".trans"))


@lru_cache(maxsize=16)
def _read_cached_table(path: Path, _stat_signature: str) -> dict[str, str]:
    return read_table(path)
