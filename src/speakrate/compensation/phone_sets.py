"""Rate-dependent phone sets: a copy of every phone, adapted to fast words."""

from collections.abc import Container
from itertools import product

import numpy as np

from speakrate.asr.lexicon import Lexicon, Pronunciation
from speakrate.compensation.adaptation import AdaptationStatistics
from speakrate.compensation.sphinx_model import STATES, SphinxModel, is_filler

FAST_SUFFIX = "_F"


def add_fast_phones(model: SphinxModel, fast_words: AdaptationStatistics) -> SphinxModel:
    """The copies keep the senones' clustering, and a phone of either set may be a context."""
    names = sorted(
        model.phones + [phone + FAST_SUFFIX for phone in model.phones if not is_filler(phone)]
    )
    source = np.array([model.phones.index(name.removesuffix(FAST_SUFFIX)) for name in names])
    is_copy = np.array([name.endswith(FAST_SUFFIX) for name in names])
    # By phone set (0 normal, 1 fast) and old index: the new index, or -1 if there is none.
    new_indices = np.full((2, len(model.phones)), -1)
    new_indices[is_copy.astype(int), source] = np.arange(len(names))

    # Context-independent senones come first; the tied ones follow, once for each set.
    base_count = len(model.phones) * STATES
    senone_count = model.weight_codes.shape[2]
    base_sources = (STATES * source[:, None] + np.arange(STATES)).ravel()
    senone_sources = np.concatenate([base_sources, np.tile(np.arange(base_count, senone_count), 2)])
    triphones = []
    for phone_sets in product(range(2), repeat=3):
        rows = model.triphones.copy()
        rows[:, :3] = new_indices[phone_sets, rows[:, :3]]
        offset = len(base_sources) - base_count + phone_sets[0] * (senone_count - base_count)
        rows[:, 4:] = np.where(
            rows[:, 4:] < base_count,
            STATES * rows[:, :1] + rows[:, 4:] % STATES,
            rows[:, 4:] + offset,
        )
        triphones.append(rows[(rows[:, :3] >= 0).all(axis=1)])
    return SphinxModel(
        names,
        np.stack([model.means, fast_words.estimate_means(model)])[is_copy.astype(int), source],
        model.variances[source],
        np.stack([model.transitions, fast_words.estimate_transitions(model)])[
            is_copy.astype(int), source
        ],
        model.weight_codes[:, :, senone_sources],
        np.concatenate(triphones),
    )


def build_fast_pronunciations(
    dictionary: Lexicon, phones: Container[str], words: Container[str]
) -> Lexicon:
    """The entries of `words`, with each of `phones` replaced by its fast copy."""

    def replace_phones(pronunciation: Pronunciation) -> Pronunciation:
        return tuple(phone + FAST_SUFFIX if phone in phones else phone for phone in pronunciation)

    return {
        word: [replace_phones(pronunciation) for pronunciation in pronunciations]
        for word, pronunciations in dictionary.items()
        if word in words
    }
