"""The lengths that audio files state.

libsndfile and FFmpeg both replace a stated size by the size present, so neither can tell a
truncated file from one whose writer never completed the header.
"""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Literal

from speakrate.audio.byte_sources import read_at

HEADER_BYTES = 1024
MAX_MISSING_SECONDS = 0.1
"""Some writers count a last buffer that they never write."""

_AUDIO_SIGNATURE = re.compile(
    rb"RIF[FX]....(WAVE|AVI )|RF64|BW64|riff|FORM....AIF|fLaC|OggS|ID3|\xff[\xe0-\xfd]|caff|\.snd"
    rb"|NIST_1A|#!AMR|wvpk|\x1a\x45\xdf\xa3|....(ftyp|moov|mdat)|\x30\x26\xb2\x75|FLV\x01",
    re.DOTALL,
)
_MPEG_FORMAT_TAGS = (0x50, 0x55)
_MAX_CHUNK_COUNT = 1000
_METADATA_CHUNK = re.compile(rb"\0?([A-Za-z_][\w ]{3})(....)", re.DOTALL)
_ID3V1_BYTES = 128
_APE_HEADER_BYTES = 32
_PADDING_BYTES = 1 << 16  # How far to look for the end of a run of zeros.


@dataclass(frozen=True)
class Header:
    """What a file states about its length. The defaults stand for nothing stated."""

    data: bytes
    file_size: int
    missing_fraction: float = 0.0
    """Stated audio bytes that the file lacks, as a fraction of those that it has."""
    sample_count: int = 0
    mpeg_frame_count: int = 0
    is_understated: bool = False
    """Whether a WAV file has audio after the end that it states."""
    next_file_offset: int | None = None
    """Where a second WAV file was appended."""
    is_mpeg: bool = False

    @property
    def has_audio_signature(self) -> bool:
        return bool(_AUDIO_SIGNATURE.match(self.data))

    def is_truncated(self, sample_count: int, sample_rate: int) -> bool:
        """Whether audio is missing, given the length that the whole file decodes to."""
        missing_count = max(self.sample_count - sample_count, self.missing_fraction * sample_count)
        return missing_count > MAX_MISSING_SECONDS * sample_rate


def read_header(file: IO[bytes]) -> Header:
    data = read_at(file, 0, HEADER_BYTES)
    file_size = file.seek(0, os.SEEK_END)
    try:
        if data.startswith((b"RIFF", b"RIFX", b"RF64", b"BW64")) and data[8:12] == b"WAVE":
            return _read_wav_header(file, data, file_size)
        if data.startswith((b"ID3", b"\xff")):
            frame_count = _read_mpeg_frame_count(file)
            return Header(data, file_size, mpeg_frame_count=frame_count, is_mpeg=True)
        if stated := re.match(rb"NIST_1A.*?sample_count -i (\d+)", data, re.DOTALL):
            return Header(data, file_size, sample_count=int(stated[1]))
        if data_range := _find_data_range(file, data, file_size):
            return Header(data, file_size, _compute_missing_fraction(*data_range, file_size))
    except (struct.error, IndexError):
        pass  # The decoder reports a header that is cut short.
    return Header(data, file_size)


def find_tag_end(file: IO[bytes], offset: int) -> int:
    """The offset after the ID3 and APE tags at `offset`; `offset` itself if there are none."""
    while True:
        tag = read_at(file, offset, _APE_HEADER_BYTES)
        if tag.startswith(b"ID3"):
            offset += 10 + sum(byte << 7 * index for index, byte in enumerate(tag[9:5:-1]))
        elif tag.startswith(b"TAG"):
            offset += _ID3V1_BYTES
        elif tag.startswith(b"APETAGEX"):
            offset += _APE_HEADER_BYTES + int.from_bytes(tag[12:16], "little")
        else:
            return offset


def _read_wav_header(file: IO[bytes], data: bytes, file_size: int) -> Header:
    byte_order: Literal["big", "little"] = "big" if data.startswith(b"RIFX") else "little"
    is_mpeg = False
    layout = ">4sI" if byte_order == "big" else "<4sI"
    for name, offset, size in _read_chunks(file, data, file_size, 12, layout, alignment=2):
        if name == b"fmt ":
            is_mpeg = int.from_bytes(data[offset : offset + 2], byte_order) in _MPEG_FORMAT_TAGS
        if name != b"data":
            continue
        if data[12:16] == b"ds64":
            (size,) = struct.unpack_from("<Q", data, 28)
        end = offset + size
        if end >= file_size:
            missing_fraction = _compute_missing_fraction(offset, size, file_size)
            return Header(data, file_size, missing_fraction, is_mpeg=is_mpeg)
        riff_end = max(8 + int.from_bytes(data[4:8], byte_order), end)
        riff_end += riff_end % 2
        if riff_end < file_size and read_at(file, riff_end, 4) == b"RIFF":
            return Header(data, file_size, next_file_offset=riff_end, is_mpeg=is_mpeg)
        rest = read_at(file, end, _PADDING_BYTES)
        chunk = _METADATA_CHUNK.match(rest)
        is_metadata = rest.lstrip(b"\0").startswith((b"ID3", b"TAG", b"LIST")) or bool(
            chunk and end + int.from_bytes(chunk[2], byte_order) <= file_size
        )
        is_padding = not rest.strip(b"\0") and (size > 0 or len(rest) < _PADDING_BYTES)
        is_understated = not is_metadata and not is_padding
        return Header(data, file_size, is_understated=is_understated, is_mpeg=is_mpeg)
    return Header(data, file_size, is_mpeg=is_mpeg)


def _find_data_range(file: IO[bytes], data: bytes, file_size: int) -> tuple[int, int] | None:
    """The stated offset and size of the audio in an AU, Matroska, AIFF, CAF or Wave64 file."""
    if data.startswith(b".snd"):
        offset, size = struct.unpack_from(">II", data, 4)
        return offset, size
    if data.startswith(b"\x1a\x45\xdf\xa3"):
        segment_offset = sum(_parse_ebml_size(data, 4))
        is_segment = data.startswith(b"\x18\x53\x80\x67", segment_offset)
        return _parse_ebml_size(data, segment_offset + 4) if is_segment else None
    if data.startswith(b"FORM"):
        chunks = _read_chunks(file, data, file_size, 12, ">4sI", alignment=2)
    elif data.startswith(b"caff"):
        chunks = _read_chunks(file, data, file_size, 8, ">4sQ", alignment=1)
    elif data.startswith(b"riff"):
        chunks = _read_chunks(file, data, file_size, 40, "<4s12xQ", alignment=8, counts_header=True)
    else:
        return None
    return next((chunk[1:] for chunk in chunks if chunk[0] in (b"SSND", b"data")), None)


def _read_chunks(
    file: IO[bytes],
    data: bytes,
    file_size: int,
    offset: int,
    layout: str,
    *,
    alignment: int,
    counts_header: bool = False,
) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, and the offset and size of its contents. `data` is the file's start."""
    header_size = struct.calcsize(layout)
    for _ in range(_MAX_CHUNK_COUNT):
        end = offset + header_size
        if end > file_size:
            return
        fields = data[offset:end] if end <= len(data) else read_at(file, offset, header_size)
        name, size = struct.unpack(layout, fields)
        if counts_header:
            size = max(size - header_size, 0)
        yield name, end, size
        offset = end + size + -size % alignment


def _parse_ebml_size(data: bytes, offset: int) -> tuple[int, int]:
    """The offset after a variable-length integer, and its value; 0 for "unknown"."""
    length = 9 - data[offset].bit_length()
    mask = (1 << 7 * length) - 1
    size = int.from_bytes(data[offset : offset + length]) & mask
    return offset + length, 0 if size == mask else size


def _compute_missing_fraction(offset: int, size: int, file_size: int) -> float:
    if _is_placeholder(size):
        return 0.0
    return max(offset + size - file_size, 0) / max(file_size - offset, 1)


def _is_placeholder(size: int) -> bool:
    """Whether `size` is one of the huge round numbers that a writer to a pipe states."""
    if size < 10**8 - HEADER_BYTES:
        return False
    is_near_integer_limit = any(
        limit - limit // 128 <= size <= limit + HEADER_BYTES
        for limit in (2**31, 2**32, 2**63, 2**64)
    )
    is_round = any((size + 64) % unit <= 128 for unit in (10**8, 2**28))
    return is_near_integer_limit or is_round


def _read_mpeg_frame_count(file: IO[bytes]) -> int:
    """The count in an MP3 file's Xing, Info or VBRI frame; 0 without one."""
    frame = read_at(file, find_tag_end(file, 0), 64)
    stated = re.search(
        rb"(?:Xing|Info)\0\0\0[\1\3\5\7\11\13\15\17](....)|VBRI.{10}(....)", frame, re.DOTALL
    )
    return int.from_bytes(stated[1] or stated[2]) if stated else 0
