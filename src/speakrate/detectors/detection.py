"""The output of every detector for one channel."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.detectors.count_errors import CountErrorModel
from speakrate.hmm.classes import ClassSet, Labels


@dataclass(frozen=True)
class Detection:
    nuclei: np.ndarray
    """Times in seconds, in order."""
    labels: Labels
    classes: ClassSet
    """Without vowels, for a detector that distinguishes only speech from pause."""
    error_probabilities: np.ndarray | None = None
    """`(2, candidates)`: each candidate's time, and the probability that it is misclassified."""
    is_filled_pause: np.ndarray | None = None
    """One boolean for each nucleus. None if the model has no filled-pause output."""
    count_error_model: CountErrorModel | None = None
    """None if the model has no calibrated interval."""


class Detector(Protocol):
    def detect(self, channel: Channel) -> Detection: ...
