"""TIMIT (Garofolo et al. 1993): read American English with phoneticians' time marks.

Layout: the disc's `TEST/DR1/FAKS0/SI943.WAV` in either case, or NLTK's `dr1-fvmh0/si836.wav`.
The option `part` is `test` (the default: without SA1 and SA2, as in the paper), `train` or `all`.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import open_recording
from speakrate.errors import SpeakrateError, suggest_name
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance
from speakrate.formats.text import parse_number, read_numbered_lines, read_text
from speakrate.hmm.notation import TIMIT_TO_ARPABET
from speakrate.measures.scoring import SYLLABIC
from speakrate.segments import Segment

SOURCE = "the LDC (LDC93S1, https://catalog.ldc.upenn.edu/LDC93S1)"
OPTIONS = {"part"}

_PARTS = ("test", "train", "all")
_RELEASES = {f"{stop}cl": (stop,) for stop in "bgpk"} | {"dcl": ("d", "jh"), "tcl": ("t", "ch")}
_NUCLEI = {phone for phone, arpabet in TIMIT_TO_ARPABET.items() if arpabet[-1].isdigit()}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    part = options.get("part", "test")
    if part not in _PARTS:
        raise SpeakrateError(f"TIMIT has no part '{part}'. {suggest_name(part, _PARTS)}")
    files = {(path.parent, path.name.lower()): path for path in find_files(root)}
    for (directory, name), path in files.items():
        sentence = name.removesuffix(".phn")
        if sentence == name or not _is_in_part(directory, sentence, part):
            continue
        audio = files.get((directory, f"{sentence}.wav"))
        audio = audio or files.get((directory, f"{sentence}.wav.wav"))
        if audio is None:
            raise SpeakrateError(f"{path}: no audio file has that name. Copy the corpus again.")
        segments = _read_phones(path, open_recording(audio).sample_rate)
        prompt = files.get((directory, f"{sentence}.txt"))
        yield Utterance(
            sentence,
            directory.name.lower(),
            str(audio),
            " ".join(read_text(prompt).split()[2:]) if prompt else "",
            phones=_convert_to_arpabet(segments),
            marks=[
                Segment(start, end, phone + SYLLABIC if phone in _NUCLEI else phone)
                for start, end, phone in segments
            ],
        )


def _is_in_part(speaker_directory: Path, sentence: str, part: str) -> bool:
    disc_part = speaker_directory.parent.parent.name.lower()
    is_in_other_part = disc_part in ("test", "train") and disc_part != part
    return part == "all" or not (is_in_other_part or sentence.startswith("sa"))


def _read_phones(path: Path, sample_rate: int) -> list[Segment]:
    segments = []
    for location, line in read_numbered_lines(path):
        if len(fields := line.split()) != 3:
            raise SpeakrateError(f"{location}: write each line as START END PHONE, in samples.")
        start, end = (parse_number(text, location) / sample_rate for text in fields[:2])
        segments.append(Segment(start, end, fields[2].lower()))
    return segments


def _convert_to_arpabet(segments: list[Segment]) -> list[Segment]:
    """A closure is merged with its release, and an epenthetic silence with the previous phone."""
    phones: list[Segment] = []
    previous = ""
    for start, end, phone in segments:
        label = TIMIT_TO_ARPABET.get(phone, phone.upper())
        if phone in _RELEASES.get(previous, ()):
            start = phones.pop().start
        elif phone == "epi" and phones:
            start, _, label = phones.pop()
        phones.append(Segment(start, end, label))
        previous = phone
    return phones
