"""Audio files: libsndfile where it reads them exactly, FFmpeg for the rest."""

import io
import os
import re
import shlex
import stat
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from speakrate.audio import flac, ogg
from speakrate.audio.byte_sources import ByteSource, Part, read_at
from speakrate.audio.headers import HEADER_BYTES, Header, read_header
from speakrate.audio.libsndfile import open_with_libsndfile
from speakrate.audio.recording import Recording, concatenate_recordings
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.datadir import split_archive_offset


def _parse_suffixes(extensions: str) -> frozenset[str]:
    return frozenset(f".{extension}" for extension in extensions.split())


AUDIO_SUFFIXES = _parse_suffixes(
    "wav wave bwf w64 rf64 flac mp3 mp2 m2a mpa mpga ogg oga opus spx m4a m4b m4r aac adts loas "
    "latm wma amr awb aif aiff aifc au snd caf sph nist wv ape tta tak shn mpc ac3 eac3 ec3 dts "
    "gsm g722 g729 sbc msbc aptx aptxhd dfpwm dss qcp ra voc dsf mka weba mp4 m4v mov mkv webm "
    "avi wmv asf 3gp 3ga 3g2 3gpp mpg mpeg vob mts m2ts ogv flv f4v mxf"
)
# A scan does not open these to look for audio.
_OTHER_SUFFIXES = _parse_suffixes(
    "txt textgrid lab phn wrd syl csv tsv json jsonl xml eaf cha rttm stm ctm mlf srt vtt yaml md "
    "html pdf doc docx xls xlsx jpg jpeg png gif npy npz pt pkl ark mfc htk parquet tar gz zip py"
)
_MIN_CACHED_BYTES = 1 << 20

AudioInput = Path | str | bytes | bytearray | memoryview | IO[bytes]
_PartFinder = Callable[[IO[bytes], str], list[Part]]


def is_audio(path: Path) -> bool:
    """By the name alone."""
    return path.suffix.lower() in AUDIO_SUFFIXES and not path.name.startswith(".")


def detect_audio(path: Path) -> bool:
    """By the name, or by the contents where the extension is unknown or absent."""
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES or suffix in _OTHER_SUFFIXES or not path.is_file():
        return suffix in AUDIO_SUFFIXES
    try:
        with path.open("rb", buffering=0) as file:
            data = file.read(HEADER_BYTES)
            if data.startswith(b"ID3"):
                return True
            if not re.search(rb"[\0-\x08]", data):  # Text.
                return False
            from speakrate.audio.containers import has_audio_track

            file.seek(0)
            return has_audio_track(file)
    except OSError:
        return False


def index_audio_by_stem(directory: Path) -> dict[str, Path]:
    """The audio files below `directory`, by lower-case name without the extension."""
    return {path.stem.lower(): path for path in find_files(directory) if is_audio(path)}


def open_recording(
    audio: AudioInput, name: str | None = None, *, preload: bool = True
) -> Recording:
    """Open a path, `ARCHIVE:OFFSET`, a file's bytes, or a binary file object from its position.

    Errors further into a long file, such as a missing end, are raised while it streams. With
    `preload`, a short file is decoded at once; turn it off to read only `stated_duration`.
    """
    if isinstance(audio, str | os.PathLike):
        source = _locate_file(Path(audio), name or str(audio))
    elif isinstance(audio, bytes | bytearray | memoryview):
        source = ByteSource.from_open_file(name or "bytes", io.BytesIO(audio))
    elif hasattr(audio, "read"):
        source = ByteSource.from_stream(name or str(getattr(audio, "name", "file object")), audio)
    else:
        raise SpeakrateError(
            f"{name or 'audio'}: expected a path, bytes or a binary file object, got "
            f"{type(audio).__name__}."
        )
    return _open_source(source, preload)


@contextmanager
def open_command_output(command: str, name: str) -> Iterator[Recording]:
    """The audio that a shell command from a `wav.scp` prints."""
    with tempfile.TemporaryFile() as file:
        process = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE
        )
        if process.returncode:
            stderr = " ".join(process.stderr.decode(errors="replace").split())[-200:]
            raise SpeakrateError(f"{name}: its command failed ({stderr}). Correct it in wav.scp.")
        yield _open_source(ByteSource.from_open_file(name, file))


def _locate_file(path: Path, name: str) -> ByteSource:
    try:
        is_regular = stat.S_ISREG(path.stat().st_mode)
    except (OSError, ValueError) as error:
        archive, offset = split_archive_offset(str(path))
        if offset is not None and archive.is_file():
            return _locate_archive_entry(ByteSource(name, archive), offset)
        raise SpeakrateError(
            f"{name}: {getattr(error, 'strerror', error)}. Check the path."
        ) from None
    if not is_regular:
        raise SpeakrateError(f"{name}: not a regular file. Save the audio to a file first.")
    return ByteSource(name, path)


def _locate_archive_entry(archive: ByteSource, offset: int) -> ByteSource:
    with archive.open() as file:
        available_size = file.seek(0, os.SEEK_END) - offset
        riff_header = read_at(file, offset, 8) if available_size > 0 else b""
    if not riff_header.startswith(b"RIFF"):
        raise SpeakrateError(
            f"{archive.name}: no WAV file begins at byte {offset} of the archive. Use the wav.scp "
            "that was written with it."
        )
    size = 8 + int.from_bytes(riff_header[4:], "little")
    return archive.select_range(offset, min(size, available_size))


def _open_source(source: ByteSource, preload: bool = True) -> Recording:
    with source.open() as file:
        header = read_header(file)
        if not header.data:
            raise SpeakrateError(
                f"{source.name}: empty: the file has no bytes. Copy or export it again."
            )
        if header.data.startswith(b"NIST_1A") and b"ulaw,embedded-shorten" in header.data:
            path = str(source.storage) if source.size is None else "FILE"
            raise SpeakrateError(
                f"{source.name}: shortened mu-law SPHERE is not supported. Convert it with: "
                f"sph2pipe -f wav -p {shlex.quote(path)} {shlex.quote(path + '.wav')}"
            )
        if header.data.startswith(ogg.SIGNATURE):
            parts = _scan_parts(ogg.find_links, source, file)
        elif header.data.startswith(flac.SIGNATURE):
            parts = _scan_parts(flac.find_streams, source, file)
        else:
            parts = list(_split_wav(source, header))
        if len(parts) == 1 and parts[0].size == header.file_size:
            return _open_part(source, file, header, parts[0].needs_ffmpeg, preload)
    recordings = []
    for part in parts:
        part_source = source.select_range(part.offset, part.size)
        with part_source.open() as file:
            header = read_header(file)
            recordings.append(_open_part(part_source, file, header, part.needs_ffmpeg))
    return recordings[0] if len(recordings) == 1 else concatenate_recordings(recordings)


def _split_wav(source: ByteSource, header: Header) -> Iterator[Part]:
    """The WAV files that were concatenated into `source`; for any other file, all of it."""
    offset = 0
    while size := header.next_file_offset:
        yield Part(offset, size)
        offset += size
        with source.select_range(offset, header.file_size - size).open() as file:
            header = read_header(file)
    yield Part(offset, header.file_size)


def _scan_parts(find_parts: _PartFinder, source: ByteSource, file: IO[bytes]) -> list[Part]:
    if (
        isinstance(file, io.FileIO)
        and (status := os.fstat(file.fileno())).st_size > _MIN_CACHED_BYTES
    ):
        signature = (status.st_ino, status.st_size, status.st_mtime_ns)
        return _scan_cached_parts(find_parts, source, signature)
    return find_parts(file, source.name)


@lru_cache(maxsize=8)
def _scan_cached_parts(
    find_parts: _PartFinder, source: ByteSource, _stat_signature: tuple[int, ...]
) -> list[Part]:
    """A manifest opens one long file for each of its spans."""
    with source.open() as file:
        return find_parts(file, source.name)


def _open_part(
    source: ByteSource,
    file: IO[bytes],
    header: Header,
    needs_ffmpeg: bool,
    preload: bool = False,
) -> Recording:
    # libsndfile guesses the length of MP3 data that does not state it, and stops at its guess.
    if not (needs_ffmpeg or header.is_mpeg or header.is_understated):
        recording = open_with_libsndfile(source, file, header, preload=preload)
        if recording is not None:
            return recording
    from speakrate.audio.containers import open_container

    return open_container(source, file, header, preload=preload)
