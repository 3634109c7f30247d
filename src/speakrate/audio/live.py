"""Mono samples as they arrive, from a microphone or a pipe."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from speakrate.errors import SpeakrateError

LIVE_SAMPLE_RATE = 16000

_BLOCK_SECONDS = 0.1
_BUFFER_SECONDS = 1.0
# Self-contained formats only: a playlist would make FFmpeg open other files.
_STREAM_FORMATS = "wav,s16le,flac,ogg,mp3,aac,matroska,webm,au,aiff,mpegts"


def read_microphone(device: str | None = None) -> Iterator[np.ndarray]:
    """Blocks at `LIVE_SAMPLE_RATE` from `device`, a number or part of a name, or the default."""
    import soxr

    alternative = "Or pipe audio to: speakrate live -"
    try:
        import sounddevice
    except OSError as error:
        raise SpeakrateError(
            f"Cannot record: {error}. Install it (on Debian: libportaudio2). {alternative}"
        ) from None
    try:
        selected = int(device) if device and device.isdecimal() else device
        with sounddevice.InputStream(
            device=selected, channels=1, latency=_BUFFER_SECONDS
        ) as stream:
            resampler = soxr.ResampleStream(stream.samplerate, LIVE_SAMPLE_RATE, 1)
            while True:
                samples, _ = stream.read(round(_BLOCK_SECONDS * stream.samplerate))
                yield resampler.resample_chunk(samples[:, 0])
    except (sounddevice.PortAudioError, ValueError) as error:
        raise SpeakrateError(
            f"Cannot record from {device or 'the default microphone'}: {error}. List the devices "
            f"with `python -m sounddevice`, and pass one to --device. {alternative}"
        ) from None


def read_pipe(pipe: BinaryIO, raw_sample_rate: int | None = None) -> Iterator[np.ndarray]:
    """Blocks at `LIVE_SAMPLE_RATE` from an unbuffered `pipe`, with its channels mixed.

    With `raw_sample_rate`, the bytes are mono 16-bit little-endian samples with no header.
    """
    import av

    # FFmpeg would otherwise wait for five seconds of audio before it decodes any.
    options = {
        "format_whitelist": _STREAM_FORMATS,
        "probesize": "2048",
        "analyzeduration": "1",
        "max_probe_packets": "1",
    }
    if raw_sample_rate:
        options["sample_rate"] = str(raw_sample_rate)
    resampler = av.AudioResampler("flt", "mono", LIVE_SAMPLE_RATE)
    try:
        with av.open(
            _ReadOnlyStream(pipe),
            "r",
            format="s16le" if raw_sample_rate else None,
            container_options=options,
        ) as container:
            for frame in container.decode(audio=0):
                yield from (part.to_ndarray()[0] for part in resampler.resample(frame))
        yield from (part.to_ndarray()[0] for part in resampler.resample(None))
    except (av.FFmpegError, ValueError, IndexError) as error:
        raise SpeakrateError(
            f"standard input: not an audio stream ({getattr(error, 'strerror', error)}). Send WAV, "
            "FLAC, Ogg, MP3 or WebM, or pass --sample-rate for raw 16-bit mono samples."
        ) from None


class _ReadOnlyStream:
    """Hides `seek`, which a pipe has but cannot do."""

    def __init__(self, pipe: BinaryIO) -> None:
        self.read = pipe.read
