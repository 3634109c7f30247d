"""speechocean762 (Zhang et al. 2021, CC BY 4.0): English read by Mandarin-speaking learners.

Layout: Kaldi directories `train/` and `test/`, whose audio paths are relative, under `WAVE/`.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from local import Options
from speakrate.formats.datadir import Utterance, read_datadir

SOURCE = "https://www.openslr.org/101"
OPTIONS = {"split"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    for utterance in read_datadir(root / options.get("split", "train")):
        yield replace(utterance, audio=str(root / utterance.audio))
