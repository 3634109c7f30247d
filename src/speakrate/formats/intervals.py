"""Who speaks when: the interval type, and RTTM, STM, Kaldi `segments` and TextGrid tiers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from speakrate.errors import SpeakrateError, suggest_name
from speakrate.formats.datadir import read_segment_table, read_table
from speakrate.formats.text import parse_number, read_numbered_lines
from speakrate.segments import Segment

_OTHER_RTTM_TYPES = re.compile(
    "SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
_RTTM_TRAILING_FIELD = re.compile(r"<?N/?A>?|-?\d*\.\d+", re.IGNORECASE)
_RTTM_SPACED_ID = re.compile(r"\S+\s+([^<]*?[^<\s])\s+\d+\s+[\d.]+\s+[\d.]+\s+<NA>\s+<NA>\s+[^<\s]")
_STM_NON_SPEECH = re.compile(
    "inter_?segment_gap|excluded_region|ignore_time_segment_in_scoring", re.IGNORECASE
)


class Interval(NamedTuple):
    start: float
    end: float
    """-1 stands for the end of the recording."""
    speaker: str = ""
    label: str = ""
    local_name: bool = True
    """Whether the same name may be another person's in another recording, as diarizers' are."""
    text: str = ""
    """The words spoken, without markup or the speaker's name."""
    words: tuple[Segment, ...] = ()
    """Word times, where the file has them."""


class IgnoredOptionError(SpeakrateError):
    """An option that has no meaning for the file of turns that it came with."""


def make_turn(start: float, end: float, speaker: str, text: str, location: str) -> Interval:
    """An interval labelled with its text. `location` is for the error if the times are invalid."""
    if not 0 <= start <= end:
        raise SpeakrateError(
            f"{location}: it runs from {start} to {end} s; 0 <= start <= end must hold. Correct it."
        )
    return Interval(start, end, speaker, text, text=text)


def read_rttm(path: Path) -> dict[str, list[Interval]]:
    """The SPEAKER lines, by recording. Recording ids and speaker names may contain spaces."""
    turns = defaultdict(list)
    for location, line in read_numbered_lines(path):
        fields = line.split()
        if line.startswith((";", "#")) or _OTHER_RTTM_TYPES.fullmatch(fields[0].upper()):
            continue
        if fields[0].upper() != "SPEAKER" or len(fields) < 8:
            raise SpeakrateError(
                f"{location}: not an RTTM line. Write it as: "
                "SPEAKER FILE 1 START DURATION <NA> <NA> NAME <NA> <NA>"
            )
        if spaced_id := _RTTM_SPACED_ID.match(line):
            fields = [fields[0], spaced_id[1], *line[spaced_id.end(1) :].split()]
        name_fields = [fields[7], *takewhile(lambda field: "<NA>" not in field, fields[8:])]
        for _ in ("lookahead", "confidence"):
            if len(name_fields) > 1 and _RTTM_TRAILING_FIELD.fullmatch(name_fields[-1]):
                name_fields.pop()
        start, duration = (parse_number(text, location) for text in fields[3:5])
        turn = make_turn(start, round(start + duration, 9), " ".join(name_fields), "", location)
        turns[fields[1]].append(turn)
    if not turns:
        raise SpeakrateError(f"{path}: it has no SPEAKER lines. Make it again.")
    return dict(turns)


def read_stm(path: Path) -> dict[str, list[Interval]]:
    """NIST's segment time marks, by recording, without the segments that mark gaps."""
    turns = defaultdict(list)
    for location, line in read_numbered_lines(path):
        if line.startswith(";"):
            continue
        fields = line.split(maxsplit=5)
        if len(fields) < 5:
            raise SpeakrateError(
                f"{location}: not an STM line. Write it as: FILE CHANNEL SPEAKER START END TEXT"
            )
        text = re.sub(r"^<[^>]*>\s*", "", "".join(fields[5:]))
        if not (_STM_NON_SPEECH.fullmatch(fields[2]) or _STM_NON_SPEECH.fullmatch(text)):
            start, end = (parse_number(field, location) for field in fields[3:5])
            turns[fields[0]].append(make_turn(start, end, fields[2], text, location))
    return dict(turns)


def read_kaldi_segments(path: Path) -> dict[str, list[Interval]]:
    """By recording, with speakers from the `utt2spk` beside the file, if there is one."""
    speaker_table = path.with_name("utt2spk")
    speakers = read_table(speaker_table) if speaker_table.exists() else {}
    turns = defaultdict(list)
    for key, entry in read_segment_table(path).items():
        interval = Interval(entry.start, entry.end, speakers.get(key, ""), key, local_name=False)
        turns[entry.recording].append(interval)
    return dict(turns)


def read_tiers(path: Path, names: Sequence[str]) -> list[Interval]:
    """The labelled intervals of a TextGrid's named tiers. A tier's name is its speaker's."""
    from speakrate.formats.textgrid import read_interval_tiers

    tiers = read_interval_tiers(path)
    tier_names = [name for name, _ in tiers]
    if not names:
        raise make_tier_choice_error(path, tier_names)
    intervals = []
    for index in find_tiers(path, tier_names, names):
        name, segments = tiers[index]
        for start, end, label in segments:
            if label and end <= 0 and start < 0:
                raise SpeakrateError(
                    f"{path}: '{label}' in tier '{name}' ends at {end} s, before the audio begins. "
                    "Clear its label, or align the times in Praat with Modify > Shift times to."
                )
            if label:
                intervals.append(make_turn(max(start, 0.0), end, name.strip(), label, str(path)))
    return intervals


def find_tiers(path: Path, tier_names: Sequence[str], names: Sequence[str]) -> list[int]:
    """The index in `tier_names` of each of `names`, once. An exact match has priority."""
    indices = []
    for name in names:
        matches = [index for index, other in enumerate(tier_names) if other == name] or [
            index
            for index, other in enumerate(tier_names)
            if other.strip().casefold() == name.casefold()
        ]
        if len(matches) > 1:
            raise SpeakrateError(f"{path}: {len(matches)} tiers are named '{name}'. Rename some.")
        if not matches:
            advice = suggest_name(name, tier_names) if tier_names else "It has none; add one."
            raise SpeakrateError(f"{path}: no interval tier '{name}'. {advice}")
        indices += matches
    return list(dict.fromkeys(indices))


def make_tier_choice_error(path: Path, tier_names: Sequence[str]) -> SpeakrateError:
    return SpeakrateError(
        f"{path}: which tier has the turns? Name it with --tier, once for each speaker. "
        f"Its tiers are: {', '.join(tier_names)}."
    )
