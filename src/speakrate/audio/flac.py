"""Concatenated FLAC files, of which decoders read only the first."""

import os
import re
from itertools import pairwise
from typing import IO

from speakrate.audio.byte_sources import Part, read_at

SIGNATURE = b"fLaC"

_STREAM_START = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")  # With the STREAMINFO block's header.
_STREAM_START_BYTES = 8
_SCAN_BYTES = 1 << 20


def find_streams(file: IO[bytes], _name: str) -> list[Part]:
    file_size = file.seek(0, os.SEEK_END)
    starts = {0}
    for offset in range(0, file_size, _SCAN_BYTES):
        data = read_at(file, offset, _SCAN_BYTES + _STREAM_START_BYTES)
        starts.update(offset + match.start() for match in _STREAM_START.finditer(data))
    return [Part(start, end - start) for start, end in pairwise([*sorted(starts), file_size])]
