"""Directory scans."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from speakrate.errors import SpeakrateError


def find_files(
    directory: Path, on_error: Callable[[Path, SpeakrateError], None] | None = None
) -> Iterator[Path]:
    """Every file below `directory` in name order, following links once, without hidden ones.

    An unreadable directory raises an error, or is passed to `on_error` with it and skipped.
    """
    visited = set()

    def handle_error(cause: OSError) -> None:
        error = SpeakrateError(f"{cause.filename}: {cause.strerror}. Check the directory.")
        if on_error is None:
            raise error
        on_error(Path(cause.filename), error)

    for parent, directories, files in os.walk(directory, followlinks=True, onerror=handle_error):
        if (real_path := os.path.realpath(parent)) in visited:
            directories.clear()
            continue
        visited.add(real_path)
        directories[:] = sorted(name for name in directories if not name.startswith("."))
        parent_path = Path(parent)
        yield from (parent_path / name for name in sorted(files) if not name.startswith("."))
