"""An existing Kaldi data directory. Its `wav.scp` must name files or archives, not commands."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from local import Options
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance, read_datadir

SOURCE = "your own Kaldi recipe"
OPTIONS: set[str] = set()


def read(root: Path, options: Options) -> Iterator[Utterance]:
    for utterance in read_datadir(root, find_audio=True):
        if utterance.audio.endswith("|"):
            raise SpeakrateError(
                f"{root / 'wav.scp'}: '{utterance.recording}' is a command, and the recipe runs "
                "none. Name the audio file itself; every audio format is read."
            )
        yield replace(utterance, audio=str(Path(utterance.audio).absolute()))
