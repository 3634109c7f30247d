"""MP3, m4a, video and shortened SPHERE, through FFmpeg's libraries, placed by their timestamps."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import IO, Any

import av
import numpy as np

from speakrate.audio.blocks import BLOCK_VALUES, resize_blocks, slice_blocks, stack_blocks
from speakrate.audio.byte_sources import ByteSource
from speakrate.audio.errors import make_corruption_error, make_empty_error, make_truncation_error
from speakrate.audio.frames import ELEMENTARY_FORMATS, read_frames
from speakrate.audio.headers import Header
from speakrate.audio.recording import MAX_PRELOAD_SECONDS, Recording, check_audio_format
from speakrate.errors import SpeakrateError

# Playlists and scripts would open other files or addresses; headerless PCM has no sample rate.
_EXCLUDED_FORMATS = re.compile(
    r"hls|concat|dash|imf|webm_dash_manifest|sdp|sap|rtp|rtsp|lavfi|sbg|avisynth|vapoursynth"
    r"|vobsub|image2|tty|[suf]\d+([lb]e)?|alaw|mulaw|vidc"
)
# These have no signature, so FFmpeg finds them in arbitrary binary data.
_UNSIGNED_FORMATS = re.compile(r"mp3|aac|e?ac3|amr[nw]b|loas|dts|gsm|g7\d\d.*|mpeg|sln|sbc|aptx.*")
_SEEKABLE_FORMATS = ("mov", "matroska", "ogg", "mp3", "aac", "flac", "wav")
_SEEK_PREROLL_SECONDS = 0.5  # Decoded and discarded, so that the decoder's state converges.
_MIN_GAP_SECONDS = 0.05  # Timestamps jitter by less.
_MIN_RESTART_SECONDS = 0.5  # A longer step backwards begins another joined stream.
_MAX_BROADCAST_GAP_SECONDS = 10  # So does a longer step forwards in MPEG-TS, as in ffmpeg.
_MAX_SILENCE_SECONDS = 12 * 3600
_LENGTH_TOLERANCE_SECONDS = 0.25  # Codecs pad and trim their edges.
_MAX_LENGTH_TOLERANCE_SECONDS = 2.0
_CONVERTED_FRAME_SAMPLES = 1 << 15
# Before version 19, PyAV by default raises an error for a tag that is not UTF-8.
_OPEN_ARGUMENTS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


@dataclass(frozen=True)
class _Track:
    index: int
    sample_rate: int
    layout: Any
    origin: float
    """The timestamp, in seconds, of time 0: the start of the earliest audio or video stream."""
    stated_end: float
    """Seconds from `origin`; 0 where FFmpeg has only guessed."""


def open_container(
    source: ByteSource, file: IO[bytes], header: Header, *, preload: bool
) -> Recording:
    """Every audio track of `file`, which is `source` opened, as consecutive channels."""
    tracks = []
    with _open_demuxer(source, file, header) as container:
        if not container.streams.audio:
            raise SpeakrateError(f"{source.name}: it has no audio track. Export it with sound.")
        duration = container.duration / av.time_base if container.duration else None
        indices = [stream.index for stream in container.streams.audio if stream.codec_context]
        if not indices:
            raise SpeakrateError(f"{source.name}: its codec is not supported. Export it as WAV.")
        if len(indices) == 1:
            stream = container.streams[indices[0]]
            frames = read_frames(stream, source)
            if first := next(frames, None):
                track = _make_track(stream, first[0], header)
                tracks.append(track)
                if preload and duration and duration <= MAX_PRELOAD_SECONDS:
                    pieces = _decode_track(stream, chain([first], frames), track, source, header)
                    if (samples := _collect_samples(pieces, track, source)) is not None:
                        return Recording.from_samples(source.name, track.sample_rate, samples)
    if len(indices) > 1:
        for index in indices:
            with _open_demuxer(source, file, header) as container:
                if first := next(read_frames(container.streams[index], source), None):
                    tracks.append(_make_track(container.streams[index], first[0], header))
    if not tracks:
        raise (
            make_empty_error(source.name)
            if header.has_audio_signature
            else _make_format_error(source)
        )
    sample_rate = max(track.sample_rate for track in tracks)
    channel_counts = [track.layout.nb_channels for track in tracks]

    def read_range(start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        streams = [_read_track(source, header, track, sample_rate, start, stop) for track in tracks]
        if len(streams) == 1:
            return resize_blocks(streams[0], BLOCK_VALUES // channel_counts[0])
        return stack_blocks(streams, channel_counts)

    return Recording(
        source.name, sample_rate, sum(channel_counts), read_range, read_range, duration
    )


def has_audio_track(file: IO[bytes]) -> bool:
    """Whether FFmpeg identifies, by its signature, a format with audio in `file`."""
    options = _make_options(signed_only=True) | {"formatprobesize": "8192"}
    try:
        with av.open(file, "r", container_options=options, **_OPEN_ARGUMENTS) as container:
            return bool(container.streams.audio)
    except (av.FFmpegError, OSError, ValueError):
        return False


@cache
def _make_options(*, signed_only: bool) -> dict[str, str]:
    formats = [
        name
        for name in av.formats_available
        if "," not in name
        and not _EXCLUDED_FORMATS.fullmatch(name)
        and not (signed_only and _UNSIGNED_FORMATS.fullmatch(name))
    ]
    # FFmpeg reads only through the file object: no protocol, not even `file`, is enabled.
    return {"format_whitelist": ",".join(formats), "protocol_whitelist": "none"}


@contextmanager
def _open_demuxer(source: ByteSource, file: IO[bytes], header: Header) -> Iterator[Any]:
    options = dict(_make_options(signed_only=False))
    if header.is_understated:
        options["ignore_length"] = "1"
    file.seek(0)
    is_open = False
    try:
        with av.open(file, "r", container_options=options, **_OPEN_ARGUMENTS) as container:
            is_open = any(
                getattr(stream.codec_context, "sample_rate", 0)
                for stream in container.streams.audio
            )
            yield container
    except (av.FFmpegError, OSError, ValueError) as error:
        if is_open or header.has_audio_signature:
            cause = getattr(error, "strerror", None) or str(error)
            raise make_corruption_error(source.name, cause) from None
        raise _make_format_error(source) from None


def _make_format_error(source: ByteSource) -> SpeakrateError:
    return SpeakrateError(
        f"{source.name}: not audio: its contents are in no audio or video format. Give the "
        "recording itself, not a transcript, list, playlist or archive; convert headerless "
        "samples to WAV."
    )


def _make_track(stream: Any, first_frame: Any, header: Header) -> _Track:
    container = stream.container
    first_time = _get_frame_time(first_frame, stream) or 0.0
    origin = min(
        (
            float(other.start_time * other.time_base)
            for other in (*container.streams.audio, *container.streams.video)
            if other.start_time is not None and other.index != stream.index
        ),
        default=first_time,
    )
    if origin > first_time - _MIN_GAP_SECONDS or container.format.name in ELEMENTARY_FORMATS:
        origin = first_time
    stated_end = 0.0
    if header.mpeg_frame_count:
        frame_samples = 1152 if first_frame.sample_rate >= 32000 else 576
        stated_end = header.mpeg_frame_count * frame_samples / first_frame.sample_rate - first_time
    elif stream.duration and container.format.name.startswith(("mov", "flac")):
        stated_end = float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin
    elif "matroska" in container.format.name and (
        clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    ):
        stated_end = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]) - origin
    return _Track(stream.index, first_frame.sample_rate, first_frame.layout, origin, stated_end)


def _get_frame_time(frame: Any, stream: Any) -> float | None:
    if frame.pts is None:
        return None
    return frame.pts * stream.time_base.numerator / stream.time_base.denominator


def _collect_samples(
    pieces: Iterable[np.ndarray], track: _Track, source: ByteSource
) -> np.ndarray | None:
    """All the samples; None if the stated duration was far too short."""
    check_audio_format(source.name, track.sample_rate, track.layout.nb_channels)
    max_count = 2 * MAX_PRELOAD_SECONDS * track.sample_rate
    samples = np.concatenate(list(slice_blocks(pieces, 0, max_count)))
    return samples if len(samples) < max_count else None


def _read_track(
    source: ByteSource,
    header: Header,
    track: _Track,
    sample_rate: int,
    start: int,
    stop: int | None,
) -> Iterator[np.ndarray]:
    """Samples `start` to `stop` of one track. A demuxer for each track keeps memory flat."""
    with source.open() as file, _open_demuxer(source, file, header) as container:
        stream = container.streams[track.index]
        first = 0
        seek_time = start / sample_rate - 2 * _SEEK_PREROLL_SECONDS
        if seek_time > 0 and container.format.name.startswith(_SEEKABLE_FORMATS):
            try:
                container.seek(int((track.origin + seek_time) / stream.time_base), stream=stream)
            except av.FFmpegError:
                yield from slice_blocks(
                    _read_track(source, header, track, sample_rate, 0, stop), start, stop
                )
                return
            first = start - round(_SEEK_PREROLL_SECONDS * sample_rate)
        frames = read_frames(stream, source)
        pieces = _decode_track(stream, frames, track, source, header, sample_rate, first)
        yield from slice_blocks(pieces, start - first, None if stop is None else stop - first)


def _decode_track(
    stream: Any,
    frames: Iterable[tuple[Any, bool]],
    track: _Track,
    source: ByteSource,
    header: Header,
    sample_rate: int | None = None,
    start: int = 0,
) -> Iterator[np.ndarray]:
    """The track's samples from sample `start` on, with zeros where timestamps leave a gap."""
    sample_rate = sample_rate or track.sample_rate
    channel_count = track.layout.nb_channels
    converter = _Converter(track.layout, sample_rate)
    position = start
    for frame, gap_seconds in _find_gaps(stream, frames, track, source, start / sample_rate):
        pieces = (
            converter.convert_frame(frame)
            if not gap_seconds
            else chain(
                converter.flush_samples(),
                _make_silence(round(gap_seconds * sample_rate), channel_count),
                converter.convert_frame(frame),
            )
        )
        for piece in pieces:
            position += len(piece)
            yield piece
    for piece in converter.flush_samples():
        position += len(piece)
        yield piece
    tolerance = min(
        _LENGTH_TOLERANCE_SECONDS + track.stated_end / 100, _MAX_LENGTH_TOLERANCE_SECONDS
    )
    if position / sample_rate < track.stated_end - tolerance or header.is_truncated(
        position, sample_rate
    ):
        raise make_truncation_error(source.name)


def _find_gaps(
    stream: Any, frames: Iterable[tuple[Any, bool]], track: _Track, source: ByteSource, start: float
) -> Iterator[tuple[Any, float]]:
    """Each frame from `start` seconds on, with the seconds of silence that precede it."""
    format_name = stream.container.format.name
    origin = track.origin
    position = start
    previous_time = None
    total_gap = 0.0
    for frame, is_gap_loss in frames:
        time = _get_frame_time(frame, stream)
        gap = 0.0
        if time is None:
            pass
        elif previous_time is None:
            gap = time - origin - position
            if gap < 0 and start:
                continue
            previous_time = time
        elif format_name not in ELEMENTARY_FORMATS:
            step = time - previous_time
            previous_time = time
            is_broadcast_restart = (
                format_name.startswith("mpeg") and step > _MAX_BROADCAST_GAP_SECONDS
            )
            if step < -_MIN_RESTART_SECONDS or is_broadcast_restart:
                origin = time - position
            elif time - origin - position > _MIN_GAP_SECONDS:
                gap = time - origin - position
                if is_gap_loss:
                    raise make_corruption_error(source.name, f"audio is lost at {position:.1f} s")
        gap = max(gap, 0.0)
        total_gap += gap
        if total_gap > _MAX_SILENCE_SECONDS:
            raise make_corruption_error(
                source.name,
                f"its timestamps skip {total_gap:.0f} s; the limit is {_MAX_SILENCE_SECONDS} s",
            )
        position += gap + frame.samples / frame.sample_rate
        yield frame, gap


def _make_silence(sample_count: int, channel_count: int) -> Iterator[np.ndarray]:
    for start in range(0, sample_count, _CONVERTED_FRAME_SAMPLES):
        length = min(_CONVERTED_FRAME_SAMPLES, sample_count - start)
        yield np.zeros((length, channel_count), np.float32)


class _Converter:
    """Frames to float32 arrays of one layout and sample rate, though theirs may change."""

    def __init__(self, layout: Any, sample_rate: int) -> None:
        self._layout = layout
        self._sample_rate = sample_rate
        self._resampler: Any = None
        self._input_format: tuple[str, str, int] | None = None

    def convert_frame(self, frame: Any) -> Iterator[np.ndarray]:
        input_format = (frame.format.name, frame.layout.name, frame.sample_rate)
        if input_format != self._input_format:
            yield from self.flush_samples()
            self._input_format = input_format
            self._resampler = av.AudioResampler(
                "flt", self._layout, self._sample_rate, frame_size=_CONVERTED_FRAME_SAMPLES
            )
        frame.pts = None
        yield from map(self._make_array, self._resampler.resample(frame))

    def flush_samples(self) -> Iterator[np.ndarray]:
        if self._input_format:
            self._input_format = None
            yield from map(self._make_array, self._resampler.resample(None))

    def _make_array(self, frame: Any) -> np.ndarray:
        return frame.to_ndarray().reshape(-1, self._layout.nb_channels)
