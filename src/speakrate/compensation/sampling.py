"""Deterministic samples of a corpus, by speaking rate."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from speakrate.asr.lexicon import Lexicon, count_syllables, split_words
from speakrate.compensation.utterance_tables import make_table
from speakrate.errors import SpeakrateError
from speakrate.fingerprints import compute_digest
from speakrate.formats.datadir import Utterance

_FAST_PERCENTILE = 0.6
_MIN_GROUP_FRACTION = 0.1
_FALLBACK_FAST_FRACTION = 0.3


def shuffle_utterances(utterances: Iterable[Utterance]) -> list[Utterance]:
    """A pseudo-random order that depends on the ids alone."""
    return sorted(utterances, key=lambda utterance: compute_digest(utterance.id))


def take_minutes(utterances: list[Utterance], minutes: float | None) -> list[Utterance]:
    """The shortest prefix that lasts at least `minutes`; None takes all."""
    if minutes is None:
        return utterances
    ends = np.cumsum([utterance.duration or 0 for utterance in utterances])
    return utterances[: int(ends.searchsorted(60 * minutes)) + 1]


def find_fast_threshold(percentiles: Sequence[float]) -> float:
    """The duration percentile above which an utterance is fast."""
    if len(percentiles) < 2:
        raise SpeakrateError(
            f"rate groups need 2 utterances with a duration percentile, got {len(percentiles)}. "
            "Name a larger corpus."
        )
    fast_fraction = np.greater(percentiles, _FAST_PERCENTILE).mean()
    if _MIN_GROUP_FRACTION <= fast_fraction <= 1 - _MIN_GROUP_FRACTION:
        return _FAST_PERCENTILE
    return float(np.quantile(percentiles, 1 - _FALLBACK_FAST_FRACTION))


def sample_by_percentile(
    utterances: Iterable[Utterance],
    percentiles: Mapping[str, float],
    minutes: Mapping[str, float | None],
    *,
    fastest_first: bool,
) -> pd.DataFrame:
    """`minutes[group]` of the groups `fast` and `normal`, at random unless `fastest_first`.

    The columns are `group`, `speaker`, `text`, `percentile` and `threshold`.
    """
    threshold = find_fast_threshold(list(percentiles.values()))
    shuffled = shuffle_utterances(u for u in utterances if u.id in percentiles)
    groups = {
        "fast": [u for u in shuffled if percentiles[u.id] > threshold],
        "normal": [u for u in shuffled if percentiles[u.id] <= threshold],
    }
    if fastest_first:
        groups["fast"].sort(key=lambda utterance: -percentiles[utterance.id])
    rows = {
        u.id: {
            "group": group,
            "speaker": u.speaker,
            "text": u.text,
            "percentile": percentiles[u.id],
        }
        for group, members in groups.items()
        for u in take_minutes(members, minutes[group])
    }
    return make_table(rows).assign(threshold=threshold)


def sample_by_syllable_rate(
    utterances: Iterable[Utterance], lexicon: Lexicon, word_count: int, *, extremes: bool
) -> pd.DataFrame:
    """At least `word_count` words in the group `random`, or in each of `fast` and `slow`.

    The columns are `group`, `speaker`, `text`, `words` and `true_rate`, which is dictionary
    syllables a second. Utterances with a word outside `lexicon` have no rate and are left out.
    """
    rows: dict[str, dict[str, Any]] = {
        u.id: {
            "speaker": u.speaker,
            "text": u.text,
            "words": len(split_words(u.text)),
            "true_rate": syllable_count / u.duration,
        }
        for u in shuffle_utterances(utterances)
        if u.duration and (syllable_count := count_syllables(u.text, lexicon))
    }
    available = sum(row["words"] for row in rows.values())
    error = SpeakrateError(
        f"the corpus has {available} words in utterances that the lexicon covers, too few for "
        f"{'two separate groups' if extremes else 'a sample'} of {word_count}. Lower `words`, or "
        "name a larger corpus of English speech with transcripts."
    )
    if available < word_count:
        raise error
    table = make_table(rows)
    orders = {"random": table}
    if extremes:
        ranked = table.sort_index().sort_values("true_rate", kind="stable")
        orders = {"fast": ranked[::-1], "slow": ranked}
    sample = pd.concat(
        order[order["words"].cumsum() - order["words"] < word_count].assign(group=group)
        for group, order in orders.items()
    )
    if sample.index.has_duplicates:
        raise error
    return sample
