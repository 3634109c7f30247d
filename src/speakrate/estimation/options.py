"""The settings of an estimate."""

import math
from dataclasses import dataclass
from pathlib import Path

from speakrate.defaults import DEFAULT_MODEL, MINIMUM_PAUSE
from speakrate.errors import SpeakrateError

_MIN_STEP_SECONDS = 0.05


@dataclass(frozen=True)
class Options:
    model: str | Path = DEFAULT_MODEL
    min_pause: float = MINIMUM_PAUSE
    window: float | None = None
    step: float | None = None
    allow_commands: bool = False
    keep_background: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_pause < math.inf:
            raise SpeakrateError(f"The minimum pause is {self.min_pause}. Give 0 or more seconds.")
        if self.step is not None and self.window is None:
            raise SpeakrateError("A step needs a window. Give both.")
        for name, value in (("window", self.window), ("step", self.step)):
            if value is not None and not _MIN_STEP_SECONDS <= value < math.inf:
                raise SpeakrateError(f"The {name} is {value}. Give {_MIN_STEP_SECONDS} s or more.")
