"""HTK master label files."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number, read_numbered_lines, write_lines
from speakrate.segments import Segment

TICKS_PER_SECOND = 10_000_000
"""HTK's unit of time."""
_SCORE = re.compile(r"-?\d+\.\d+(e[-+]?\d+)?|-\d+|0")


def read_mlf(path: Path, *, words: bool = False) -> dict[str, list[Segment]]:
    """The first label of each timed line, by the stem of the file pattern above it.

    With `words`, the label is instead the word that a line begins, or empty.
    """
    lines = read_numbered_lines(path)
    if next(lines, ("", ""))[1] != "#!MLF!#":
        raise SpeakrateError(f"{path}: not an MLF. Its first line must be #!MLF!#.")
    labels: dict[str, list[Segment]] = {}
    current = None
    for location, line in lines:
        if current is None:
            if line == "#!MLF!#":  # Files are often joined with `cat`.
                continue
            name = PurePosixPath(line.strip('"').replace("\\", "/")).stem
            if not line.startswith('"') or name in labels:
                raise SpeakrateError(f'{location}: expected a new file pattern, like "*/name.lab".')
            current = labels[name] = []
        elif line == ".":
            current = None
        elif len(fields := line.split()) < 3:
            raise SpeakrateError(
                f"{location}: '{line}' has no times. Align with HVite without T in its -o option."
            )
        else:
            start, end = (parse_number(text, location) / TICKS_PER_SECOND for text in fields[:2])
            word = "".join(field for field in fields[3:5] if not _SCORE.fullmatch(field))
            current.append(Segment(start, end, (word if words else fields[2]).strip('"')))
    if current is not None:
        raise SpeakrateError(f"{path}: truncated: the last entry has no '.' line. Copy it again.")
    return labels


def write_mlf(path: Path, alignments: Iterable[tuple[str, Iterable[Segment]]]) -> None:
    def format_lines() -> Iterable[str]:
        yield "#!MLF!#"
        for key, segments in alignments:
            yield f'"*/{key}.lab"'
            for start, end, label in segments:
                yield f"{round(start * TICKS_PER_SECOND)} {round(end * TICKS_PER_SECOND)} {label}"
            yield "."

    write_lines(path, format_lines())
