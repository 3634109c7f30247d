"""Compound phrases: frequent pairs of short words, as single words with reduced pronunciations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from speakrate.asr.lexicon import Lexicon, Pronunciation
from speakrate.compensation.dictionaries import get_packaged_language_model
from speakrate.compensation.trigrams import (
    LOG10_UNIT,
    read_packaged_trigrams,
    write_trigrams,
)
from speakrate.formats.arpa import Ngrams

Pair = tuple[str, str]
PHRASE_COUNT = 164  # As in the thesis.
_MAX_WORD_PHONES = 3
_REDUCIBLE_VOWELS = ("AE", "AA", "EH", "IH", "UH", "UW")


def find_frequent_pairs(sentences: Iterable[Sequence[str]], dictionary: Lexicon) -> list[Pair]:
    short_words = {word for word in dictionary if len(dictionary[word][0]) <= _MAX_WORD_PHONES}
    counts = Counter(
        pair for words in sentences for pair in pairwise(words) if short_words.issuperset(pair)
    )
    return [pair for pair, count in counts.most_common(PHRASE_COUNT) if count > 1]


def build_compound_dictionary(pairs: Iterable[Pair], dictionary: Lexicon) -> Lexicon:
    """Each pair in full, with reduced vowels, and also without the consonant before the join."""

    def reduce_vowels(phones: Pronunciation) -> Pronunciation:
        return tuple("AH" if phone in _REDUCIBLE_VOWELS else phone for phone in phones)

    compounds = {}
    for pair in pairs:
        first, second = (dictionary[word][0] for word in pair)
        pronunciations = [first + second, reduce_vowels(first + second)]
        if len(first) > 1 and first[-1][0] not in "AEIOU" and second[0][0] not in "AEIOU":
            pronunciations.append(reduce_vowels(first[:-1] + second))
        compounds["_".join(pair)] = pronunciations
    return compounds


def write_language_model(path: Path, pairs: Sequence[Pair]) -> None:
    """Write the packaged trigrams, with each compound as likely as its two words in sequence.

    That holds alone, and after or before any one word. With two words of context it backs off.
    """
    model = get_packaged_language_model()
    vocabulary, (unigrams, bigrams, trigrams) = read_packaged_trigrams()

    def score_ngram(*words: int) -> float:
        """The base-10 log probability of the last word, given the others."""
        return model.prob([vocabulary[word] for word in reversed(words)]) * LOG10_UNIT

    unigram_parts = [unigrams]
    bigram_parts = [bigrams]
    for compound, pair in enumerate(pairs, start=len(vocabulary)):
        first, second = map(vocabulary.index, pair)
        is_pair = (bigrams.word_ids == (first, second)).all(axis=1)
        backoff = unigrams.backoff_weights[second] + bigrams.backoff_weights[is_pair].sum()
        score = score_ngram(first) + score_ngram(first, second)
        unigram_parts.append(Ngrams(np.array([[compound]]), np.array([score]), np.array([backoff])))
        rows = [
            (word, compound, score_ngram(word, first) + score_ngram(word, first, second))
            for word in bigrams.word_ids[bigrams.word_ids[:, 1] == first, 0]
        ]
        rows += [
            (compound, word, score_ngram(first, second, word))
            for word in bigrams.word_ids[bigrams.word_ids[:, 0] == second, 1]
        ]
        table = np.array(rows).reshape(-1, 3)
        bigram_parts.append(Ngrams(table[:, :2].astype(int), table[:, 2], np.zeros(len(table))))
    orders = [
        Ngrams(*map(np.concatenate, zip(*parts, strict=True)))
        for parts in (unigram_parts, bigram_parts)
    ]
    write_trigrams(path, [*vocabulary, *map("_".join, pairs)], [*orders, trigrams])
