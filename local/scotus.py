"""Long recordings with speaker turns, like the paper's Supreme Court arguments.

Each recording `NAME.wav` has a turn table, `NAME.tsv` (`speaker`, `start`, `end`, `text`),
and, if it has been aligned, `NAME.TextGrid`, `NAME.mlf` or `NAME.ctm` for the whole recording.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from local import Options
from speakrate.audio.files import is_audio
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.alignments import ALIGNMENT_SUFFIXES, ImportedAlignments
from speakrate.formats.datadir import Utterance
from speakrate.formats.turn_tables import read_turn_table

SOURCE = "https://www.oyez.org, with turn tables of your own"
OPTIONS: set[str] = set()


def read(root: Path, options: Options) -> Iterator[Utterance]:
    files = {(path.with_suffix(""), path.suffix.lower()): path for path in find_files(root)}

    def find_sidecar(audio: Path, suffixes: Sequence[str]) -> Path | None:
        keys = ((audio.with_suffix(""), suffix) for suffix in suffixes)
        return next((files[key] for key in keys if key in files), None)

    for audio in filter(is_audio, files.values()):
        table = find_sidecar(audio, (".tsv", ".csv"))
        alignment_file = find_sidecar(audio, ALIGNMENT_SUFFIXES)
        if table is None:
            raise SpeakrateError(f"{audio}: it has no table of turns. Add {audio.stem}.tsv.")
        alignments = ImportedAlignments(alignment_file) if alignment_file else None
        for number, turn in enumerate(read_turn_table(table)):
            key = f"{audio.stem}_{number:05}"
            span = (turn.start, turn.end)
            utterance = Utterance(key, turn.speaker, str(audio), turn.label, audio.stem, span)
            alignment = alignments.find_alignment(utterance) if alignments else None
            yield replace(utterance, phones=alignment.phones if alignment else None)
