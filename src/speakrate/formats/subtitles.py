"""WebVTT and SRT subtitles, through webvtt-py, with the speakers that their cues name."""

import re
from collections import Counter
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import Interval, make_turn
from speakrate.formats.text import read_text

_BRACKETED_NAME = re.compile(
    r"\[([^\]]+)\]:\s*(.*)|[\[(](speaker[ _]?\w+)[\])]\s*(.*)", re.IGNORECASE
)
_PLAIN_NAME = re.compile(r"(?:>>|-)?\s*([^:\s][^:]{0,59}):(?:\s+(.*)|$)")
_SOUND_DESCRIPTION = re.compile(r"(\[[^\]]*\]|\([^)]*\)|[♪♫\s])+")


def read_subtitles(path: Path) -> list[Interval]:
    """A turn for each cue and voice. Cues that only describe a sound are skipped."""
    import webvtt

    text = read_text(path).lstrip()
    is_vtt = text.startswith("WEBVTT")
    try:
        document = webvtt.from_buffer(text.split("\n"), "vtt" if is_vtt else "srt")
    except webvtt.WebVTTError as error:
        raise SpeakrateError(
            f"{path}: not readable subtitles ({error}). Export them again."
        ) from None
    for issue in document.parse_issues:
        if any("->" in line or re.match(r"\d+:\d\d", line) for line in issue.lines):
            raise SpeakrateError(f"{path}: {issue}. Correct that cue.")
    is_rolling = "><c>" in text  # YouTube's automatic captions repeat the previous line.
    turns = []
    previous_line = None
    for caption in document.captions:
        start = caption.start_time.in_milliseconds() / 1000
        end = caption.end_time.in_milliseconds() / 1000
        for span in re.split(r"(?=<v[ .])", caption.raw_text):
            cue = webvtt.Caption(text=span.split("\n"))
            lines = [" ".join(line.split()) for line in cue.text.split("\n") if line.strip()]
            if is_rolling and lines:
                is_repeated = lines[0] == previous_line
                previous_line = lines[-1]
                lines = lines[1:] if is_repeated else lines
            if lines:
                location = f"{path}: the cue at {caption.start}"
                turns.append(make_turn(start, end, cue.voice or "", " ".join(lines), location))
    turns = [turn for turn in turns if not _SOUND_DESCRIPTION.fullmatch(turn.text)]
    turns = list(map(split_bracketed_name, turns))
    return turns if any(turn.speaker for turn in turns) else _split_plain_names(turns)


def split_bracketed_name(turn: Interval) -> Interval:
    """WhisperX begins a text with `[SPEAKER_00]:`, and whisper.cpp with `(speaker 0)`."""
    match = _BRACKETED_NAME.fullmatch(turn.text)
    if turn.speaker or not match:
        return turn
    return _set_speaker(turn, match[1] or match[3], match[2] or match[4] or "")


def _split_plain_names(turns: list[Interval]) -> list[Interval]:
    """Zoom begins a cue with `Name:`; a cue without one continues the previous speaker."""
    matches = [_PLAIN_NAME.fullmatch(turn.text) for turn in turns]
    counts = Counter(match[1] for match in matches if match)
    is_every_cue = len(turns) > 1 and all(matches)
    # A colon also occurs inside sentences: "He said: go".
    names = {
        name
        for name, count in counts.items()
        if is_every_cue or count > 1 or not any(word[0].islower() for word in name.split())
    }
    named = [match if match and match[1] in names else None for match in matches]
    named_count = sum(map(bool, named))
    if not named_count or not (2 * named_count > len(turns) or (named[0] and named_count > 1)):
        return turns
    speaker = ""
    result = []
    for turn, match in zip(turns, named, strict=True):
        speaker = match[1].strip() if match else speaker
        result.append(_set_speaker(turn, speaker, (match[2] or "") if match else turn.text))
    return result


def _set_speaker(turn: Interval, speaker: str, text: str) -> Interval:
    return turn._replace(speaker=speaker, label=text, text=text)
