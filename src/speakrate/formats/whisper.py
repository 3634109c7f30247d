"""The JSON that Whisper, WhisperX and whisper.cpp write."""

import json
from pathlib import Path
from typing import Any

from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import Interval, make_turn
from speakrate.formats.text import read_text
from speakrate.formats.times import parse_time
from speakrate.segments import Segment


def read_whisper_json(path: Path) -> list[Interval]:
    """A turn for each segment, with word times if it has them."""
    try:
        document = json.loads(read_text(path))
        if isinstance(document, dict):
            document = document[
                "transcription"
                if "segments" not in document and "transcription" in document
                else "segments"
            ]
        return [
            _parse_segment(segment, f"{path}: segment {number}")
            for number, segment in enumerate(document, start=1)
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SpeakrateError(
            f"{path}: not Whisper's JSON ({type(error).__name__}: {error}). It needs a list "
            "'segments', each with 'start' and 'end' in seconds."
        ) from None


def _parse_segment(segment: dict[str, Any], location: str) -> Interval:
    if "offsets" in segment:
        start, end = (
            parse_time(str(segment["offsets"][key]), location) / 1000 for key in ("from", "to")
        )
    else:
        start, end = (parse_time(str(segment[key]), location) for key in ("start", "end"))
    speaker = "" if segment.get("speaker") is None else str(segment["speaker"])
    turn = make_turn(start, end, speaker, " ".join((segment.get("text") or "").split()), location)
    words = []
    word_end = start
    for word in segment.get("words") or ():
        # WhisperX cannot align numerals, and gives them no times.
        word_start = word_end
        if word.get("start") is not None and word.get("end") is not None:
            word_start, word_end = (
                parse_time(str(word[key]), location) for key in ("start", "end")
            )
        words.append(
            Segment(word_start, word_end, (word.get("word") or word.get("text") or "").strip())
        )
    return turn._replace(words=tuple(words))
