"""One source, from opening its audio to its rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from speakrate.audio.blocks import stack_blocks
from speakrate.audio.files import open_command_output, open_recording
from speakrate.audio.recording import Recording
from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source
from speakrate.estimation.items import Item
from speakrate.estimation.options import Options
from speakrate.estimation.results import Estimate
from speakrate.estimation.rows import make_recording_row, make_rows
from speakrate.estimation.tracks import Track, find_tracks
from speakrate.formats.manifests.records import AudioSource, Clip

Extra = Callable[[Source, list[Track]], Any]
"""Further work on a recording, done in the worker while the recording is open."""
Result = tuple[list[Estimate], list[Any]]
"""A recording's rows, and the return value of each `Extra`."""

_DURATION_ROUNDING_SECONDS = 0.05


def analyse_source(source: Source, options: Options, extras: Sequence[Extra] = ()) -> Result:
    with open_source(source, options) as recording:
        tracks = find_tracks(recording, source, options)
        if isinstance(source, Item) and source.is_single_row and options.window is None:
            rows = [make_recording_row(tracks, source)]
        else:
            rows = list(make_rows(tracks, source, options))
        return rows, [extra(source, tracks) for extra in extras]


@contextmanager
def open_source(source: Source, options: Options) -> Iterator[Recording]:
    if source.error:
        raise SpeakrateError(source.error)
    if isinstance(source, Item):
        clip = source.clip
    else:
        clip = Clip((AudioSource(source.audio, source.is_command),))
    with ExitStack() as stack:
        recordings = []
        for audio in clip.sources:
            recording = _open_audio(audio, source, options, stack)
            recordings.append(_select_channels(_select_span(recording, clip), audio.channels))
        yield recordings[0] if len(recordings) == 1 else _stack_channels(recordings)


def _open_audio(
    audio: AudioSource, source: Source, options: Options, stack: ExitStack
) -> Recording:
    if audio.sample_rate is not None:
        return Recording.from_array(audio.data, audio.sample_rate, source.name)
    if audio.data is not None:
        return open_recording(audio.data, source.name)
    if not audio.is_command:
        return open_recording(Path(audio.find_path()))
    if not options.allow_commands:
        raise SpeakrateError(
            f"{source.name}: its audio comes from a command, which was not run. If you trust it, "
            "pass --allow-commands."
        )
    return stack.enter_context(open_command_output(audio.location, source.name))


def _select_channels(recording: Recording, indices: tuple[int, ...] | None) -> Recording:
    if indices is None:
        return recording
    if not all(0 <= index < recording.channels for index in indices):
        raise SpeakrateError(
            f"{recording.name}: it has {recording.channels} channels, so the channel indices "
            f"{list(indices)} are out of range. Correct the manifest."
        )
    return Recording(
        recording.name,
        recording.sample_rate,
        len(indices),
        lambda: (block.take(indices, axis=1) for block in recording.read_blocks()),
    )


def _select_span(recording: Recording, clip: Clip) -> Recording:
    duration = clip.duration and clip.duration * clip.speed
    if clip.offset is not None:
        recording = recording.select_span(clip.offset * clip.speed, duration)
    elif duration and _is_longer(recording, duration + _DURATION_ROUNDING_SECONDS):
        recording = recording.select_span(0, duration)
    if clip.speed == 1:
        return recording
    sample_rate = round(recording.sample_rate * clip.speed)
    return Recording(recording.name, sample_rate, recording.channels, recording.read_blocks)


def _is_longer(recording: Recording, seconds: float) -> bool:
    """Decodes no more than `seconds` and one block."""
    sample_counts = accumulate(map(len, recording.read_blocks()))
    return any(count > seconds * recording.sample_rate for count in sample_counts)


def _stack_channels(recordings: list[Recording]) -> Recording:
    """Simultaneous files as the channels of one recording."""
    first = recordings[0]
    if sample_rates := {other.sample_rate for other in recordings} - {first.sample_rate}:
        raise SpeakrateError(
            f"{first.name}: the channels have the sample rates {first.sample_rate} and "
            f"{sample_rates.pop()} Hz. Resample them to one rate."
        )

    channel_counts = [recording.channels for recording in recordings]
    return Recording(
        first.name,
        first.sample_rate,
        sum(channel_counts),
        lambda: stack_blocks([recording.read_blocks() for recording in recordings], channel_counts),
    )
