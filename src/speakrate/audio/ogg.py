"""The page structure of Ogg files, which tells chained streams and omitted silence from damage.

libsndfile stops after the first stream of a chain, and FFmpeg shows a lost page just as it shows
omitted silence. Specifications: RFC 3533 (pages), RFC 7845 and RFC 6716 section 3.1 (Opus).
"""

import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from speakrate.audio.byte_sources import Part
from speakrate.audio.errors import make_corruption_error, make_truncation_error
from speakrate.audio.headers import find_tag_end

SIGNATURE = b"OggS"
_PAGE_HEADER = struct.Struct("<4sxBqIIIB")
_CHECKSUM_FIELD = slice(22, 26)
_CONTINUED = 1
_FIRST_PAGE = 2
_LAST_PAGE = 4
_FULL_SEGMENT = 255
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OPUS_FRAME_SAMPLES = [480, 960, 1920, 2880] * 3 + [480, 960] * 2 + [120, 240, 480, 960] * 4


class _Page(NamedTuple):
    offset: int
    size: int
    flags: int
    granule_position: int
    serial_number: int
    sequence_number: int
    segment_sizes: bytes
    body: bytes


def find_links(file: IO[bytes], name: str) -> list[Part]:
    """The links of a chain. Raises for a page that is missing, corrupt or incomplete.

    A link needs FFmpeg if it has several streams, no end flag, or irregular timestamps.
    """
    links = []
    last_pages: dict[int, _Page] = {}
    link_offset = 0
    is_irregular = is_opus = was_first_page = False

    def add_link() -> None:
        end = max(page.offset + page.size for page in last_pages.values())
        has_end_flag = all(page.flags & _LAST_PAGE for page in last_pages.values())
        needs_ffmpeg = is_irregular or len(last_pages) > 1 or not has_end_flag
        links.append(Part(link_offset, end - link_offset, needs_ffmpeg))

    for page in _read_pages(file, name):
        is_first_page = bool(page.flags & _FIRST_PAGE)
        if last_pages and is_first_page and not was_first_page:
            add_link()
            last_pages.clear()
        was_first_page = is_first_page
        if not last_pages:
            link_offset = page.offset
            is_opus = page.body.startswith(b"OpusHead")
            is_irregular = False
        previous = last_pages.get(page.serial_number)
        last_pages[page.serial_number] = page
        if previous is None:
            continue
        if page.sequence_number != previous.sequence_number + 1:
            # A capture of a broadcast joins the headers to a later page.
            if previous.granule_position != 0 and page.sequence_number > previous.sequence_number:
                raise make_corruption_error(name, f"Ogg pages are missing at byte {page.offset}")
            is_irregular = True
        elif is_opus and min(previous.granule_position, page.granule_position) > 0:
            gap = page.granule_position - previous.granule_position - _count_opus_samples(page)
            # The last page may be trimmed.
            is_irregular |= gap > 0 or (gap < 0 and not page.flags & _LAST_PAGE)
    add_link()
    return links


def _read_pages(file: IO[bytes], name: str) -> Iterator[_Page]:
    offset = file.seek(0)
    has_ended = False
    while header := file.read(_PAGE_HEADER.size):
        if not SIGNATURE.startswith(header[:4]):
            tag_end = find_tag_end(file, offset)
            if tag_end > offset:
                offset = file.seek(tag_end)
                continue
            if has_ended and not _contains_page(file):
                return
            raise make_corruption_error(name, f"there is no Ogg page at byte {offset}")
        if len(header) < _PAGE_HEADER.size:
            raise make_truncation_error(name)
        _, flags, granule, serial, sequence, checksum, segment_count = _PAGE_HEADER.unpack(header)
        segment_sizes = file.read(segment_count)
        body = file.read(sum(segment_sizes))
        if len(segment_sizes) < segment_count or len(body) < sum(segment_sizes):
            raise make_truncation_error(name)
        data = bytearray(header + segment_sizes + body)
        data[_CHECKSUM_FIELD] = bytes(4)
        if compute_checksum(data) != checksum:
            raise make_corruption_error(name, f"the Ogg page at byte {offset} fails its checksum")
        yield _Page(offset, len(data), flags, granule, serial, sequence, segment_sizes, body)
        offset += len(data)
        has_ended = bool(flags & _LAST_PAGE)


def _contains_page(file: IO[bytes]) -> bool:
    return any(SIGNATURE in block for block in iter(lambda: file.read(1 << 20), b""))


def compute_checksum(page: bytes | bytearray) -> int:
    """Ogg's CRC-32 is zlib's with the bit order reversed and no inversion."""
    reflected = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(reflected.to_bytes(4, "little").translate(_REVERSED_BITS))


def _count_opus_samples(page: _Page) -> int:
    """The duration, at 48 kHz, of the packets that begin on a page."""
    sample_count = 0
    offset = 0
    is_packet_start = not page.flags & _CONTINUED
    for size in page.segment_sizes:
        if is_packet_start and size:
            table_of_contents = page.body[offset]
            frame_count = (1, 2, 2, 0)[table_of_contents & 3]
            if not frame_count and size > 1:
                frame_count = page.body[offset + 1] & 0x3F
            sample_count += frame_count * _OPUS_FRAME_SAMPLES[table_of_contents >> 3]
        offset += size
        is_packet_start = size < _FULL_SEGMENT
    return sample_count
