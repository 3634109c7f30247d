"""The ICSI transcriptions of Switchboard: telephone speech with manually marked syllables.

Layout: sets such as `train-ws97-i/`, with `syl/20/2073B/sw2073B-ws97-i-0025.syl` and the audio
under `wav/`. The default is the paper's 5,119 utterances: `train-ws96-i` and `train-ws97-i`, but
not `misc-ws97-i`, whose files are named `-ws97-a-`. The option `release` selects the files whose
names contain it instead.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from local import Options, SkippedUtterance
from speakrate.audio.files import index_audio_by_stem, open_recording
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance
from speakrate.formats.xlabel import read_xlabel
from speakrate.segments import MAX_OVERHANG_SECONDS

SOURCE = "ICSI's Switchboard Transcription Project (the audio is licensed by the LDC, LDC97S62)"
OPTIONS = {"release"}
_PAPER_FILES = r"-ws9[67]-i-"
_PAUSES = {"h#", "sil"}


def read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]:
    audio = index_audio_by_stem(root)
    pattern = re.escape(options["release"]) if "release" in options else _PAPER_FILES
    for path in find_files(root):
        if path.suffix.lower() != ".syl" or not re.search(pattern, path.stem, re.IGNORECASE):
            continue
        if not audio:
            raise SpeakrateError(f"{path}: no audio under {root}. Unpack `wav/` too.")
        try:
            yield _read_utterance(path, audio.get(path.stem.lower()))
        except SpeakrateError as error:
            yield SkippedUtterance(path.stem, str(error))


def _read_utterance(path: Path, audio: Path | None) -> Utterance:
    if audio is None:
        raise SpeakrateError(f"{path}: no audio file has that name.")
    segments = read_xlabel(path)
    # A syllable is a line with any phone that is not a pause, whatever its number of vowels.
    syllable_count = sum(
        any(phone.partition("_")[0] not in _PAUSES for phone in segment.label.lower().split())
        for segment in segments
    )
    duration = open_recording(audio).duration
    if segments and segments[-1].end > duration + MAX_OVERHANG_SECONDS:
        raise SpeakrateError(
            f"{path}: its labels end at {segments[-1].end:.2f} s, but its audio lasts "
            f"{duration:.2f} s."
        )
    call_side = path.stem.partition("-")[0]
    return Utterance(path.stem, call_side, str(audio), syllables=syllable_count)
