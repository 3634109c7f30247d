"""Divides a recording at its pauses into pieces that PocketSphinx can decode."""

from dataclasses import dataclass

import numpy as np

from speakrate.audio.recording import Channel
from speakrate.defaults import DEFAULT_MODEL
from speakrate.detectors.registry import get_detector
from speakrate.measures.spans import Span, get_gaps, merge_spans
from speakrate.measures.timeline import Timeline

MAX_UNDIVIDED_SECONDS = 30.0
MAX_PIECE_SECONDS = 20.0

_MIN_PIECE_SECONDS = 8.0
_MIN_CUT_PAUSE = 0.1
_MAX_DECODED_PAUSE = 3.0
_MARGIN_SECONDS = 0.5


@dataclass(frozen=True)
class DetectedSpeech:
    """What the default syllable model finds in a channel."""

    duration: float
    nuclei: np.ndarray
    is_filled_pause: np.ndarray
    pieces: list[Span]

    def get_nuclei(self, start: float, end: float) -> np.ndarray:
        return self.nuclei[slice(*self.nuclei.searchsorted((start, end)))]

    def count_nuclei(self, start: float, end: float) -> int:
        return len(self.get_nuclei(start, end))


def detect_speech(channel: Channel) -> DetectedSpeech:
    detection = get_detector(DEFAULT_MODEL).detect(channel)
    duration = channel.recording.duration
    timeline = Timeline.from_detection(detection, duration, _MIN_CUT_PAUSE)
    is_filled_pause = timeline.is_filled_pause
    if is_filled_pause is None:
        is_filled_pause = np.zeros(len(timeline.nuclei), bool)
    pieces = split_at_pauses(timeline.runs, duration)
    return DetectedSpeech(duration, timeline.nuclei, is_filled_pause, pieces)


def split_at_pauses(runs: np.ndarray, duration: float) -> list[Span]:
    """Disjoint spans that cover the `(n, 2)` runs of speech, and leave out long pauses.

    Each cut is in the longest pause that gives a piece of 8 to 20 s, or at 20 s if there is none.
    """
    if not len(runs):
        return []
    if duration <= MAX_UNDIVIDED_SECONDS:
        return [(0.0, duration)]
    pauses = get_gaps(runs)
    middles = pauses.mean(axis=1)
    lengths = pauses[:, 1] - pauses[:, 0]
    pieces = []
    for onset, offset in merge_spans(runs, max_gap=_MAX_DECODED_PAUSE).tolist():
        start = max(onset - _MARGIN_SECONDS, 0.0)
        end = min(offset + _MARGIN_SECONDS, duration)
        while end - start > MAX_PIECE_SECONDS:
            latest = min(start + MAX_PIECE_SECONDS, end - _MIN_PIECE_SECONDS / 2)
            first, last = middles.searchsorted((start + _MIN_PIECE_SECONDS, latest))
            cut = float(middles[first + lengths[first:last].argmax()]) if last > first else latest
            pieces.append((start, cut))
            start = cut
        pieces.append((start, end))
    return pieces
