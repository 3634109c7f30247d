"""An evaluation set: `audio/`, `reference.tsv` and, if syllables have time marks, `nuclei.tsv`.

`reference.tsv` has `utt`, `speaker` and `syllables`; `text` is optional, and so are
`first_language` and `accent`, by which scores are then grouped. `nuclei.tsv` has `utt`,
`start` and `end`.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import index_audio_by_stem
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.formats.tables import read_rows
from speakrate.formats.text import parse_number
from speakrate.measures.scoring import SYLLABIC
from speakrate.segments import Segment

SOURCE = "your own annotations"
OPTIONS: set[str] = set()


def read(root: Path, options: Options) -> Iterator[Utterance]:
    audio = index_audio_by_stem(root / "audio")
    reference = root / "reference.tsv"
    nuclei = root / "nuclei.tsv"
    marks = defaultdict(list)
    for row in read_rows(nuclei, ["utt", "start", "end"]) if nuclei.exists() else []:
        start, end = (
            parse_number(row[key], f"{nuclei}: '{row['utt']}'") for key in ("start", "end")
        )
        marks[row["utt"]].append(Segment(start, end, f"syllable{SYLLABIC}"))
    for row in read_rows(reference, ["utt", "speaker", "syllables"]):
        key = row["utt"]
        count = parse_number(row["syllables"], f"{reference}: '{key}'")
        if count < 0 or not count.is_integer():
            raise SpeakrateError(
                f"{reference}: '{key}' has {count} syllables. Give an integer of at least 0."
            )
        if key.lower() not in audio:
            raise SpeakrateError(f"{reference}: '{key}' has no file in {root / 'audio'}. Add it.")
        yield Utterance(
            key,
            row["speaker"] or key,
            str(audio[key.lower()]),
            row.get("text", ""),
            syllables=int(count),
            marks=marks.get(key),
            groups={name: row[name] for name in ("first_language", "accent") if row.get(name)},
        )
