"""ALFFA Fongbe (Laleye et al., MIT): read sentences.

Layout: `train/text` and `train/wav/SPEAKER/ID.wav`, and the same under `test`, with or without an
enclosing `data/`. The option `per_speaker` limits the number of utterances of each speaker.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.formats.datadir import Utterance, read_table

SOURCE = "https://github.com/laleye/pyFongbe"
OPTIONS = {"split", "per_speaker"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    directory = (root / "data" if (root / "data").is_dir() else root) / options.get(
        "split", "train"
    )
    texts = read_table(directory / "text")
    for speaker in sorted(directory.glob("wav/*")):
        paths = [path for path in sorted(speaker.glob("*.wav")) if path.stem in texts]
        for path in paths[: options.get("per_speaker")]:
            yield Utterance(path.stem, speaker.name, str(path), texts[path.stem])
