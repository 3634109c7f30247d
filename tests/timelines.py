"""Timelines with known answers."""

import numpy as np

from speakrate.detectors.detection import Detection
from speakrate.hmm.classes import ClassSet, Labels
from speakrate.measures.rates import compute_measures
from speakrate.measures.timeline import Timeline

CLASSES = ClassSet(("V", "C", "P"), ("V",), "P")


def make_timeline(text, min_pause=0.3):
    """From segments like `V20`, in frames."""
    units = np.array([CLASSES.names.index(part[0]) for part in text.split()], np.int32)
    bounds = np.cumsum([0, *(int(part[1:]) for part in text.split())], dtype=np.int32)
    labels = Labels(units, bounds)
    detection = Detection(labels.get_midpoints(CLASSES.is_vowel), labels, CLASSES)
    return Timeline.from_detection(detection, bounds[-1] / 100, min_pause)


def make_speaker(*runs):
    """Five syllables a second in each `(start, end)`."""
    parts = []
    previous_end = 0
    for start, end in runs:
        parts += [
            f"P{round(100 * (start - previous_end))}",
            *["C10 V10"] * round(5 * (end - start)),
        ]
        previous_end = end
    return make_timeline(" ".join(parts))


def measure_span(timeline, span):
    return compute_measures([timeline.summarize(span)])
