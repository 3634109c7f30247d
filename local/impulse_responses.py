"""Any directory of measured room impulse responses, for the network's reverberation."""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import is_audio, open_recording
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance

SOURCE = "https://github.com/itsmusician/IR-Library (`Rooms/`, MIT), or your own measurements"
OPTIONS: set[str] = set()

_MAX_SECONDS = 3.0


def read(root: Path, options: Options) -> Iterator[Utterance]:
    for index, path in enumerate(sorted(filter(is_audio, find_files(root)))):
        name = f"room{index:06}"
        span = (0.0, min(open_recording(path).duration, _MAX_SECONDS))
        yield Utterance(name, name, str(path), recording=name, span=span, channel=0)
