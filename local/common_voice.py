"""Common Voice (Mozilla and contributors, CC0): prompts read by volunteers, as MP3.

Layout: a table and its clips. Version 1 has `cv-valid-dev.csv`, with no speakers, so each clip
counts as one speaker; later versions have `validated.tsv` and `clips/`.
"""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from local import Options, SkippedUtterance
from speakrate.audio.files import index_audio_by_stem
from speakrate.formats.datadir import Utterance
from speakrate.formats.tables import read_rows
from speakrate.formats.text import read_text

SOURCE = "https://commonvoice.mozilla.org/datasets"
OPTIONS = {"table"}
_COLUMNS = ("path", "client_id", "sentence")
_SPEAKER_ID_LENGTH = 16


def read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]:
    table = root / options.get("table", "validated.tsv")
    if table.suffix == ".csv":
        # Version 1 numbers each part's clips from zero.
        audio = index_audio_by_stem(root / table.stem)
        clips = [(r["filename"], "", r["text"]) for r in read_rows(table, ["filename", "text"])]
    else:
        audio = index_audio_by_stem(root)
        clips = _read_clip_table(table)
    for name, speaker, text in clips:
        key = Path(name).stem  # The early 2019 release omits the extension.
        path = audio.get(key.lower())
        if path is None:
            yield SkippedUtterance(key, f"{table.name} lists '{name}', which does not exist")
        elif not path.stat().st_size:
            yield SkippedUtterance(key, f"{path} is empty")
        else:
            yield Utterance(key, speaker[:_SPEAKER_ID_LENGTH] or key, str(path), text)


def _read_clip_table(table: Path) -> list[tuple[str, str, str]]:
    """Common Voice quotes no fields, so quotation marks in its own tables are part of the text."""
    lines = io.StringIO(read_text(table))
    reader = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    is_original = set(_COLUMNS) <= set(reader.fieldnames or [])
    rows = reader if is_original else read_rows(table, _COLUMNS)
    return [(row["path"], row["client_id"], row["sentence"]) for row in rows if row["path"]]
