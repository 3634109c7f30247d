"""The spoken words of a transcript, without speaker labels, time stamps and annotations."""

import html
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from speakrate.errors import SpeakrateError

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,:-]\d{1,3})?"
_TIME_RANGE = rf"[\[(#]?{_CLOCK}(?:\s*(?:-->|[-\u2013])\s*{_CLOCK})?[\])#]?"
# Times before a line's text: clock times, Audacity's seconds, and TIMIT's sample numbers.
_LEADING_TIMES = re.compile(
    rf"^\s*(?:{_TIME_RANGE}(?!\w)(?!\s*[ap]\.?m\b)|\d+[.,]\d+\s+\d+[.,]\d+\s|0\s+\d{{4,}}\s"
    r"|\d+\t\d+\t|\[[\d.,\s:>s-]+\])[\s:-]*",
    re.IGNORECASE,
)
# Inside a line, `10:30` is speech; a time with seconds is not.
_INLINE_TIME = re.compile(r"\d{1,3}:\d\d(?::\d\d(?:[.,:-]\d{1,3})?|[.,]\d{1,3})")
_SUBTITLE_MARKUP = re.compile(r"\AWEBVTT.*|^\d+[ \t]*\n(?=.*-->)", re.MULTILINE)
_MAX_ANNOTATION_WORDS = 6
"""Longer text in round brackets is a spoken parenthesis."""
_ANNOTATION = re.compile(
    r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|【[^【】]*】|\(\([^()]*\)\)|\*[^\s*]+(?: [^\s*]+){0,2}\*"
    rf"|[(\uff08]\s*(?:[^\s()\uff09]+\s+){{0,{_MAX_ANNOTATION_WORDS - 1}}}[^\s()\uff09]*[)\uff09]"
)
_WORD_SEPARATOR = re.compile(r"[\s\u200b\u2013\u2014…_/\u1361\u3001\u3002\uff0c]+|--+|\.{2,}")

_GENERIC_NAME = r"(?i:speaker|spk|sprecher|locuteur|hablante)[ _-]?(?:\d+|[A-Z]\b)"
_INLINE_LABEL = re.compile(rf"(?<=\S)[ \t]+(?={_GENERIC_NAME}\]?:)")
_LABEL = re.compile(
    rf"[\s>*-]*(?:[\[(<]?(?P<generic>{_GENERIC_NAME})(?:[\])>]:?|\s*$|\s+-\s)"
    r"|[\[(]?(?P<name>[^\W\d][\w.'\u2019 #-]{0,39}?)[\])]?"
    rf"(?:\s*(?:{_TIME_RANGE}|\([^()]*\))?\s*(?::\**(?!\d|//)|\uff1a)|\s+{_TIME_RANGE}\s*$))"
)
_MAX_NAME_WORDS = 4
_MAX_HEADER_WORDS = 30
"""Text before a dialogue's first label, up to this long, is its title."""

# Scripts that are written without spaces, and the longest mean word length, in characters, of
# text that has been segmented into words.
_UNSPACED_SCRIPTS = (
    (re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+"), 3.5),
    (re.compile(r"[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]+"), 8),
)


class Word(NamedTuple):
    text: str
    speaker: str = ""


def split_spoken_words(text: str) -> list[str]:
    """Whitespace-separated words in any script. `well-known` and `3.5` are one word each."""
    text = _INLINE_TIME.sub(" ", _ANNOTATION.sub(" ", html.unescape(text)))
    tokens = _WORD_SEPARATOR.split(unicodedata.normalize("NFC", text))
    return [token for token in tokens if any(map(str.isalnum, token))]


def parse_transcript(text: str) -> list[Word]:
    """The spoken words, each with the speaker label in effect."""
    text = _INLINE_LABEL.sub("\n", _SUBTITLE_MARKUP.sub("", text))
    lines = [_LEADING_TIMES.sub("", line) for line in text.splitlines()]
    lines = [line for line in lines if line.strip()]
    labels = _find_labels(lines)
    turns: list[tuple[str, list[str]]] = [("", [])]
    for index, line in enumerate(lines):
        if index in labels:
            speaker, end = labels[index]
            turns.append((speaker, []))
            line = _LEADING_TIMES.sub("", line[end:])
        turns[-1][1].append(line)
    words = [
        [Word(word, speaker) for word in split_spoken_words(" ".join(turn_lines))]
        for speaker, turn_lines in turns
    ]
    if labels and len(words[0]) <= _MAX_HEADER_WORDS:
        del words[0]
    return [word for turn_words in words for word in turn_words]


def check_word_spacing(words: list[str]) -> None:
    """Raise if the text is mostly in a script that has no spaces between its words."""
    text = " ".join(words)
    for script, max_mean_length in _UNSPACED_SCRIPTS:
        runs = script.findall(text)
        character_count = sum(map(len, runs))
        if 2 * character_count > len(text) and character_count > max_mean_length * len(runs):
            raise SpeakrateError(
                "the text has no spaces between its words, so they cannot be counted. Segment it "
                "into words, or use `speakrate estimate` for syllable rates."
            )


def _find_labels(lines: list[str]) -> dict[int, tuple[str, int]]:
    """By line index: the speaker's name and the offset at which the label ends."""
    candidates = {}
    for index, line in enumerate(lines):
        if (match := _LABEL.match(line)) and _is_name(name := match["generic"] or match["name"]):
            candidates[index] = name.strip(), match.end()
    counts = Counter(name for name, _ in candidates.values())
    # In prose, a line may start with `Listen:`. A dialogue starts with a label or repeats one.
    is_dialogue = (
        0 in candidates
        or max(counts.values(), default=0) > 1
        or 2 * len(candidates) > len(lines)
        or any(re.fullmatch(_GENERIC_NAME, name) for name in counts)
    )
    return candidates if is_dialogue else {}


def _is_name(text: str) -> bool:
    parts = text.split()
    if len(parts) == 1 or re.fullmatch(_GENERIC_NAME, text):
        return True
    return len(parts) <= _MAX_NAME_WORDS and not (parts[0][0].islower() or parts[-1][0].islower())
