"""Times as tables give them: seconds, milliseconds or clock times."""

import re
import statistics
from collections.abc import Sequence

from speakrate.errors import SpeakrateError
from speakrate.formats.text import parse_number

CLOCK_TIME = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]?\d(?:[.,]\d+)?)")
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_MIN_MEDIAN_MILLISECONDS = 500  # As seconds, a median turn would last over eight minutes.


def parse_time(text: str, location: str, *, has_decimal_commas: bool = False) -> float:
    """`[[HOURS:]MINUTES:]SECONDS`. Without `has_decimal_commas`, 1,250 is refused as ambiguous."""
    if clock := CLOCK_TIME.fullmatch(text):
        seconds = float(clock[3].replace(",", "."))
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + seconds, 9)
    if ":" in text:
        raise SpeakrateError(
            f"{location}: '{text}' is not a time. Write it like 75.25 or 00:01:15.250."
        )
    text = re.sub(r"(?<=\d) ?s(ec)?$", "", text)
    if "." in text and _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(",", "")
    elif has_decimal_commas and "," in text:
        text = text.replace(".", "").replace(",", ".")
    return parse_number(text, location)


def detect_decimal_commas(cells: Sequence[str]) -> bool:
    """Whether some number has a comma that cannot separate thousands, as in 0,000 or 2,5."""
    return any(
        re.fullmatch(r"\d+,\d+", cell) and not _GROUPED_NUMBER.fullmatch(cell) for cell in cells
    )


def detect_milliseconds(starts: Sequence[str], ends: Sequence[str]) -> bool:
    """Whether times without a unit are integers too far apart to be seconds."""
    if not starts or not all(re.fullmatch(r"\d{1,12}", cell) for cell in (*starts, *ends)):
        return False
    lengths = (int(end) - int(start) for start, end in zip(starts, ends, strict=True))
    return statistics.median(lengths) >= _MIN_MEDIAN_MILLISECONDS
