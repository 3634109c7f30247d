"""CSLU Foreign Accented English (Lander 2007): telephone speech from 22 first languages.

Layout: `speech/AR/FAR00013.wav`. The corpus has no transcripts, so the option `table` names your
own (`transcripts.tsv`), with the columns `file`, `text` and, if you have the ratings, `accent`.
"""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from local import Options
from speakrate.audio.files import index_audio_by_stem
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.formats.tables import read_rows
from speakrate.formats.text import parse_number

SOURCE = "the LDC (LDC2007S08, https://catalog.ldc.upenn.edu/LDC2007S08)"
OPTIONS = {"table"}
_LANGUAGES = {
    "CA": "Cantonese",
    "FR": "French",
    "GE": "German",
    "JA": "Japanese",
    "MA": "Mandarin",
    "RU": "Russian",
    "SP": "Spanish",
    "VI": "Vietnamese",
}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    audio = index_audio_by_stem(root)
    table = root / options.get("table", "transcripts.tsv")
    for row in read_rows(table, ["file", "text"]):
        key = PureWindowsPath(row["file"]).stem.upper()
        if key.lower() not in audio:
            raise SpeakrateError(f"{table}: '{row['file']}' is not under {root}. Correct the name.")
        groups = {"first_language": _LANGUAGES.get(key[1:3], key[1:3])}
        if row.get("accent"):
            rating = parse_number(row["accent"], f"{table}: '{key}'")
            if not 1 <= rating <= 4:
                raise SpeakrateError(f"{table}: '{key}' has accent {rating}. Rate from 1 to 4.")
            groups["accent"] = str(int(rating + 0.5))
        yield Utterance(key, key, str(audio[key.lower()]), row["text"], groups=groups)
