"""The ESC-10 subset of ESC-50 (Piczak 2015, CC BY): five-second environmental sounds.

Layout: `meta/esc50.csv` and `audio/`. The other ESC-50 clips are non-commercial, and are left out.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.formats.datadir import Utterance
from speakrate.formats.tables import read_rows

SOURCE = "https://github.com/karolpiczak/ESC-50"
OPTIONS: set[str] = set()


def read(root: Path, options: Options) -> Iterator[Utterance]:
    for row in read_rows(root / "meta/esc50.csv", ["filename", "category", "esc10"]):
        if row["esc10"].lower() == "true":
            path = root / "audio" / row["filename"]
            yield Utterance(path.stem, row["category"], str(path))
