"""HTK parameter files: a 12-byte big-endian header, then the frames."""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakrate.errors import SpeakrateError
from speakrate.formats.mlf import TICKS_PER_SECOND

USER_KIND = 9
_HEADER = struct.Struct(">iihH")
_COMPRESSED_FLAG = 0o2000
_CHECKSUM_FLAG = 0o10000
_BASE_KIND_MASK = 0o77
_CHECKSUM_BYTES = 2
_COMPRESSION_HEADER_FRAMES = 4  # The scales and offsets of a compressed file count as frames.
_INTEGER_KINDS = (0, 5, 10)  # Waveform, integer reflection coefficients, vector codes.


class HtkFeatures(NamedTuple):
    values: np.ndarray
    """`(frames, dimensions)`"""
    period: float = 0.01
    kind: int = USER_KIND


def read_htk_features(path: Path) -> HtkFeatures:
    """Plain or compressed (`_C`). A trailing checksum (`_K`) is ignored."""
    data = path.read_bytes()
    header = data[: _HEADER.size].ljust(_HEADER.size, b"\0")
    frame_count, period, frame_bytes, kind = _HEADER.unpack(header)
    body = data[_HEADER.size : -_CHECKSUM_BYTES if kind & _CHECKSUM_FLAG else None]
    is_compressed = bool(kind & _COMPRESSED_FLAG)
    if (
        frame_bytes <= 0
        or frame_bytes % (2 if is_compressed else 4)
        or len(body) != frame_count * frame_bytes
        or (is_compressed and frame_count < _COMPRESSION_HEADER_FRAMES)
        or kind & _BASE_KIND_MASK in _INTEGER_KINDS
    ):
        raise SpeakrateError(
            f"{path}: truncated, or not HTK features: the header states {frame_count} frames of "
            f"{frame_bytes} bytes and kind {kind}, and {len(body)} bytes follow. Run HCopy again."
        )
    if is_compressed:
        scale, offset = np.frombuffer(body, ">f4", frame_bytes).reshape(2, -1)
        codes = np.frombuffer(body, ">i2", offset=_COMPRESSION_HEADER_FRAMES * frame_bytes)
        values = (codes.reshape(-1, frame_bytes // 2) + offset) / scale
    else:
        values = np.frombuffer(body, ">f4").reshape(-1, frame_bytes // 4)
    plain_kind = kind & ~(_COMPRESSED_FLAG | _CHECKSUM_FLAG)
    return HtkFeatures(values.astype(np.float32), period / TICKS_PER_SECOND, plain_kind)


def write_htk_features(path: Path, features: HtkFeatures) -> None:
    frame_count, dimension_count = features.values.shape
    period = round(features.period * TICKS_PER_SECOND)
    header = _HEADER.pack(frame_count, period, 4 * dimension_count, features.kind)
    path.write_bytes(header + features.values.astype(">f4").tobytes())
