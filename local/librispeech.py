"""LibriSpeech (Panayotov et al. 2015, CC BY 4.0): English audiobooks, transcribed.

Layout: `SUBSET/SPEAKER/CHAPTER/` with FLAC files and one `.trans.txt`.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance, read_table

SOURCE = "https://www.openslr.org/12"
OPTIONS = {"subset"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    if subset := options.get("subset"):
        candidates = [root / subset, root / "LibriSpeech" / subset]
        if root.name == subset:
            candidates.append(root)
        directories = [candidate for candidate in candidates if candidate.is_dir()]
        if not directories:
            raise SpeakrateError(f"{root}: it has no directory '{subset}'. Get it from {SOURCE}.")
        root = directories[0]
    for path in find_files(root):
        if path.name.endswith(".trans.txt"):
            for key, text in read_table(path).items():
                yield Utterance(key, key.split("-")[0], str(path.with_name(f"{key}.flac")), text)
