"""Recordings that are read block by block, so that length costs no memory."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from speakrate.audio.blocks import BLOCK_VALUES, resample_blocks, resize_blocks, slice_blocks
from speakrate.audio.errors import make_empty_error
from speakrate.errors import SpeakrateError
from speakrate.segments import MAX_OVERHANG_SECONDS

MIN_SAMPLE_RATE = 4000
MAX_SAMPLE_RATE = 768_000
MAX_CHANNELS = 64
MAX_PRELOAD_SECONDS = 30
"""A file this short is decoded when it is opened, so that it is opened only once."""

_MAX_LEADING_CHANNELS = 2  # More rows than this could be a batch of clips.


class Recording:
    """Audio that can be streamed any number of times, as float32 `(samples, channels)` blocks."""

    def __init__(
        self,
        name: str,
        sample_rate: int,
        channels: int,
        read: Callable[[], Iterable[np.ndarray]],
        read_range: Callable[[int, int | None], Iterable[np.ndarray]] | None = None,
        stated_duration: float | None = None,
    ) -> None:
        """`read_range(start, stop)` seeks to a sample; without it, spans decode from the start."""
        check_audio_format(name, sample_rate, channels)
        self.name = name
        self.sample_rate = sample_rate
        self.channels = channels
        self.stated_duration = stated_duration
        """Seconds by the header, without decoding. It may be an estimate."""
        self._read = read
        self._read_range = read_range or (lambda start, stop: slice_blocks(read(), start, stop))
        self._length: int | None = None
        self._only_block: np.ndarray | None = None

    @classmethod
    def from_array(cls, samples: np.ndarray, sample_rate: int, name: str = "array") -> "Recording":
        """Wrap samples shaped `(samples,)`, `(samples, channels)` or `(2, samples)`."""
        if not isinstance(sample_rate, Real) or not float(sample_rate).is_integer():
            raise SpeakrateError(
                f"{name}: sample_rate must be a whole number of Hz, such as 16000, "
                f"got {sample_rate!r}."
            )
        try:
            samples = np.asarray(samples)
        except (TypeError, ValueError, RuntimeError) as error:
            raise SpeakrateError(
                f"{name}: not an array of samples ({error}). For several clips, use "
                "speakrate.estimate_batch."
            ) from None
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
            raise SpeakrateError(
                f"{name}: audio must be a one- or two-dimensional array of real numbers, "
                f"not {samples.dtype} shaped {samples.shape}. For several clips, use "
                "speakrate.estimate_batch."
            )
        if samples.ndim == 1:
            samples = samples[:, None]
        elif _MAX_LEADING_CHANNELS < len(samples) < samples.shape[1]:
            raise SpeakrateError(
                f"{name}: shape {samples.shape} could be {len(samples)} clips or {len(samples)} "
                "channels. For clips, use speakrate.estimate_batch((clip, sample_rate) for clip "
                "in clips), without their padding; for channels, transpose to (time, channels)."
            )
        elif 0 < len(samples) < samples.shape[1]:
            samples = samples.T
        return cls.from_samples(name, int(sample_rate), samples)

    @classmethod
    def from_samples(cls, name: str, sample_rate: int, samples: np.ndarray) -> "Recording":
        """Wrap an array that is known to be shaped `(samples, channels)`."""

        def read() -> Iterator[np.ndarray]:
            step = BLOCK_VALUES // samples.shape[1]
            for start in range(0, len(samples), step):
                yield samples[start : start + step].astype(np.float32, copy=False)

        duration = len(samples) / max(sample_rate, 1)
        return cls(name, sample_rate, samples.shape[1], read, stated_duration=duration)

    def read_blocks(self) -> Iterator[np.ndarray]:
        if self._only_block is not None:
            yield self._only_block
            return
        length = 0
        block = None
        for block in self._read():
            if not np.isfinite(block).all():
                raise SpeakrateError(
                    f"{self.name}: corrupt: NaN or infinite samples. Export it again."
                )
            length += len(block)
            yield block
        if block is None or not length:
            raise make_empty_error(self.name)
        self._length = length
        if len(block) == length:
            self._only_block = block

    @property
    def duration(self) -> float:
        """Seconds, by the samples really present. Reads the audio, unless it has been read."""
        if self._length is None:
            self._length = sum(len(block) for block in self.read_blocks())
        return self._length / self.sample_rate

    def select_span(self, offset: float, duration: float | None = None) -> "Recording":
        """`duration` seconds from `offset`, or all the rest for None, with times from `offset`."""
        if not 0 <= offset < math.inf or not (duration is None or 0 < duration < math.inf):
            raise SpeakrateError(
                f"{self.name}: offset must be at least 0 and duration above 0 seconds, got "
                f"{offset} and {duration}."
            )
        start = round(offset * self.sample_rate)
        stop = None if duration is None else start + max(round(duration * self.sample_rate), 1)

        def read() -> Iterator[np.ndarray]:
            end = start
            for block in resize_blocks(
                self._read_range(start, stop), BLOCK_VALUES // self.channels
            ):
                end += len(block)
                yield block
            if end == start or (stop or end) - end > MAX_OVERHANG_SECONDS * self.sample_rate:
                extent = "" if duration is None else f" with duration {duration} s"
                raise SpeakrateError(
                    f"{self.name}: the span at offset {offset} s{extent} is past the end of the "
                    "audio. Check that the times are in seconds, and this recording's."
                )

        stated_duration = duration or (self.stated_duration and self.stated_duration - offset)
        return Recording(self.name, self.sample_rate, self.channels, read, None, stated_duration)


def check_audio_format(name: str, sample_rate: int, channel_count: int) -> None:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise SpeakrateError(
            f"{name}: a sample rate of {sample_rate} Hz is outside {MIN_SAMPLE_RATE} to "
            f"{MAX_SAMPLE_RATE}. Check the rate, or resample the audio."
        )
    if not 1 <= channel_count <= MAX_CHANNELS:
        raise SpeakrateError(
            f"{name}: {channel_count} channels; 1 to {MAX_CHANNELS} are supported. Split them up."
        )


def concatenate_recordings(parts: Sequence[Recording]) -> Recording:
    """One recording after another, at the highest sample rate and channel count among them."""
    sample_rate = max(part.sample_rate for part in parts)
    channel_count = max(part.channels for part in parts)

    def read_parts() -> Iterator[np.ndarray]:
        for part in parts:
            # `read_blocks` would keep every short part in memory.
            for block in resample_blocks(
                part._read(), part.sample_rate, sample_rate, part.channels
            ):
                if part.channels == 1:
                    yield np.repeat(block, channel_count, axis=1)
                else:
                    yield np.pad(block, ((0, 0), (0, channel_count - part.channels)))

    def read() -> Iterator[np.ndarray]:
        return resize_blocks(read_parts(), BLOCK_VALUES // channel_count)

    stated_duration = sum(part.stated_duration or 0 for part in parts) or None
    return Recording(parts[0].name, sample_rate, channel_count, read, None, stated_duration)


@dataclass(frozen=True)
class Channel:
    """One channel of a recording: the input of a detector."""

    recording: Recording
    index: int = 0

    @classmethod
    def from_array(cls, samples: np.ndarray, sample_rate: int) -> "Channel":
        return cls(Recording.from_array(samples, sample_rate))

    def stream(self, sample_rate: int) -> Iterator[np.ndarray]:
        """The samples at `sample_rate`, in one-dimensional blocks."""
        blocks = (
            np.ascontiguousarray(block[:, self.index]) for block in self.recording.read_blocks()
        )
        if sample_rate == self.recording.sample_rate:
            yield from blocks
            return
        import soxr

        resampler = soxr.ResampleStream(self.recording.sample_rate, sample_rate, 1, dtype="float32")
        offset = None
        for block in blocks:
            # The resampler assumes zeros outside the audio, which makes a click of a DC offset.
            offset = block.mean() if offset is None else offset
            yield resampler.resample_chunk(block - offset)
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)

    def samples(self, sample_rate: int) -> np.ndarray:
        return np.concatenate(list(self.stream(sample_rate)))

    def cut(self, spans: Iterable[tuple[float, float]], sample_rate: int) -> Iterator[np.ndarray]:
        """The samples of spans that come in order of their starts, from one pass over the audio."""
        blocks = self.stream(sample_rate)
        buffer = np.zeros(0, np.float32)
        buffer_start = 0
        for start, end in spans:
            first = round(start * sample_rate)
            last = round(end * sample_rate)
            while buffer_start + len(buffer) < last and (block := next(blocks, None)) is not None:
                discard_count = min(max(first - buffer_start, 0), len(buffer))
                buffer = np.concatenate([buffer[discard_count:], block])
                buffer_start += discard_count
            yield buffer[first - buffer_start : last - buffer_start]
