"""Aligns an English transcript to a recording of any length, and refuses one that does not fit."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakrate.asr.aligner import SAMPLE_RATE, load_aligner
from speakrate.asr.fit_checks import (
    MAX_TRANSCRIPT_COST,
    FitStatistics,
    TranscriptMismatchError,
    check_coverage,
    check_omitted_passages,
    compute_fit,
    find_uncovered,
)
from speakrate.asr.pieces import MAX_UNDIVIDED_SECONDS, DetectedSpeech
from speakrate.asr.word_locator import LocatedWord, load_locator
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.segments import SILENCE, UNKNOWN_SPEECH, Segment

_LOOKAHEAD_SECONDS = 2.0
"""Decoded past a cut, so that the words before the cut do not depend on where the path ends."""
_MIN_SKIP_WORDS = 30
_MAX_SKIP_WORDS = 400
_SEARCHED_SYLLABLES_PER_NUCLEUS = 2
_SEARCH_MARGIN_WORDS = 10
_MAX_UNALIGNED_FRACTION = 0.25
_MIN_WORD_SECONDS = 0.08


class TranscriptAlignment(NamedTuple):
    words: list[Segment | None]
    """One for each transcript word; None if it was not spoken."""
    phones: list[Segment]
    unaligned_count: int
    """Words that were not located. Those that are in `words` have an interpolated `SPN` phone."""


class TranscriptAligner:
    """For one recording, and words from `split_words`."""

    def __init__(
        self,
        words: Sequence[str],
        syllable_counts: Sequence[int],
        speech: DetectedSpeech,
        lexicon: Path | None,
    ) -> None:
        self._words = words
        self._speech = speech
        self._lexicon = lexicon
        self._syllable_counts = syllable_counts
        self._word_segments: list[Segment | None] = [None] * len(words)
        self._phones: list[Segment] = []

    def align(self, channel: Channel) -> TranscriptAlignment:
        if self._speech.duration <= MAX_UNDIVIDED_SECONDS:
            self._align_whole(channel.samples(SAMPLE_RATE))
        else:
            self._align_pieces(channel)
        unaligned_count = self._word_segments.count(None)
        if unaligned_count > _MAX_UNALIGNED_FRACTION * len(self._words):
            raise TranscriptMismatchError(
                f"{unaligned_count} of its {len(self._words)} words were not found"
            )
        nuclei = self._speech.nuclei[~self._speech.is_filled_pause]
        uncovered_count = int(find_uncovered(self._get_word_spans(), nuclei).sum())
        interpolated = self._interpolate_unaligned_words()
        interpolated_syllables = sum(self._syllable_counts[index] for index in interpolated)
        check_omitted_passages(self._get_word_spans(), nuclei)
        check_coverage(uncovered_count - interpolated_syllables, len(nuclei))
        return TranscriptAlignment(self._word_segments, sorted(self._phones), unaligned_count)

    def _get_word_spans(self) -> np.ndarray:
        return np.array([word[:2] for word in self._word_segments if word])

    def _align_whole(self, samples: np.ndarray) -> None:
        located = load_locator(self._lexicon).locate(samples, self._words)
        if not located:
            raise TranscriptMismatchError("its words cannot be aligned")
        cost = self._compute_fit(located, 0, 0.0, self._speech.duration).cost
        if cost > MAX_TRANSCRIPT_COST:
            raise TranscriptMismatchError(
                f"the alignment cost is {cost:.1f}, and the limit is {MAX_TRANSCRIPT_COST}"
            )
        self._align_phones(samples, 0.0, 0, len(self._words))

    def _align_pieces(self, channel: Channel) -> None:
        """After a piece that does not fit, the search resumes at any of the next words."""
        speech = self._speech
        cumulative_syllables = [0, *accumulate(self._syllable_counts)]
        windows = [(start, end + _LOOKAHEAD_SECONDS) for start, end in speech.pieces]
        next_word = 0
        aligned_until = 0.0
        rejected_nucleus_count = 0
        for (cut_start, cut), window in zip(
            speech.pieces, channel.cut(windows, SAMPLE_RATE), strict=True
        ):
            start = max(cut_start, aligned_until)
            samples = window[round((start - cut_start) * SAMPLE_RATE) :]
            max_skip = _MIN_SKIP_WORDS + 2 * speech.count_nuclei(aligned_until, start)
            max_skip = min(max_skip, _MAX_SKIP_WORDS, len(self._words) - next_word)
            syllable_limit = cumulative_syllables[next_word + max_skip] + (
                _SEARCHED_SYLLABLES_PER_NUCLEUS
                * speech.count_nuclei(start, cut + _LOOKAHEAD_SECONDS)
            )
            end_word = bisect_left(cumulative_syllables, syllable_limit) + _SEARCH_MARGIN_WORDS
            located = load_locator(self._lexicon).locate(
                samples, self._words[next_word:end_word], max_skip=max_skip
            )
            located = [word for word in located if start + word.start < cut]
            if located and self._accept_piece(samples, located, next_word, start, cut):
                next_word += located[-1].position + 1
                aligned_until = self._phones[-1].end
                continue
            rejected_nucleus_count += speech.count_nuclei(start, cut)
            if rejected_nucleus_count > 2 * _MAX_UNALIGNED_FRACTION * len(speech.nuclei):
                raise TranscriptMismatchError(
                    f"its words do not match most of the speech up to {cut:.0f} s"
                )

    def _accept_piece(
        self, samples: np.ndarray, located: list[LocatedWord], offset: int, start: float, cut: float
    ) -> bool:
        """Align the phones if the words fit. `offset` is the index of the first searched word."""
        length = max(cut - start, located[-1].end)
        if self._compute_fit(located, offset, start, start + length).cost > MAX_TRANSCRIPT_COST:
            return False
        first_word = offset + located[0].position
        try:
            piece = samples[: round(length * SAMPLE_RATE)]
            self._align_phones(piece, start, first_word, first_word + len(located))
        except SpeakrateError:
            return False
        return True

    def _compute_fit(
        self, located: list[LocatedWord], offset: int, start: float, end: float
    ) -> FitStatistics:
        nuclei = self._speech.get_nuclei(start, end)
        syllable_counts = [self._syllable_counts[offset + word.position] for word in located]
        return compute_fit(located, syllable_counts, nuclei - start)

    def _align_phones(self, samples: np.ndarray, start: float, first: int, end: int) -> None:
        alignment = load_aligner(self._lexicon).align(samples, " ".join(self._words[first:end]))
        self._word_segments[first:end] = shift_segments(alignment.words, start)
        self._phones += shift_segments(alignment.phones, start)

    def _interpolate_unaligned_words(self) -> list[int]:
        """Spread runs of unaligned words over gaps that hold speech. Returns their indices."""
        interpolated: list[int] = []
        segments = self._word_segments
        sentinel = Segment(self._speech.duration, self._speech.duration, "")
        previous_index = -1
        gap_start = 0.0
        for index, following in enumerate([*segments, sentinel]):
            if following is None:
                continue
            missing = range(previous_index + 1, index)
            has_speech = 2 * self._speech.count_nuclei(gap_start, following.start) >= len(missing)
            has_room = following.start - gap_start >= _MIN_WORD_SECONDS * len(missing)
            if missing and has_speech and has_room:
                edges = np.linspace(gap_start, following.start, len(missing) + 1).tolist()
                for position, start, end in zip(missing, edges, edges[1:], strict=False):
                    segments[position] = Segment(start, end, self._words[position])
                    self._phones.append(Segment(start, end, UNKNOWN_SPEECH))
                interpolated += missing
            previous_index = index
            gap_start = following.end
        return interpolated


def shift_segments(segments: Sequence[Segment], offset: float) -> list[Segment]:
    """The spoken segments, later by `offset` seconds."""
    return [
        Segment(start + offset, end + offset, label)
        for start, end, label in segments
        if label != SILENCE
    ]
