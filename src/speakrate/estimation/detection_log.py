"""A detection that grows at its end, in compact arrays."""

from array import array
from bisect import bisect_left, bisect_right

import numpy as np

from speakrate.detectors.detection import Detection
from speakrate.hmm.classes import Labels
from speakrate.segments import FRAMES_PER_SECOND


class DetectionLog:
    def __init__(self) -> None:
        self._nuclei = array("d")
        self._is_filled_pause = array("b")
        self._candidate_times = array("d")
        self._error_probabilities = array("d")
        self._units = array("i")
        self._bounds = array("i", [0])
        self._latest: Detection | None = None

    def append(self, detection: Detection, is_new: np.ndarray, offset: int, stop: int) -> None:
        """Add the nuclei marked `is_new`, and all else up to frame `stop` that is not yet here.

        Frame 0 of `detection` is frame `offset` of the log.
        """
        self._latest = detection
        start = self._bounds[-1]
        self._nuclei.extend(detection.nuclei[is_new] + offset / FRAMES_PER_SECOND)
        if detection.is_filled_pause is not None:
            self._is_filled_pause.extend(detection.is_filled_pause[is_new].tolist())
        if detection.error_probabilities is not None:
            times = detection.error_probabilities[0] + offset / FRAMES_PER_SECOND
            new = slice(*times.searchsorted(np.array([start, stop]) / FRAMES_PER_SECOND))
            self._candidate_times.extend(times[new])
            self._error_probabilities.extend(detection.error_probabilities[1, new])
        ends = np.minimum(detection.labels.bounds[1:] + offset, stop).tolist()
        for unit, end in zip(detection.labels.units.tolist(), ends, strict=True):
            if end <= self._bounds[-1]:
                continue
            if self._bounds[-1] == start and self._units and self._units[-1] == unit:
                self._bounds[-1] = end  # The segment that the previous `stop` divided.
            else:
                self._units.append(unit)
                self._bounds.append(end)

    def get_detection(self, start: float) -> Detection | None:
        """All from `start` seconds on, at a cost that follows its length; None if nothing is."""
        latest = self._latest
        if latest is None:
            return None
        nucleus = bisect_left(self._nuclei, start)
        candidate = bisect_left(self._candidate_times, start)
        segment = max(bisect_right(self._bounds, start * FRAMES_PER_SECOND) - 1, 0)
        flags = np.array(self._is_filled_pause[nucleus:], bool)
        errors = np.array(
            [self._candidate_times[candidate:], self._error_probabilities[candidate:]]
        )
        return Detection(
            np.array(self._nuclei[nucleus:], float),
            Labels(*(np.array(a[segment:], np.int32) for a in (self._units, self._bounds))),
            latest.classes,
            error_probabilities=None if latest.error_probabilities is None else errors,
            is_filled_pause=None if latest.is_filled_pause is None else flags,
            count_error_model=latest.count_error_model,
        )
