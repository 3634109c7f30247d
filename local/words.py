"""Isolated words whose file names are their transcripts, such as audio-cmn's `cmn-WORD.mp3`.

The option `prefix` is removed from each name, and `every` keeps each n-th file. A name with `_`,
which stands for a gap in a phrase, is left out. The speaker is the file's directory.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import is_audio
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance

SOURCE = "https://github.com/hugolpz/audio-cmn (CC BY-SA), or your own recordings"
OPTIONS = {"prefix", "every"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    paths = sorted(path for path in find_files(root) if is_audio(path) and "_" not in path.stem)
    for index, path in enumerate(paths[:: options.get("every", 1)]):
        text = path.stem.removeprefix(options.get("prefix", ""))
        yield Utterance(f"word{index:06}", "_".join(path.parent.name.split()), str(path), text)
