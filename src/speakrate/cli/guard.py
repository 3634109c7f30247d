"""Checks, before any work, that a command's outputs can be written without losing data."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from speakrate.cli.output import is_stdout, report_failures
from speakrate.errors import SpeakrateError
from speakrate.formats.text import remove_temporary_files, require_writable

InputPath = str | os.PathLike[str] | None


@dataclass(frozen=True)
class OutputGuard:
    files: list[Path]
    """The outputs that are, or will be, regular files. TextGrids are not included."""
    nonempty_files: list[Path]

    def refuse_replacement(self, failures: Sequence[tuple[str, str]]) -> None:
        """Raise if an older output exists. Call it when no input could be measured."""
        if self.nonempty_files:
            report_failures(failures)
            raise SpeakrateError(
                f"No input could be measured, so {self.nonempty_files[0]} was not replaced. "
                "Correct the input, or choose another output."
            )


@contextmanager
def guard_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[InputPath], *, textgrids: Sequence[Path] = ()
) -> Iterator[OutputGuard]:
    """Refuse outputs that are inputs, duplicated, read-only or locked; lock them for the block.

    `inputs` is consumed only if an output exists. None and `-` are skipped in `outputs`.
    """
    named_outputs = [path for path in outputs if path and not is_stdout(path)]
    statuses = {path: _get_status(path) for path in (*named_outputs, *textgrids)}
    # Devices and pipes are written in place.
    files = [p for p in named_outputs if not (s := statuses[p]) or stat.S_ISREG(s.st_mode)]
    existing = {path: s for path in (*files, *textgrids) if (s := statuses[path])}
    _refuse_duplicates(files, textgrids)
    if existing:
        _refuse_inputs(existing, inputs)
    for path, status in existing.items():
        require_writable(path, status)
    with ExitStack() as stack:
        for path in files:
            target = path.resolve()
            stack.enter_context(_lock_outputs(target.with_name(f".{target.name}.lock"), [path]))
        if textgrids:
            stack.enter_context(_lock_outputs(_make_textgrid_lock_path(textgrids), textgrids))
        nonempty_files = [path for path in files if path in existing and existing[path].st_size]
        yield OutputGuard(files, nonempty_files)


def _get_status(path: str | os.PathLike[str]) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116  Constructing a Path would double the time.
    except (OSError, ValueError):
        return None


def _refuse_duplicates(files: Sequence[Path], textgrids: Sequence[Path]) -> None:
    seen = set()
    names = {path.name.casefold() for path in files}
    for path in (*files, *(path for path in textgrids if path.name.casefold() in names)):
        key = os.path.realpath(path)
        if sys.platform in ("darwin", "win32"):  # Their file systems ignore case by default.
            key = key.casefold()
        if key in seen:
            raise SpeakrateError(f"{path} is named twice. Give each output a different file.")
        seen.add(key)


def _refuse_inputs(existing: dict[Path, os.stat_result], inputs: Iterable[InputPath]) -> None:
    """Compare inodes, which sees through links and differences of letter case."""
    output_by_inode = {(s.st_dev, s.st_ino): path for path, s in existing.items()}
    for input_path in filter(None, inputs):
        status = _get_status(input_path)
        output = status and output_by_inode.get((status.st_dev, status.st_ino))
        # Some network drives report inode 0 for every file.
        if status and not status.st_ino:
            output = next((p for p in existing if p.resolve() == Path(input_path).resolve()), None)
        if output:
            raise SpeakrateError(
                f"The output {output} would replace the input {input_path}. Choose another name "
                "or directory for the output."
            )


def _make_textgrid_lock_path(textgrids: Sequence[Path]) -> Path:
    """Runs on different recordings may share a directory, so the name depends on the files."""
    from speakrate.fingerprints import compute_digest

    directory = Path(os.path.commonpath({path.parent for path in textgrids}))
    names = sorted(path.name for path in textgrids)
    return directory / f".textgrids-{compute_digest(names)}.lock"


@contextmanager
def _lock_outputs(lock_path: Path, outputs: Sequence[Path]) -> Iterator[None]:
    """Hold a lock that the operating system releases if the process dies."""
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    was_killed = lock_path.exists()
    descriptor = _acquire_lock(lock_path, outputs[0])
    try:
        if was_killed:
            remove_temporary_files(outputs)
        yield
    except BaseException:
        remove_temporary_files(outputs)  # Killed workers cannot remove their own.
        raise
    finally:
        # POSIX must unlink before unlocking; Windows cannot unlink an open file.
        if sys.platform != "win32":
            lock_path.unlink(missing_ok=True)
        os.close(descriptor)
        if sys.platform == "win32":
            with suppress(OSError):
                lock_path.unlink()


def _acquire_lock(lock_path: Path, output: Path) -> int:
    """Not through `filelock`, which imports asyncio and would slow every command's start-up."""
    while True:
        try:
            descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o666)
        except PermissionError as error:
            raise SpeakrateError(
                f"{output}: cannot create {lock_path.name} beside it ({error.strerror}). Choose a "
                "writable directory."
            ) from None
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                os.lockf(descriptor, os.F_TLOCK, 0)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EAGAIN):  # The file system has no locks.
                return descriptor
            os.close(descriptor)
            raise SpeakrateError(
                f"{output} is being written by another run. Wait for it to finish, or choose "
                "another output."
            ) from None
        # The previous holder may have unlinked the file between our open and our lock.
        status = _get_status(lock_path)
        if status and os.path.samestat(status, os.fstat(descriptor)):
            return descriptor
        os.close(descriptor)
