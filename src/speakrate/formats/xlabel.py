"""ESPS xlabel files, as in ICSI's Switchboard transcriptions and Buckeye."""

from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number, read_numbered_lines
from speakrate.segments import Segment


def read_xlabel(path: Path) -> list[Segment]:
    """After a line of `#`: `END COLOUR LABEL`. Each segment starts where the last one ended."""
    lines = read_numbered_lines(path)
    if not any(line == "#" for _, line in lines):
        raise SpeakrateError(f"{path}: no line with only '#' ends the header. Add one.")
    segments = []
    start = 0.0
    for location, line in lines:
        time, *fields = line.split(maxsplit=2)
        # In the corpora, a few end times precede the previous one by some milliseconds.
        end = max(parse_number(time, location), start)
        segments.append(Segment(start, end, "".join(fields[1:])))
        start = end
    return segments
