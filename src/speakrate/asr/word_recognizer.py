"""Recognition with PocketSphinx and its US English model."""

from functools import lru_cache
from typing import Any

import numpy as np

from speakrate.asr.aligner import convert_to_pcm, decode_utterance
from speakrate.asr.installation import create_decoder
from speakrate.segments import FRAMES_PER_SECOND


class WordRecognizer:
    def __init__(self, **options: Any) -> None:
        """The options are PocketSphinx's."""
        self.decoder = create_decoder(**options)

    def recognize(self, samples: np.ndarray, frame_rate: int = FRAMES_PER_SECOND) -> str:
        """The words of 16 kHz samples. A result never depends on the utterances before it."""
        if not samples.any():
            return ""
        self.decoder.config["frate"] = frame_rate
        decode_utterance(self.decoder, convert_to_pcm(samples))
        hypothesis = self.decoder.hyp()
        return hypothesis.hypstr.replace("_", " ") if hypothesis else ""

    def compute_mean_posterior(self) -> float:
        """The words' posterior probability, by duration, in the last non-empty hypothesis."""
        words = [
            (segment.prob, segment.end_frame + 1 - segment.start_frame)
            for segment in self.decoder.seg()
            if not segment.word.startswith(("<", "["))
        ]
        posteriors, frame_counts = zip(*words, strict=True)
        return float(np.average(posteriors, weights=frame_counts))


@lru_cache(maxsize=1)
def load_recognizer(**options: Any) -> WordRecognizer:
    return WordRecognizer(**options)
