"""A job's log file, and its messages on the terminal."""

import logging
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from speakrate.errors import SpeakrateError, format_error

_QUIET_SECONDS = 3.0
"""A job shows its progress on the terminal only once it has run this long."""


@contextmanager
def open_log(job_name: str, path: Path | None) -> Iterator[Callable[[], None]]:
    """Log the command and any error. Yields a function that fails if the log was removed."""
    start_time = time.time()
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter(f"{job_name.replace('%', '%%')}: %(message)s"))
    handlers: list[logging.Handler] = [terminal]
    if path:
        terminal.addFilter(
            lambda record: (
                record.levelno >= logging.WARNING
                or (sys.stderr.isatty() and record.created > start_time + _QUIET_SECONDS)
            )
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(logging.FileHandler(path, encoding="utf-8", errors="backslashreplace"))
        log_status = path.stat()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=handlers)

    def check_log() -> None:
        # Snakemake removes a job's outputs and then its log before it starts that job. If this
        # process outlived a killed run, the next run may thus have removed part of its output.
        if path and not (path.exists() and os.path.samestat(path.stat(), log_status)):
            raise SpeakrateError("a later run took over this job")

    if path:
        logging.info("%s", shlex.join(sys.orig_argv))
    try:
        yield check_log
    except (SpeakrateError, OSError) as error:
        logging.error("failed: %s", format_error(error))
        sys.exit(1)
    except Exception:
        logging.exception("failed")
        sys.exit(1)
