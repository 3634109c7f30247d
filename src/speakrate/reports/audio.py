"""The audio that the report embeds: its share of the size limit, its MP3 and its envelope."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import av
import numpy as np

from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel
from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source
from speakrate.estimation.items import Item

SAMPLE_RATE = 16000
TOTAL_AUDIO_SECONDS = 7200  # About 38 MB for one track of each recording.
MAX_AUDIO_SECONDS = 1200
IMPULSE_INDEX = 2000

_MIN_EXCERPT_SECONDS = 2
_FULL_TRACK_COUNT = 2  # A recording with more tracks divides two tracks' seconds among them.
_TOTAL_ENVELOPE_POINTS = 4_000_000
_MIN_ENVELOPE_POINTS = 200
_MIN_ENVELOPE_STEP = 160  # Samples.
_MAX_PROBED_SOURCES = 30_000  # With more, not even single words fit in TOTAL_AUDIO_SECONDS.
_TARGET_PEAK = 0.7
# At its default effort the encoder would take ten times as long as the estimate. The cutoff, in Hz,
# saves a further tenth.
_ENCODER_OPTIONS = {"b": "32000", "compression_level": "7", "cutoff": "6500"}


@dataclass(frozen=True)
class AudioLimits:
    """The most that one recording may embed."""

    seconds: float
    envelope_points: float

    @classmethod
    def from_sources(cls, sources: Sequence[Source]) -> "AudioLimits":
        """Equal shares, where what short recordings leave unused goes to the longer ones."""
        durations = np.full(len(sources), math.inf)
        if TOTAL_AUDIO_SECONDS / MAX_AUDIO_SECONDS < len(sources) <= _MAX_PROBED_SOURCES:
            durations = np.array([_probe_duration(source) for source in sources])
        point_counts = durations * SAMPLE_RATE / _MIN_ENVELOPE_STEP
        return cls(
            min(find_fair_limit(durations, TOTAL_AUDIO_SECONDS), MAX_AUDIO_SECONDS),
            max(find_fair_limit(point_counts, _TOTAL_ENVELOPE_POINTS), _MIN_ENVELOPE_POINTS),
        )


def find_fair_limit(demands: np.ndarray, total: float) -> float:
    """The largest `limit` for which `minimum(demands, limit).sum()` is at most `total`."""
    for index, demand in enumerate(np.sort(demands).tolist()):
        share = total / (len(demands) - index)
        if demand > share:
            return share
        total -= demand
    return math.inf


def encode_audio(
    channel: Channel, limits: AudioLimits, *, track_count: int, has_speech: bool
) -> dict[str, Any]:
    """The envelope of all of `channel`, and an MP3 of as much of its start as `limits` allow."""
    duration = channel.recording.duration
    share = min(_FULL_TRACK_COUNT / track_count, 1)
    seconds = limits.seconds * share
    max_samples = (
        int(seconds * SAMPLE_RATE) if seconds >= min(duration, _MIN_EXCERPT_SECONDS) else 0
    )
    step = max(_MIN_ENVELOPE_STEP, int(duration * SAMPLE_RATE / (limits.envelope_points * share)))
    samples, envelope = _read_channel(channel, max_samples, step)
    mp3 = None
    if len(samples):
        samples -= samples.mean()
        samples *= _compute_gain(max(samples.max(), -samples.min()), has_speech)
        mp3 = encode_mp3(samples)
    envelope *= 255 * _compute_gain(envelope.max(initial=0), has_speech)
    return {
        "envelope": encode_base64(envelope.astype(np.uint8).tobytes()),
        "envelope_step": step / SAMPLE_RATE,
        "mp3": mp3,
        "duration": len(samples) / SAMPLE_RATE,
    }


def encode_impulse() -> str:
    """An MP3 with one impulse at `IMPULSE_INDEX`, by which the page measures the codec's delay."""
    samples = np.zeros(2 * IMPULSE_INDEX, np.float32)
    samples[IMPULSE_INDEX] = _TARGET_PEAK
    return encode_mp3(samples)


def encode_mp3(samples: np.ndarray) -> str:
    encoded = io.BytesIO()
    with av.open(encoded, "w", "mp3") as file:
        stream = file.add_stream("libmp3lame", SAMPLE_RATE, _ENCODER_OPTIONS)
        stream.codec_context.layout = "mono"
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.rate = SAMPLE_RATE
        frame.pts = 0
        file.mux(stream.encode(frame) + stream.encode())
    return encode_base64(encoded.getvalue())


def encode_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _probe_duration(source: Source) -> float:
    """Seconds by the manifest or the header; 0 if it will fail, and infinite if unknown."""
    if source.error:
        return 0.0
    if isinstance(source, Item):
        audio = source.clip.sources[0]
        if source.duration or audio.is_command:
            return source.duration or math.inf
        # An item that names no readable file may have embedded audio, which is not yet loaded.
        return _read_stated_duration(audio.find_path(), math.inf)
    return math.inf if source.is_command else _read_stated_duration(source.audio, 0.0)


def _read_stated_duration(path: str, duration_if_unreadable: float) -> float:
    try:
        return open_recording(path, preload=False).stated_duration or math.inf
    except (SpeakrateError, OSError, ValueError):
        return duration_if_unreadable


def _read_channel(channel: Channel, max_samples: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """The first `max_samples` samples, and the amplitude in every `step` samples."""
    excerpts = []
    amplitudes = []
    remainder = np.zeros(0, np.float32)
    for block in channel.stream(SAMPLE_RATE):
        excerpts.append(block[:max_samples] if max_samples else np.zeros(0, np.float32))
        max_samples = max(max_samples - len(block), 0)
        pending = np.concatenate([remainder, block]) if len(remainder) else block
        size = len(pending) // step * step
        starts = np.arange(0, size, step)
        # reduceat is six times as fast as ptp along short rows.
        maxima = np.maximum.reduceat(pending[:size], starts)
        amplitudes.append((maxima - np.minimum.reduceat(pending[:size], starts)) / 2)
        remainder = pending[size:]
    return np.concatenate(excerpts), np.concatenate(amplitudes)


def _compute_gain(peak: float, has_speech: bool) -> float:
    """A channel without speech is never amplified, which would turn its noise floor into hiss."""
    gain = _TARGET_PEAK / peak if peak > 0 else 1.0
    return gain if has_speech else min(gain, 1.0)
