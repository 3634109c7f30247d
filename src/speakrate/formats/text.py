"""Reading UTF-8 text files, and replacing files atomically."""

import math
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from speakrate.errors import SpeakrateError, is_disk_full

OWNER_ONLY_MODE = 0o600
_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SpeakrateError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SpeakrateError(f"{path}: {error.strerror}. Check the path.") from None


def read_numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The location (`file:line`) and stripped text of each non-blank line."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if stripped := line.strip():
            yield f"{path}:{number}", stripped


def parse_number(text: str, location: str) -> float:
    """A decimal comma is accepted, unless it could be a thousands separator, as in 1,250."""
    try:
        is_decimal_comma = "," in text and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)
        value = float(text.replace(",", ".") if is_decimal_comma else text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SpeakrateError(f"{location}: '{text}' is not a plain number. Write it like 1.25.")
    return value


def read_yaml(path: Path) -> Any:
    """Parse YAML with every scalar as a string: `N`, `Y` and `NO` are phones, not booleans."""
    import yaml

    try:
        return yaml.load(read_text(path), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise SpeakrateError(f"{path}: not valid YAML. Correct it: {error}") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def require_writable(path: Path, status: os.stat_result) -> None:
    """Renaming over a file ignores its permissions, and so does `os.access` for root."""
    if not status.st_mode & _WRITE_PERMISSIONS or not os.access(path, os.W_OK):
        raise SpeakrateError(f"{path} is read-only. Choose another name, or make it writable.")


@contextmanager
def write_atomically(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` if the block raises no exception.

    A replaced file keeps its mode and, where permitted, its owner and group. With `private`, only
    the owner can read the temporary file, which remains on disk if the process is killed.
    """
    try:
        status = path.stat()
    except FileNotFoundError:
        status = None
    if status:
        if not stat.S_ISREG(status.st_mode):  # A pipe or a device cannot be renamed over.
            yield path
            return
        require_writable(path, status)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        if status or private:
            temporary.touch()
            status = status or temporary.stat()  # The mode that the umask gives a new file.
            with suppress(OSError):  # FAT and some network file systems have no modes.
                temporary.chmod(OWNER_ONLY_MODE)
        yield temporary
        if status:
            _copy_permissions(status, temporary)
        temporary.replace(path)
    except OSError as error:
        if is_disk_full(error) and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        # Separate calls: a member of the group may set the group, but not the owner.
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))


def remove_temporary_files(paths: Iterable[Path]) -> None:
    """Delete the files that killed processes left in `write_atomically` for these paths."""
    targets = {path.resolve() for path in paths}
    for directory in {target.parent for target in targets}:
        for temporary in directory.glob(".[0-9]*"):
            match = re.fullmatch(r"\.\d+\.(.+)", temporary.name, re.DOTALL)
            if match and directory / match[1] in targets:
                temporary.unlink(missing_ok=True)
