"""Syllable rates of a corpus's utterances, from the audio alone."""

from collections.abc import Sequence

import pandas as pd

from speakrate.compensation.utterance_tables import make_table
from speakrate.detectors.registry import get_detector
from speakrate.formats.datadir import Utterance
from speakrate.measures.rates import compute_measures
from speakrate.measures.timeline import Timeline
from speakrate.parallel import limit_blas_threads
from speakrate.progress import log_progress
from speakrate.speakers.utterances import load_utterance_audio

_MINIMUM_PAUSE = 0.1  # Below the default of `estimate`: only the articulation matters here.


def estimate_rates(utterances: Sequence[Utterance], model: str) -> pd.DataFrame:
    """The columns `speech_rate` and `articulation_rate`; 0 where there is no speech."""
    rows = {}
    with limit_blas_threads():
        audio = load_utterance_audio(utterances)
        for utterance, channel in log_progress(audio, len(utterances), "utterances"):
            duration = channel.recording.duration
            detection = get_detector(model).detect(channel)
            timeline = Timeline.from_detection(detection, duration, _MINIMUM_PAUSE)
            measures = compute_measures([timeline.summarize((0, duration))])
            rows[utterance.id] = {
                "speech_rate": (measures.syllables or 0) / duration,
                "articulation_rate": measures.articulation_rate or 0.0,
            }
    return make_table(rows)
