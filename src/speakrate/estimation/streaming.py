"""`speakrate.StreamingEstimator`: the offline detector, run on the last seconds of a stream."""

import math
import os
from array import array
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from speakrate import __version__
from speakrate.audio.recording import Recording
from speakrate.defaults import DEFAULT_MODEL, MINIMUM_PAUSE
from speakrate.detectors.registry import get_detector
from speakrate.errors import SpeakrateError
from speakrate.estimation.detection_log import DetectionLog
from speakrate.estimation.options import Options
from speakrate.estimation.results import ESTIMATED, Estimate
from speakrate.estimation.rows import make_row
from speakrate.measures.timeline import Timeline
from speakrate.parallel import limit_blas_threads
from speakrate.segments import FRAMES_PER_SECOND
from speakrate.speakers.background import find_background
from speakrate.speakers.channels import select_nuclei
from speakrate.speakers.levels import LEVEL_FRAMES_PER_SECOND, MeteredChannel

# In frames. A step is a multiple of the network's stride and of a level frame, so that every
# window is framed as the whole recording would be.
_STEP = 40
_LOOKAHEAD = 100
_HISTORY = 14 * _STEP
_MAX_ADVANCE = 100 * _STEP

_JITTER_SECONDS = 0.04  # How far a nucleus may move from one window to the next.
_LEVEL_MEMORY_SECONDS = 600
_RUN_CONTEXT_SECONDS = 2.0
_NAME = "stream"


class StreamingEstimator:
    """Measures one speaker's audio as it arrives. The keywords are those of `estimate`."""

    def __init__(
        self,
        sample_rate: int,
        *,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        min_pause: float = MINIMUM_PAUSE,
        keep_background: bool = False,
    ) -> None:
        model = model if isinstance(model, str) else Path(model)
        self._options = Options(model, min_pause, keep_background=keep_background)
        self._detector = get_detector(model)
        # Loading the kernels now keeps the first push from stalling a live source.
        silence = Recording.from_array(np.zeros(4000, np.float32), sample_rate, _NAME)
        self._detector.detect(MeteredChannel(silence))
        self._sample_rate = silence.sample_rate
        self._chunks: list[np.ndarray] = []
        self._sample_count = 0
        self._first_frame = 0
        self._final_frame = 0
        self._is_finished = False
        self._log = DetectionLog()
        self._background = array("d")
        self._recent_nuclei = np.zeros(0)
        self._recent_levels = np.zeros(0, np.int16)
        self._levels_start = 0.0

    @property
    def final_time(self) -> float:
        """The time in seconds up to which the results no longer change."""
        if self._is_finished:
            return self._sample_count / self._sample_rate
        return self._final_frame / FRAMES_PER_SECOND

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take any number of mono samples, and return the times of the newly final nuclei."""
        chunk = self._check_chunk(samples)
        max_length = self._count_samples(_MAX_ADVANCE)
        nuclei = [np.zeros(0)]
        for start in range(0, len(chunk), max_length):
            # A copy, since audio callbacks reuse their buffer.
            self._chunks.append(chunk[start : start + max_length].astype(np.float32))
            self._sample_count += len(self._chunks[-1])
            frame_count = self._sample_count * FRAMES_PER_SECOND // self._sample_rate
            stop = (frame_count - _LOOKAHEAD) // _STEP * _STEP
            if stop > self._final_frame:
                nuclei.append(self._advance(stop))
        return np.concatenate(nuclei)

    def get_estimate(self, last: float | None = None) -> Estimate:
        """The measures up to `final_time`: of the whole stream, or of its `last` seconds."""
        if last is not None and not last > 0:
            raise SpeakrateError(f"last is {last}. Give a positive number of seconds.")
        end = self.final_time
        start = 0.0 if last is None else max(end - last, 0.0)
        provenance: dict[str, Any] = {
            "model": str(self._options.model),
            "version": __version__,
            "marks": ESTIMATED,
        }
        detection = self._log.get_detection(start - _RUN_CONTEXT_SECONDS)
        if detection is None:
            return Estimate(file=_NAME, start=0.0, end=0.0, duration=0.0, syllables=0, **provenance)
        timeline = Timeline.from_detection(detection, end, self._options.min_pause)
        background = np.array(self._background[bisect_left(self._background, start) :], float)
        timeline = replace(timeline, background=background)
        return make_row(timeline, (start, end), file=_NAME, local_name=True, **provenance)

    def finish(self) -> Estimate:
        """End the stream, and return its row as `estimate` would."""
        if not self._is_finished and self._sample_count:
            self._advance(math.ceil(self._sample_count * FRAMES_PER_SECOND / self._sample_rate))
        self._is_finished = True
        self._chunks.clear()
        return self.get_estimate()

    def _check_chunk(self, samples: np.ndarray) -> np.ndarray:
        if self._is_finished:
            raise SpeakrateError("push() follows finish(). Make a new StreamingEstimator.")
        chunk = np.asarray(samples)
        if chunk.ndim == 2 and chunk.shape[1] == 1:
            chunk = chunk[:, 0]
        if chunk.ndim != 1 or chunk.dtype.kind not in "fiu":
            raise SpeakrateError(
                f"samples must be real numbers shaped (samples,) or (samples, 1), got "
                f"{chunk.dtype} shaped {chunk.shape}. Use np.frombuffer for bytes, and one "
                "estimator for each channel."
            )
        if not np.isfinite(chunk).all():
            raise SpeakrateError("samples holds NaN or infinite values. Replace them with zeros.")
        return chunk

    def _count_samples(self, frame_count: int) -> int:
        return round(frame_count * self._sample_rate / FRAMES_PER_SECOND)

    def _advance(self, stop: int) -> np.ndarray:
        """Make the frames before `stop` final, and return their nuclei."""
        samples = np.concatenate(self._chunks)
        channel = MeteredChannel(Recording.from_array(samples, self._sample_rate, _NAME))
        with limit_blas_threads():
            detection = self._detector.detect(channel)
        offset = self._first_frame / FRAMES_PER_SECOND
        times = detection.nuclei + offset
        previous = self._recent_nuclei[-1] if len(self._recent_nuclei) else -math.inf
        is_pending = times > max(self.final_time - _JITTER_SECONDS, previous + _JITTER_SECONDS)
        is_new = is_pending & (times < stop / FRAMES_PER_SECOND)
        is_background = self._find_background(times, is_pending, channel.levels)
        if is_background.any():
            detection = select_nuclei(detection, ~is_background)
        self._log.append(detection, is_new[~is_background], self._first_frame, stop)
        self._background.extend(times[is_new & is_background])
        self._recent_nuclei = np.r_[self._recent_nuclei, times[is_new]]
        self._final_frame = stop
        first_frame = max(stop // _STEP * _STEP - _HISTORY, 0)
        dropped = self._count_samples(first_frame) - self._count_samples(self._first_frame)
        self._chunks = [samples[dropped:]]
        self._first_frame = first_frame
        return times[is_new & ~is_background]

    def _find_background(
        self, times: np.ndarray, is_pending: np.ndarray, levels: np.ndarray
    ) -> np.ndarray:
        """Judge the pending nuclei against the speech of the last minutes."""
        offset = self._first_frame / FRAMES_PER_SECOND
        start = max(offset - _LEVEL_MEMORY_SECONDS, 0.0)
        first, stop = (
            round((time - self._levels_start) * LEVEL_FRAMES_PER_SECOND) for time in (start, offset)
        )
        self._recent_levels = np.r_[self._recent_levels[first:stop], levels]
        self._recent_nuclei = self._recent_nuclei[self._recent_nuclei >= start]
        self._levels_start = start
        is_background = np.zeros(len(times), bool)
        if not self._options.keep_background:
            nuclei = np.r_[self._recent_nuclei, times[is_pending]] - start
            judged = find_background(nuclei, self._recent_levels)
            is_background[is_pending] = judged[len(self._recent_nuclei) :]
        return is_background
