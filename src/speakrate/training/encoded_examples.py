"""Training examples with their encoder outputs. Each is encoded once, and stored in a shard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from speakrate.acoustic.encoder import Encoder
from speakrate.detectors.hybrid import EDGE_FRAMES
from speakrate.formats.text import write_atomically
from speakrate.hmm.classes import IGNORED
from speakrate.training.batches import Batch, BatchMaker
from speakrate.training.examples import Entry, load_examples
from speakrate.training.phone_units import PhoneUnits
from speakrate.training.targets import NO_VOWEL, make_nucleus_targets

CLIP_FRAMES = 400

_MAX_UTTERANCE_FRAMES = 1100
_TRIM_PROBABILITY = 0.75
_KEPT_PAUSE_FRAMES = 8, 35


@dataclass(frozen=True)
class ShardWriter:
    encoder: Encoder
    units: PhoneUnits
    entries: Sequence[Entry]
    probabilities: np.ndarray
    """Of drawing each entry as an unaugmented example."""
    batch_maker: BatchMaker
    augmented_share: float

    def write_shard(self, path: Path, random: np.random.Generator, frame_count: int) -> None:
        """Examples end to end, as a structured array with a record for each 20 ms."""
        examples = list(self._iterate_examples(random, frame_count))
        vowel_count = 0
        for example in examples:
            example.owner[example.owner != NO_VOWEL] += vowel_count
            vowel_count = max(vowel_count, example.owner.max() + 1)
        encoded = [self.encoder(example.features).astype(np.float16) for example in examples]
        columns = {"encoded": np.concatenate(encoded)}
        for name, arrays in zip(Batch._fields, zip(*examples, strict=True), strict=True):
            values = np.concatenate(arrays)
            columns[name] = values.reshape(-1, 2, *values.shape[1:])
        fields = [(name, values.dtype, values.shape[1:]) for name, values in columns.items()]
        records = np.empty(len(columns["encoded"]), fields)
        for name, values in columns.items():
            records[name] = values
        with write_atomically(path) as temporary, temporary.open("wb") as file:
            np.save(file, records)

    def _iterate_examples(self, random: np.random.Generator, frame_count: int) -> Iterator[Batch]:
        total_frames = augmented_frames = 0
        while total_frames < frame_count:
            if augmented_frames < self.augmented_share * (total_frames + 1):
                example = Batch(*(array[0] for array in self.batch_maker(random, 1)))
                augmented_frames += len(example.features)
            else:
                example = self._draw_utterance(random)
            total_frames += len(example.features)
            yield example

    def _draw_utterance(self, random: np.random.Generator) -> Batch:
        entry = self.entries[random.choice(len(self.entries), p=self.probabilities)]
        ((power, labels),) = load_examples([entry])
        frontend = self.encoder.frontend
        pause = self.units.broad.pause_index
        start, stop = 0, len(power)
        speech_frames = np.flatnonzero(labels.by_frame != pause)
        if len(speech_frames) and random.random() < _TRIM_PROBABILITY:
            start = max(speech_frames[0] - random.integers(*_KEPT_PAUSE_FRAMES), 0)
            stop = min(speech_frames[-1] + random.integers(*_KEPT_PAUSE_FRAMES), stop)
        if stop > start + _MAX_UTTERANCE_FRAMES:  # A segment boundary, so that no vowel is cut.
            last_bound = labels.bounds[labels.bounds <= start + _MAX_UTTERANCE_FRAMES][-1]
            stop = last_bound if last_bound > start else start + _MAX_UTTERANCE_FRAMES
        padding = EDGE_FRAMES, EDGE_FRAMES + (stop - start) % 2
        units = np.pad(labels.by_frame[start:stop], padding, constant_values=pause)
        indices = np.flatnonzero(self.units.is_vowel[labels.units] & (labels.bounds[1:] <= stop))
        vowels = np.column_stack([labels.bounds[indices], labels.bounds[indices + 1]])
        sonority = np.pad(self.batch_maker.compute_sonority(power[start:stop]), padding)
        return Batch(
            np.pad(frontend.normalise_power(power)[start:stop], (padding, (0, 0))),
            self.units.class_of[units],
            self.units.get_phones(units),
            np.where(self.units.is_vowel[units], units == self.units.filled_pause, IGNORED),
            *make_nucleus_targets(vowels - start + EDGE_FRAMES, sonority),
        )


def draw_clips(
    shards: Sequence[np.ndarray], random: np.random.Generator, clip_count: int
) -> tuple[np.ndarray, Batch]:
    """Random clips of `CLIP_FRAMES` frames: their encoder outputs, features and targets."""
    record_count = CLIP_FRAMES // 2
    clips = []
    for index in random.integers(len(shards), size=clip_count):
        start = random.integers(len(shards[index]) - record_count + 1)
        clips.append(shards[index][start : start + record_count])
    arrays = (np.stack([clip[name] for clip in clips]) for name in Batch._fields)
    batch = Batch(*(array.reshape(clip_count, CLIP_FRAMES, *array.shape[3:]) for array in arrays))
    for classes, owner in zip(batch.classes, batch.owner, strict=True):
        is_cut = np.isin(owner, owner[[0, -1]]) & (owner != NO_VOWEL)
        classes[is_cut] = IGNORED
        owner[is_cut] = NO_VOWEL
        is_owned = owner != NO_VOWEL
        owner[is_owned] = np.unique(owner[is_owned], return_inverse=True)[1]
    return np.stack([clip["encoded"] for clip in clips]), batch
