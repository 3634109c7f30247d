"""Finds which part of a transcript a piece of audio holds, and scores the match."""

import math
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from speakrate.asr.aligner import (
    ALIGNMENT_OPTIONS,
    WIDE_BEAMS,
    add_word,
    convert_to_pcm,
    decode_utterance,
    pad_pcm,
)
from speakrate.asr.installation import create_decoder
from speakrate.asr.lexicon import Lexicon, load_lexicon
from speakrate.segments import FRAMES_PER_SECOND

_PADDING_SECONDS = 0.1
_SKIP_PROBABILITY = 1e-20
_SCORE_SHIFT = 1024  # PocketSphinx's path scores omit the 10 low bits of the log likelihoods.


class LocatedWord(NamedTuple):
    position: int
    """Its index in the words that were searched."""
    start: float
    end: float
    score: float
    """Log likelihood in nats, relative to the best senone of each frame: 0 or less."""


class WordLocator:
    def __init__(self, lexicon: Lexicon, **options: Any) -> None:
        self._lexicon = lexicon
        self._vocabulary: set[str] = set()
        # With `compallsen`, scores are relative to the best of all senones, not of the active
        # ones, and so are comparable between utterances.
        self._decoder = create_decoder(
            compallsen=True, **ALIGNMENT_OPTIONS, **WIDE_BEAMS, **options
        )

    def locate(
        self, samples: np.ndarray, words: Sequence[str], *, max_skip: int | None = None
    ) -> list[LocatedWord]:
        """Align consecutive `words` to 16 kHz samples; empty if there is no complete path.

        All words are aligned if `max_skip` is None. Otherwise the path starts at one of the first
        `max_skip + 1` words and ends at any later word.
        """
        if not words or not samples.any():
            return []
        for word in words:
            if word not in self._vocabulary:
                add_word(word, self._lexicon, self._decoder)
                self._vocabulary.add(word)
        self._activate_grammar(words, max_skip)
        decode_utterance(self._decoder, pad_pcm(convert_to_pcm(samples), _PADDING_SECONDS))
        if self._decoder.hyp() is None:
            return []
        decoded = [
            (
                word,
                segment.start_frame / FRAMES_PER_SECOND - _PADDING_SECONDS,
                (segment.end_frame + 1) / FRAMES_PER_SECOND - _PADDING_SECONDS,
                _SCORE_SHIFT * math.log(max(segment.ascore, sys.float_info.min)),
            )
            for segment in self._decoder.seg()
            if (word := segment.word.partition("(")[0]) in self._vocabulary
        ]
        path = [word for word, *_ in decoded]
        if max_skip is None and len(path) < len(words):
            return []
        first = next(i for i in range(len(words)) if list(words[i : i + len(path)]) == path)
        return [LocatedWord(first + index, *entry[1:]) for index, entry in enumerate(decoded)]

    def _activate_grammar(self, words: Sequence[str], max_skip: int | None) -> None:
        """State `i` is the position before word `i`."""
        final_state = len(words)
        arcs: list[tuple] = [(index, index + 1, 1.0, word) for index, word in enumerate(words)]
        if max_skip is not None:
            entries = range(1, min(max_skip + 1, len(words)))
            arcs += [(0, index + 1, _SKIP_PROBABILITY, words[index]) for index in entries]
            arcs += [(index, final_state, 1.0) for index in range(1, final_state)]
        self._decoder.add_fsg("words", self._decoder.create_fsg("words", 0, final_state, arcs))
        self._decoder.activate_search("words")


@lru_cache(maxsize=1)
def load_locator(user_lexicon: Path | None) -> WordLocator:
    return WordLocator(load_lexicon(user_lexicon))
