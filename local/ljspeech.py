"""One speaker's sentences in the LJSpeech layout, as the Rhasspy voices (CC0) have it.

Layout: `metadata.csv`, with lines of `ID|TEXT`, and `ID.wav` or `ID.flac` in the subdirectory that
the option `audio` names (`wavs` by default). Where a line has more fields, the last is the text.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import is_audio
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance
from speakrate.formats.text import read_numbered_lines

SOURCE = "https://github.com/rhasspy/dataset-voice-kerstin, or any corpus in the LJSpeech layout"
OPTIONS = {"audio"}


def read(root: Path, options: Options) -> Iterator[Utterance]:
    audio_directory = root / options.get("audio", "wavs")
    paths = {path.stem: path for path in find_files(audio_directory) if is_audio(path)}
    for location, line in read_numbered_lines(root / "metadata.csv"):
        name, *texts = line.split("|")
        if not texts:
            raise SpeakrateError(f"{location}: the line has no '|'. Write it as ID|TEXT.")
        if path := paths.get(name.strip()):
            yield Utterance(path.stem, "speaker", str(path), texts[-1].strip())
