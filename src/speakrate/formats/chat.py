"""CLAN's CHAT transcripts (`.cha`): main tiers with time bullets, and `%wor` word times.

The words are those spoken, so repetitions and retracings stay; corpus libraries remove them.
"""

import re
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import Interval, make_turn
from speakrate.formats.text import read_text
from speakrate.segments import Segment

# CLAN shows the delimiter as a bullet, and text copied from it keeps that character.
_BULLET = re.compile(r"[\x15•](?:%\w+:\"[^\"]*\"_)?(\d{1,12})_(\d{1,12})-?[\x15•]")
_MAIN_TIER = re.compile(r"\*([^:\s]+):(.*)", re.DOTALL)
_NON_WORD = re.compile(r"[&+0].*|xxx|yyy|www")  # Events, fragments, omitted and unknown words.


def read_chat(path: Path) -> list[Interval]:
    """The utterances that have a time bullet. The speaker is the participant's code."""
    turns: list[Interval] = []
    is_timed = False
    for line in re.split(r"\n(?=[*%@])", read_text(path)):
        if utterance := _MAIN_TIER.match(line):
            bullets = _BULLET.findall(line)
            is_timed = bool(bullets)
            if is_timed:
                start = int(bullets[0][0]) / 1000
                end = int(bullets[-1][1]) / 1000
                text = _extract_words(utterance[2])
                location = f"{path}: *{utterance[1]}: {text[:40]}"
                turns.append(make_turn(start, end, utterance[1], text, location))
        elif line.startswith("%wor:") and is_timed:
            parts = _BULLET.split(line.removeprefix("%wor:"))
            words = (
                Segment(int(first) / 1000, int(last) / 1000, _extract_words(word))
                for word, first, last in zip(parts[::3], parts[1::3], parts[2::3], strict=False)
            )
            turns[-1] = turns[-1]._replace(words=tuple(word for word in words if word.label))
    if not turns:
        raise SpeakrateError(
            f"{path}: no utterance has a time bullet. Link the transcript to its audio in CLAN."
        )
    return turns


def _extract_words(tier_text: str) -> str:
    text = re.sub(r"\[[^\]]*\]|\([\d:.]*\)|(?<!\+)<|>", " ", _BULLET.sub(" ", tier_text))
    words = []
    for token in text.replace("&-", "").split():  # `&-` marks a filler, which is spoken.
        # Parentheses hold sounds that were not spoken; `@` begins a form marker.
        word = re.sub(r"\([^)]*\)|@.*|[^\w'’+\-\u0300-\u1fff]", "", token)  # noqa: RUF001
        if not _NON_WORD.fullmatch(token) and re.search(r"\w", word):
            words.append(word.replace("+", "").replace("_", " "))
    return " ".join(words)
