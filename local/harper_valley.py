"""Harper Valley Bank (Wu et al. 2020, CC BY 4.0): role-played telephone calls, transcribed.

Layout: `audio/{agent,caller}/CALL.wav`, `transcript/CALL.json` and `metadata/CALL.json`, with or
without an enclosing `data/`. The option `part` selects `turns` (the default) or `silence`, the
spans in which neither side has a turn. `exclude_speakers` lists speaker ids to leave out.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from local import Options
from speakrate.audio.files import open_recording
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.formats.text import read_text

SOURCE = "https://github.com/cricketclub/gridspace-stanford-harper-valley"
OPTIONS = {"part", "exclude_speakers"}

_ROLES = ("agent", "caller")
_TURN_PADDING = 0.2  # Seconds.
_MAX_TURN_SECONDS = 15.0
_SILENCE_MARGIN = 0.6
_SILENCE_SECONDS = 4.0
_UNTRANSCRIBED_SPEECH = re.compile(r"<unk>|\[unintelligible\]|~")
_HAS_WORD = re.compile(r"(^|\s)\w")


class _Turn(NamedTuple):
    start: float
    end: float
    role: str
    text: str


def read(root: Path, options: Options) -> Iterator[Utterance]:
    part = options.get("part", "turns")
    if part not in ("turns", "silence"):
        raise SpeakrateError(f"the option `part` must be `turns` or `silence`, got '{part}'.")
    excluded = {str(speaker) for speaker in options.get("exclude_speakers", [])}
    directory = root / "data" if (root / "data").is_dir() else root
    for path in sorted(directory.glob("transcript/*.json")):
        turns, speakers = _read_call(path, directory / "metadata" / path.name)
        for role, speaker in speakers.items():
            audio = directory / "audio" / role / f"{path.stem}.wav"
            if speaker in excluded or not audio.exists():
                continue
            duration = open_recording(audio).duration
            spans = _merge_turns(turns, role) if part == "turns" else _find_silences(turns)
            recording = f"{path.stem}-{role}"
            for start, end, _, text in spans:
                if start < (end := min(end, duration)):
                    yield Utterance(
                        f"{recording}-{round(1000 * start):06}",
                        speaker,
                        str(audio),
                        text,
                        recording=recording,
                        span=(start, end),
                        channel=0,
                    )


def _read_call(transcript: Path, metadata: Path) -> tuple[list[_Turn], dict[str, str]]:
    """The turns in time order, and the speaker id of each role."""
    try:
        # `start_ms` indexes the audio; `offset_ms`, which the corpus's README names, does not.
        turns = [
            _Turn(
                row["start_ms"] / 1000,
                (row["start_ms"] + row["duration_ms"]) / 1000,
                row["speaker_role"],
                row["human_transcript"],
            )
            for row in json.loads(read_text(transcript))
        ]
        description = json.loads(read_text(metadata))
        return sorted(turns), {role: str(description[role]["speaker_id"]) for role in _ROLES}
    except (ValueError, LookupError, TypeError) as error:
        raise SpeakrateError(
            f"{transcript} or {metadata} is not Harper Valley JSON ({error!r}). "
            "Download the corpus again."
        ) from None


def _merge_turns(turns: list[_Turn], role: str) -> list[_Turn]:
    """One side's padded turns. Overlapping ones are merged, so that no word is cut in two."""
    merged: list[_Turn] = []
    for turn in (turn for turn in turns if turn.role == role):
        start = max(turn.start - _TURN_PADDING, 0)
        end = turn.end + _TURN_PADDING
        if merged and start < merged[-1].end:
            previous = merged.pop()
            text = f"{previous.text} {turn.text}"
            merged.append(_Turn(previous.start, max(end, previous.end), role, text))
        else:
            merged.append(_Turn(start, end, role, turn.text))
    return [
        turn
        for turn in merged
        if turn.end - turn.start <= _MAX_TURN_SECONDS
        and _HAS_WORD.search(turn.text)
        and not _UNTRANSCRIBED_SPEECH.search(turn.text)
    ]


def _find_silences(turns: list[_Turn]) -> Iterator[_Turn]:
    end = 0.0
    for turn, following in pairwise(turns):
        end = max(end, turn.end)
        start = end + _SILENCE_MARGIN
        if start + _SILENCE_SECONDS + _SILENCE_MARGIN <= following.start:
            yield _Turn(start, start + _SILENCE_SECONDS, "", "")
