"""AISHELL-1 (Bu et al. 2017, Apache-2.0): read Mandarin. Each character is one syllable.

Layout: `transcript/aishell_transcript_v0.8.txt`, and `wav/test/S0764/BAC009S0764W0121.wav` or the
per-speaker archives that the corpus ships, `wav/S0764.tar.gz`. The option `part` is `test` (the
default), `dev` or `train`.
"""

import re
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from local import Options, SkippedUtterance
from speakrate.audio.files import is_audio
from speakrate.errors import SpeakrateError, suggest_name
from speakrate.filesystem import find_files
from speakrate.formats.datadir import Utterance, read_table

SOURCE = "https://www.openslr.org/33"
OPTIONS = {"part"}
_PARTS = ("test", "dev", "train")
_CHARACTER = re.compile("[\u3007\u3400-\u9fff]")
_SPEAKER_ARCHIVE = re.compile(r"S\d+\.tar\.gz")
_ARCHIVE_MEMBER = re.compile(r"(?:.*/)?(test|dev|train)/(\w+/\w+\.wav)")


def read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]:
    part = options.get("part", "test")
    if part not in _PARTS:
        raise SpeakrateError(f"AISHELL has no part '{part}'. {suggest_name(part, _PARTS)}")
    files = list(find_files(root))
    table = next((path for path in files if path.name.startswith("aishell_transcript")), None)
    if table is None:
        raise SpeakrateError(f"{root}: no aishell_transcript_v0.8.txt. Unpack all of data_aishell.")
    texts = read_table(table)
    audio = [path for path in files if is_audio(path) and path.parent.parent.name.lower() == part]
    unpacked_speakers = {path.parent.name for path in files if is_audio(path)}
    for path in files:
        speaker = path.name.partition(".")[0]
        if _SPEAKER_ARCHIVE.fullmatch(path.name) and speaker not in unpacked_speakers:
            audio += _unpack_speaker(path, part, options["output"] / "audio")
    for path in audio:
        if text := texts.get(path.stem):
            syllable_count = len(_CHARACTER.findall(text))
            yield Utterance(path.stem, path.parent.name, str(path), text, syllables=syllable_count)
        else:
            yield SkippedUtterance(path.stem, f"{table.name} has no transcript for it")


def _unpack_speaker(archive_path: Path, part: str, output_directory: Path) -> list[Path]:
    """Write the archive's audio as `output_directory/SPEAKER/NAME.wav`, if it is in `part`."""
    paths = []
    try:
        with tarfile.open(archive_path) as archive:
            for member in archive:
                match = _ARCHIVE_MEMBER.fullmatch(member.name)
                if not match or not member.isfile():
                    continue
                if match[1] != part:  # Each speaker is in one part.
                    break
                path = output_directory / match[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as output:
                    shutil.copyfileobj(archive.extractfile(member), output)  # type: ignore[arg-type]
                paths.append(path)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SpeakrateError(f"{archive_path}: corrupt ({error}). Download it again.") from None
    return sorted(paths)
