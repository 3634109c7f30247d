"""FFmpeg's decoded frames, checked for lost data."""

from collections.abc import Iterator
from typing import IO, Any

import av

from speakrate.audio.byte_sources import ByteSource, read_at
from speakrate.audio.errors import make_corruption_error
from speakrate.audio.headers import find_tag_end

ELEMENTARY_FORMATS = ("mp3", "aac")
"""Bare frames with no timestamps, where joined files have tags between them."""

_GAPLESS_FORMATS = ("flac", "wv")
_MAX_LOST_SECONDS = 0.2  # A cut stream begins or ends with an incomplete frame or two.
_MAX_SILENCE_PACKET_BYTES = 8  # FFmpeg does not decode AMR's silence descriptors.
_MAX_MATROSKA_OVERHEAD_BYTES = 128  # Element headers between two blocks.
_MAX_MPEG_FRAME_BYTES = 2048
_TRANSPORT_SYNC_BYTE = b"\x47"
_TRANSPORT_LAYOUTS = ((0, 188), (0, 192), (4, 192), (0, 204))  # Offset and stride of that byte.
_SEARCH_BYTES = 1 << 20
_LOSS_WINDOW_PACKETS = 3  # After skipped bytes, a timestamp gap within these packets is a loss.


def read_frames(stream: Any, source: ByteSource) -> Iterator[tuple[Any, bool]]:
    """Each frame of `stream`, and whether a timestamp gap before it would mean lost data."""
    format_name = stream.container.format.name
    if format_name in ELEMENTARY_FORMATS:
        yield from ((frame, False) for frame in _read_elementary_frames(stream, source))
    else:
        lost_seconds = 0.0
        for packet, follows_loss in _read_packets(stream, source):
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                if packet.size > _MAX_SILENCE_PACKET_BYTES:
                    lost_seconds += float((packet.duration or 0) * stream.time_base) or 0.02
                    _check_loss(source, lost_seconds, packet.pos)
                continue
            for frame in frames:
                yield frame, follows_loss or format_name in _GAPLESS_FORMATS
    yield from ((frame, False) for frame in stream.decode(None))


def _read_packets(stream: Any, source: ByteSource) -> Iterator[tuple[Any, bool]]:
    """The packets of `stream`, each with whether the demuxer skipped corrupt bytes before it.

    Demuxers resynchronize without an error, so only the bytes between packets show it.
    """
    container = stream.container
    is_matroska = "matroska" in container.format.name
    is_transport_stream = container.format.name == "mpegts"
    block_start = block_end = next_pts = None
    window = 0
    for packet in container.demux() if is_matroska else container.demux(stream):
        if not packet.size:
            continue
        if is_matroska and packet.pos is not None:
            if packet.pos != block_start:  # Laced packets share their block's position.
                if block_end and packet.pos - block_end > _MAX_MATROSKA_OVERHEAD_BYTES:
                    window = _LOSS_WINDOW_PACKETS
                block_start = block_end = packet.pos
            block_end += packet.size
        elif is_transport_stream and packet.pts is not None and packet.duration:
            has_gap = next_pts is not None and packet.pts > next_pts + packet.duration
            if has_gap and block_start and not _is_synchronized(source, block_start, packet.pos):
                window = _LOSS_WINDOW_PACKETS
            block_start = packet.pos or block_start
            next_pts = packet.pts + packet.duration
        if packet.stream_index == stream.index:
            if packet.is_corrupt:
                window = _LOSS_WINDOW_PACKETS + 1
            yield packet, window > 0
            window -= 1


def _is_synchronized(source: ByteSource, start: int, end: int | None) -> bool:
    """Whether the bytes from `start` to `end` are whole MPEG-TS packets."""
    with source.open() as file:
        data = read_at(file, start, min(max((end or start) - start, 0), _SEARCH_BYTES))
    return any(
        not data[offset::stride].strip(_TRANSPORT_SYNC_BYTE)
        for offset, stride in _TRANSPORT_LAYOUTS
    )


def _read_elementary_frames(stream: Any, source: ByteSource) -> Iterator[Any]:
    """Bytes between frames that are no tag are lost audio; those after the last frame are not."""
    frame_end = None
    tag_end = 0
    lost_bytes = 0
    decoded_bytes = 0
    decoded_seconds = 0.0
    for packet, offset in _locate_packets(stream, source):
        # The MP3 parser puts any other bytes at the start of the next frame's packet.
        is_frame = memoryview(packet)[0] == 0xFF
        if frame_end is not None and (offset > frame_end or not is_frame):
            with source.open() as file:
                next_offset = find_tag_end(file, frame_end)
            if next_offset > frame_end:
                tag_end = next_offset
                frame_end = None
        if offset < tag_end or not is_frame:
            continue
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            continue
        if not frames:
            continue
        if frame_end is None:
            frame_end = tag_end + _MAX_MPEG_FRAME_BYTES if tag_end else offset
        decoded_bytes += packet.size
        decoded_seconds += sum(frame.samples / frame.sample_rate for frame in frames)
        if offset > frame_end:
            lost_bytes += offset - frame_end
            _check_loss(source, lost_bytes * decoded_seconds / decoded_bytes, offset)
        frame_end = offset + packet.size
        yield from frames


def _locate_packets(stream: Any, source: ByteSource) -> Iterator[tuple[Any, int]]:
    """Each packet with its byte offset. For AAC, `pos` leaves out the bytes that were skipped."""
    packets = (packet for packet in stream.container.demux(stream) if packet.size)
    if stream.container.format.name != "aac":
        yield from ((packet, packet.pos) for packet in packets)
        return
    offset = 0
    with source.open() as file:
        for packet in packets:
            offset = _find_bytes(file, bytes(packet), max(offset, packet.pos or 0))
            yield packet, offset
            offset += packet.size


def _find_bytes(file: IO[bytes], data: bytes, start: int) -> int:
    """The first offset of `data` from `start` on; `start` if it does not occur."""
    offset = start
    size = len(data)
    while len(block := read_at(file, offset, size)) >= len(data):
        if data in block:
            return offset + block.index(data)
        offset += len(block) - len(data) + 1
        size = _SEARCH_BYTES
    return start


def _check_loss(source: ByteSource, lost_seconds: float, offset: int | None) -> None:
    if lost_seconds > _MAX_LOST_SECONDS:
        raise make_corruption_error(source.name, f"audio is lost near byte {offset}")
