"""The Buckeye corpus (Pitt et al. 2007): interviews, with manually corrected phone times.

Layout: `s01/s0101a.wav` with `s0101a.phones` and `s0101a.words`, unzipped. An utterance is a run
of the interviewee's phones between long pauses, the interviewer, or untranscribed speech.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from local import Options, SkippedUtterance
from speakrate.audio.files import index_audio_by_stem
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.alignments import crop_segments
from speakrate.formats.datadir import Utterance
from speakrate.formats.xlabel import read_xlabel
from speakrate.hmm.notation import TIMIT_TO_ARPABET
from speakrate.measures.scoring import SYLLABIC
from speakrate.segments import SILENCE, Segment

SOURCE = "https://buckeyecorpus.osu.edu (free, after registration)"
OPTIONS: set[str] = set()

_CONSONANTS = "b ch d dh f g hh jh k l m n ng p r s sh t th v w y z zh"
_PAUSES = ("SIL", "VOCNOISE", "NOISE")
# Labels outside the corpus's documented phone set, mapped by their spelling.
_STRAY_LABELS = {
    "a": "AH1",
    "e": "EH1",
    "i": "IH1",
    "id": "IH1",
    "no": "OW1",
    "iyih": "IY1",
    "uwix": "UW1",
    "h": "HH",
    "hhn": "HH",
    "x": "HH",
    "an": "AH1",
}
_TO_ARPABET = {
    **{consonant: consonant.upper() for consonant in _CONSONANTS.split()},
    **TIMIT_TO_ARPABET,
    # A final `n` marks a nasalised vowel.
    **{f"{label}n": phone for label, phone in TIMIT_TO_ARPABET.items() if phone.endswith("1")},
    **_STRAY_LABELS,
    **dict.fromkeys(_PAUSES, SILENCE),
}
_MAX_PAUSE_SECONDS = 0.5
_MIN_WORD_SECONDS = 0.02


def read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]:
    audio = index_audio_by_stem(root)
    for path in find_files(root):
        if path.suffix.lower() != ".phones":
            continue
        if path.stem.lower() not in audio:
            raise SpeakrateError(f"{path}: no audio file has that name. Unzip all of the corpus.")
        yield from _read_interview(path, audio[path.stem.lower()])


def _read_interview(path: Path, audio: Path) -> Iterator[Utterance | SkippedUtterance]:
    word_file = path.with_suffix(".words")
    words = _read_labels(word_file) if word_file.exists() else []
    groups = groupby(_read_labels(path), _is_utterance_boundary)
    runs = [list(run) for is_boundary, run in groups if not is_boundary]
    speech_runs = (run for run in runs if any(phone.label.islower() for phone in run))
    for number, run in enumerate(speech_runs):
        key = f"{path.stem}_{number:04}"
        span = (run[0].start, run[-1].end)
        phones = []
        marks = []
        for segment in crop_segments(run, *span):
            label = _TO_ARPABET.get(segment.label)
            if label is None:
                yield SkippedUtterance(key, f"'{segment.label}' in {path.name} is not a phone")
                break
            phones.append(segment._replace(label=label))
            suffix = SYLLABIC if label[-1].isdigit() else ""
            marks.append(segment._replace(label=segment.label + suffix))
        else:
            spoken = (
                w.label for w in crop_segments(words, *span) if w.duration > _MIN_WORD_SECONDS
            )
            yield Utterance(
                key,
                path.stem[:3],
                str(audio),
                " ".join(spoken),
                recording=path.stem,
                span=span,
                phones=phones,
                marks=marks,
            )


def _read_labels(path: Path) -> list[Segment]:
    """Without the transcribers' annotations, as in `t;` and `ae+1`."""
    return [
        segment._replace(label=re.split(r"[;+\s]", segment.label)[0])
        for segment in read_xlabel(path)
        if segment.duration > 0
    ]


def _is_utterance_boundary(phone: Segment) -> bool:
    if phone.label in _PAUSES:
        return phone.duration > _MAX_PAUSE_SECONDS
    return not phone.label.islower()
