"""Recognizes and aligns English in a recording of any length, and refuses other languages."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakrate.asr.aligner import SAMPLE_RATE, load_aligner
from speakrate.asr.language_check import LanguageStatistics, check_language, recognize_and_score
from speakrate.asr.pieces import DetectedSpeech
from speakrate.asr.transcript_aligner import shift_segments
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.formats.alignments import Alignment
from speakrate.parallel import map_in_parallel
from speakrate.segments import Segment


class Piece(NamedTuple):
    start: float
    samples: np.ndarray
    nuclei: np.ndarray
    """Seconds from `start`."""


def recognize_recording(
    channel: Channel, speech: DetectedSpeech, lexicon: Path | None, jobs: int
) -> Alignment:
    pieces = (
        Piece(start, samples, speech.get_nuclei(start, end) - start)
        for (start, end), samples in zip(
            speech.pieces, channel.cut(speech.pieces, SAMPLE_RATE), strict=True
        )
    )
    words: list[Segment] = []
    phones: list[Segment] = []
    total = LanguageStatistics()
    results = map_in_parallel(partial(_recognize_piece, lexicon), pieces, jobs=jobs)
    with closing(results):
        for alignment, statistics in results:
            words += alignment.words or []
            phones += alignment.phones
            total += statistics
            check_language(total, is_complete=False)
    check_language(total, is_complete=True)
    return Alignment(phones, words)


def _recognize_piece(lexicon: Path | None, piece: Piece) -> tuple[Alignment, LanguageStatistics]:
    text, statistics = recognize_and_score(piece.samples, piece.nuclei, lexicon)
    if not text:
        return Alignment([], []), statistics
    try:
        aligned = load_aligner(lexicon).align(piece.samples, text)
    except SpeakrateError as error:
        raise SpeakrateError(
            f"the words recognized from {piece.start:.0f} s on cannot be aligned: {error}. Give "
            "a transcript."
        ) from None
    phones = shift_segments(aligned.phones, piece.start)
    return Alignment(phones, shift_segments(aligned.words, piece.start)), statistics
