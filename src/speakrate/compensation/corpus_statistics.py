"""Adaptation statistics of a corpus's fast speech, normal speech and fast words."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from speakrate.asr.aligner import SAMPLE_RATE
from speakrate.asr.word_recognizer import load_recognizer
from speakrate.compensation.adaptation import AdaptationStatistics, align_with_features
from speakrate.compensation.sampling import take_minutes
from speakrate.compensation.sphinx_model import PACKAGED_DIRECTORY, is_filler
from speakrate.corpus.shards import map_shards
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance
from speakrate.formats.json_files import read_json, write_json
from speakrate.measures.durations import DurationModel
from speakrate.measures.siegler import AlignedUtterance
from speakrate.measures.word_errors import find_frequent_deletions
from speakrate.segments import UNKNOWN_SPEECH
from speakrate.speakers.utterances import load_utterance_audio

_SUBSETS = ("fast", "normal", "fast_words")
_DELETED_PHONES_FILE = "deleted_phones.json"
_FAST_WORD_FRACTION = 0.3
_PHONE_RECOGNITION_MINUTES = 5
_PHONE_RECOGNIZER_OPTIONS = {
    "allphone": str(PACKAGED_DIRECTORY / "en-us-phone.lm.bin"),
    "lm": None,
    "lw": 2.0,
    "beam": 1e-20,
    "pbeam": 1e-20,
}


def write_statistics(
    directory: Path,
    utterances: Mapping[str, Utterance],
    alignments: Mapping[str, AlignedUtterance],
    groups: pd.DataFrame,
    model: DurationModel,
    *,
    jobs: int,
) -> dict[str, int]:
    """Write the statistics of the utterances in `groups`; return each subset's frame count."""
    word_percentiles = [
        percentile
        for alignment in alignments.values()
        for percentile in alignment.compute_percentiles(model, "word")
    ]
    threshold = np.quantile(word_percentiles, 1 - _FAST_WORD_FRACTION)
    accumulate = partial(_accumulate_shard, groups["group"], model, threshold)
    totals = {subset: AdaptationStatistics.create_empty() for subset in _SUBSETS}
    for statistics in map_shards(accumulate, [utterances[key] for key in groups.index], jobs=jobs):
        totals = {subset: totals[subset] + statistics[subset] for subset in _SUBSETS}
    for subset, total in totals.items():
        total.save(directory / f"{subset}.npz")
    fast = [utterances[key] for key in groups.index[groups["group"] == "fast"]]
    phones = _find_deleted_phones(take_minutes(fast, _PHONE_RECOGNITION_MINUTES), alignments)
    write_json(directory / _DELETED_PHONES_FILE, phones)
    return {subset: int(total.transition_counts.sum()) for subset, total in totals.items()}


def read_statistics(directory: Path, subset: str) -> AdaptationStatistics:
    return AdaptationStatistics.load(directory / f"{subset}.npz")


def read_deleted_phones(directory: Path) -> list[str]:
    """The phones that phone recognition of fast speech deletes more often than average."""
    return read_json(directory / _DELETED_PHONES_FILE)


def _accumulate_shard(
    groups: pd.Series, model: DurationModel, fast_word_threshold: float, shard: list[Utterance]
) -> dict[str, AdaptationStatistics]:
    totals = {subset: AdaptationStatistics.create_empty() for subset in _SUBSETS}
    for utterance, channel in load_utterance_audio(shard):
        try:
            alignment, features = align_with_features(channel.samples(SAMPLE_RATE), utterance.text)
        except SpeakrateError:  # It was aligned with the user's lexicon or by another aligner.
            continue
        states = [state for word_states in alignment.states.values() for state in word_states]
        totals[groups[utterance.id]].accumulate(features, states)
        aligned = AlignedUtterance(0, alignment.phones, alignment.words)
        fast_states = [
            state
            for word, percentile in aligned.compute_word_percentiles(model)
            if percentile > fast_word_threshold
            for state in alignment.states[word]
        ]
        totals["fast_words"].accumulate(features, fast_states)
    return totals


def _find_deleted_phones(
    utterances: Sequence[Utterance], alignments: Mapping[str, AlignedUtterance]
) -> list[str]:
    def drop_fillers(phones: list[str]) -> list[str]:
        return [phone for phone in phones if not is_filler(phone) and phone != UNKNOWN_SPEECH]

    recognizer = load_recognizer(**_PHONE_RECOGNIZER_OPTIONS)
    pairs = []
    for utterance, channel in load_utterance_audio(utterances):
        reference = [phone.label.rstrip("012") for phone in alignments[utterance.id].phones]
        hypothesis = recognizer.recognize(channel.samples(SAMPLE_RATE)).split()
        pairs.append((drop_fillers(reference), drop_fillers(hypothesis)))
    return find_frequent_deletions(pairs)
