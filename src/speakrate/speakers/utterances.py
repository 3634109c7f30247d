"""The audio of a corpus's utterances, in shards that read each recording once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from speakrate.audio.files import open_recording
from speakrate.audio.recording import Channel, Recording
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance

SHARD_SECONDS = 120.0


def make_shards(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    """Shards of about `SHARD_SECONDS`, which depend on the corpus and not on the core count."""
    shard: list[Utterance] = []
    for group in _group_by_channel(utterances):
        shard += group
        if sum(utterance.duration or 1 for utterance in shard) >= SHARD_SECONDS:
            yield shard
            shard = []
    if shard:
        yield shard


def load_utterance_audio(utterances: Iterable[Utterance]) -> Iterator[tuple[Utterance, Channel]]:
    for group in _group_by_channel(utterances):
        recording = open_recording(Path(group[0].audio))
        index = group[0].channel
        if index is None:
            index = _find_only_speaker_channel(recording)
        channel = Channel(recording, min(index, recording.channels - 1))
        yield from ((utterance, channel) for utterance in group if not utterance.span)
        segments = sorted((u.span, u.id, u) for u in group if u.span)
        segment_samples = channel.cut((span for span, *_ in segments), recording.sample_rate)
        for (*_, utterance), samples in zip(segments, segment_samples, strict=True):
            yield utterance, Channel.from_array(samples, recording.sample_rate)


def _find_only_speaker_channel(recording: Recording) -> int:
    if recording.channels == 1:
        return 0
    from speakrate.speakers.channels import find_speaker_channels  # It imports the detectors.

    indices = find_speaker_channels(recording)
    if len(indices) > 1:
        raise SpeakrateError(
            f"{recording.name}: its channels hold different speech. Save each speaker's "
            "channel as a file, or name the channel in `reco2file_and_channel`."
        )
    return indices[0]


def _group_by_channel(utterances: Iterable[Utterance]) -> Iterable[list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.audio, utterance.channel].append(utterance)
    return groups.values()
