"""Any directory of recordings without speech, such as music, as pause examples for training."""

from collections.abc import Iterator
from pathlib import Path

from local import Options, SkippedUtterance
from speakrate.audio.files import is_audio, open_recording
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance

SOURCE = "any openly licensed collection, such as Debian's asterisk-moh-opsound-wav"
OPTIONS = {"pattern"}
_CHUNK_SECONDS = 5


def read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]:
    files = (p for p in find_files(root) if is_audio(p) and p.match(options.get("pattern", "*")))
    for number, path in enumerate(files):
        name = f"sound{number:06}"
        try:
            duration = open_recording(path).duration
        except SpeakrateError as error:
            yield SkippedUtterance(name, str(error))
            continue
        for start in range(0, max(int(duration), 1), _CHUNK_SECONDS):
            span = (start, min(start + _CHUNK_SECONDS, duration))
            yield Utterance(f"{start:06}", name, str(path), recording=name, span=span, channel=0)
