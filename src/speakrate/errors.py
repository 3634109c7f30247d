"""The exception for user errors, and helpers for its messages."""

import errno
from collections.abc import Iterable

MAX_FAILURES_SHOWN = 10
"""The number of failed rows that a summary lists. The table contains all of them."""

_DISK_FULL_CODES = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})


class SpeakrateError(Exception):
    """Invalid input or settings. The message names the file, the cause and the remedy."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _DISK_FULL_CODES


def format_error(error: Exception) -> str:
    """The message of a `SpeakrateError` or an `OSError`, with a remedy for a full disk."""
    if is_disk_full(error):
        return f"{error}. Free some space, and run the same command again."
    return str(error)


def suggest_name(unknown_name: str, known_names: Iterable[str]) -> str:
    """A sentence that suggests the closest name in `known_names`, or else lists all of them."""
    from difflib import get_close_matches

    names = sorted(known_names)
    if closest := get_close_matches(unknown_name, names, n=1):
        return f"Did you mean '{closest[0]}'?"
    return f"Choose from: {', '.join(names)}."
