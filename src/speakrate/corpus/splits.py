"""The split of a corpus into `train` and `held_out` utterances."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from speakrate.fingerprints import compute_digest
from speakrate.formats.datadir import Utterance


def select_held_out(utterances: Sequence[Utterance], share: float) -> set[str]:
    """The ids of whole speakers with at most `share` of the speech, in a fixed random order.

    If no speaker fits, it is the one with the least speech. A corpus of one speaker is split by
    utterance.
    """
    has_one_speaker = len({utterance.speaker for utterance in utterances}) == 1
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.id if has_one_speaker else utterance.speaker].append(utterance)
    if not share or len(groups) < 2:
        return set()
    durations = {name: sum(u.duration or 0 for u in group) for name, group in groups.items()}
    remaining_seconds = share * sum(durations.values())
    selected_names = []
    for name in sorted(groups, key=compute_digest):
        if durations[name] <= remaining_seconds:
            selected_names.append(name)
            remaining_seconds -= durations[name]
    selected_names = selected_names or [min(durations, key=durations.__getitem__)]
    return {utterance.id for name in selected_names for utterance in groups[name]}


def read_split(labels_directory: Path, split: str) -> list[str]:
    """The ids of the `train` or the `held_out` utterances."""
    return (labels_directory / split).read_text(encoding="utf-8").split()
