"""Labelled time segments, and the frame rate that all stages share."""

from typing import NamedTuple

FRAMES_PER_SECOND = 100
"""Frame `t` covers the time from `t / 100` to `(t + 1) / 100` seconds."""

MAX_OVERHANG_SECONDS = 0.5
"""How far a segment, interval or alignment may end after its audio: annotation times are rounded,
and codecs trim samples. A larger overhang means that the annotation belongs to other audio."""

SILENCE = "SIL"
UNKNOWN_SPEECH = "SPN"


class Segment(NamedTuple):
    """A label from `start` to `end`, in seconds."""

    start: float
    end: float
    label: str

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2
