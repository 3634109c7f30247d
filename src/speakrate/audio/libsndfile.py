"""WAV, FLAC, AIFF, Ogg and SPHERE through libsndfile, which loads faster than FFmpeg."""

import io
import os
import sys
from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from speakrate.audio.blocks import BLOCK_VALUES
from speakrate.audio.byte_sources import ByteSource
from speakrate.audio.errors import make_corruption_error, make_truncation_error
from speakrate.audio.headers import MAX_MISSING_SECONDS, Header
from speakrate.audio.recording import MAX_PRELOAD_SECONDS, Recording

_UNKNOWN_LENGTH = 1 << 62  # What libsndfile gives for a FLAC stream that states none.
_IS_WINDOWS = sys.platform == "win32"
_PCM_16_SCALE = np.float32(2**-15)


def open_with_libsndfile(
    source: ByteSource, file: IO[bytes], header: Header, *, preload: bool
) -> Recording | None:
    """The audio in `file`, which is `source` opened; None unless libsndfile reads it exactly."""
    try:
        with _open_sound_file(file) as sound_file:
            if sound_file.frames < _UNKNOWN_LENGTH and sound_file.format != "MP3":
                return _make_recording(source, sound_file, header, preload)
    except soundfile.LibsndfileError:
        pass
    return None


class _SequentialSoundFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, and FLAC and Ogg decode a part again."""
        return False


def _open_sound_file(file: IO[bytes]) -> soundfile.SoundFile:
    file.seek(0)
    if not isinstance(file, io.FileIO):
        return _SequentialSoundFile(file, "r")
    if _IS_WINDOWS:
        # Descriptors do not cross C runtimes, and only a `str` path is opened as UTF-16.
        return _SequentialSoundFile(str(file.name))
    return _SequentialSoundFile(os.dup(file.fileno()))


def _make_recording(
    source: ByteSource, sound_file: soundfile.SoundFile, header: Header, preload: bool
) -> Recording:
    sample_rate = sound_file.samplerate
    if header.is_truncated(sound_file.frames, sample_rate):
        raise make_truncation_error(source.name)

    def read_range(start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        try:
            with source.open() as file, _open_sound_file(file) as reopened_file:
                yield from _read_blocks(source, reopened_file, start, stop)
        except soundfile.LibsndfileError as error:
            raise make_corruption_error(source.name, error.error_string.rstrip(".")) from None

    duration = sound_file.frames / sample_rate
    can_seek = soundfile.SoundFile.seekable(sound_file)
    recording = Recording(
        source.name,
        sample_rate,
        sound_file.channels,
        read_range,
        read_range if can_seek else None,
        duration,
    )
    max_count = min(MAX_PRELOAD_SECONDS * sample_rate, BLOCK_VALUES // sound_file.channels)
    if not preload or not 0 < sound_file.frames <= max_count:
        return recording
    try:
        blocks = list(_read_blocks(source, sound_file, 0, None))
    except soundfile.LibsndfileError as error:
        raise make_corruption_error(source.name, error.error_string.rstrip(".")) from None
    return Recording(source.name, sample_rate, sound_file.channels, lambda: blocks, None, duration)


def _read_blocks(
    source: ByteSource, sound_file: soundfile.SoundFile, start: int, stop: int | None
) -> Iterator[np.ndarray]:
    remaining_count = min(sound_file.frames, stop or sound_file.frames) - start
    if start and remaining_count > 0:
        sound_file.seek(start)
    # libsndfile reads 16-bit samples with one system call, but converts them 8 KiB at a time.
    is_pcm_16 = sound_file.subtype == "PCM_16"
    while remaining_count > 0:
        count = min(remaining_count, BLOCK_VALUES // sound_file.channels)
        block = sound_file.read(count, "int16" if is_pcm_16 else "float32", always_2d=True)
        remaining_count -= len(block)
        if len(block):
            yield block * _PCM_16_SCALE if is_pcm_16 else block
        if len(block) < count:
            break
    # The tolerance also covers Vorbis samples before time 0, which are counted but not played.
    if remaining_count > MAX_MISSING_SECONDS * sound_file.samplerate:
        raise make_truncation_error(source.name)
