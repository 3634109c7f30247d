"""The class bigram, and its ARPA form."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from speakrate.errors import SpeakrateError
from speakrate.formats.arpa import LOG_ZERO, Ngrams, write_ngrams
from speakrate.formats.text import parse_number, read_numbered_lines
from speakrate.hmm.classes import IGNORED


def estimate_bigram(sequences: Iterable[np.ndarray], unit_count: int) -> np.ndarray:
    """Natural log of P(column | row), with add-one smoothing.

    The shape is `(unit_count + 1, unit_count + 1)`: the last row is the start of the utterance,
    and the last column its end.
    """
    counts = np.ones((unit_count + 1, unit_count + 1))
    for sequence in sequences:
        predecessors = np.append(unit_count, sequence)
        successors = np.append(sequence, unit_count)
        is_known = (predecessors != IGNORED) & (successors != IGNORED)
        np.add.at(counts, (predecessors[is_known], successors[is_known]), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def write_arpa(path: Path, bigram: np.ndarray, names: Sequence[str]) -> None:
    """Every pair is listed, so the model never backs off to its uniform unigrams."""
    vocabulary = ["<s>", *names, "</s>"]
    unigram_probabilities = np.full(len(vocabulary), -np.log10(len(names) + 1))
    unigram_probabilities[0] = LOG_ZERO
    unigram_ids = np.arange(len(vocabulary))[:, None]
    unigrams = Ngrams(unigram_ids, unigram_probabilities, np.full(len(vocabulary), LOG_ZERO))
    rows, columns = np.indices(bigram.shape).reshape(2, -1)
    pair_ids = np.column_stack([(rows + 1) % len(bigram), columns + 1])
    bigrams = Ngrams(pair_ids, bigram.ravel() / np.log(10), np.zeros(0))
    write_ngrams(path, vocabulary, [unigrams, bigrams])


def read_arpa(path: Path, names: Sequence[str]) -> np.ndarray:
    """The matrix of `estimate_bigram` from an ARPA file that lists every pair."""
    indices = {name: i for i, name in enumerate(names)} | {"<s>": len(names), "</s>": len(names)}
    bigram = np.full((len(names) + 1, len(names) + 1), np.nan)
    section = ""
    for location, line in read_numbered_lines(path):
        if line.startswith("\\"):
            section = line
        elif section == "\\2-grams:":
            value, *pair = line.split()
            if len(pair) != 2 or not indices.keys() >= set(pair):
                raise SpeakrateError(
                    f"{location}: '{' '.join(pair)}' is not a pair of this model's classes. "
                    "Restore the file."
                )
            bigram[indices[pair[0]], indices[pair[1]]] = parse_number(value, location)
    if missing_count := np.isnan(bigram).sum():
        raise SpeakrateError(
            f"{path}: {missing_count} of {bigram.size} class pairs are missing. Restore the file."
        )
    return bigram * np.log(10)
