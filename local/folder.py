"""A user's own recordings. Each has a sidecar transcript, `NAME.txt` or `NAME.lab`.

The speaker is a recording's parent directory; one directly in the corpus's root is its own
speaker. With imported alignments, transcripts may be left out.
"""

from collections.abc import Iterator
from pathlib import Path

from local import Options
from speakrate.audio.files import is_audio
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance
from speakrate.formats.transcripts import find_transcripts

SOURCE = "your own recordings"
OPTIONS: set[str] = set()


def read(root: Path, options: Options) -> Iterator[Utterance]:
    recordings = list(filter(is_audio, find_files(root)))
    transcripts = find_transcripts(recordings)
    for path in recordings:
        speaker = "_".join(path.relative_to(root).parts[:-1]) or path.stem
        yield Utterance(path.stem, speaker, str(path), transcripts.get(path, ""))
