"""The dictionary parser and the letter-to-sound rules."""

import random

import numpy as np
import pytest

from speakrate.asr.letter_to_sound import guess_phones
from speakrate.asr.lexicon import load_lexicon, parse_dictionary


def compute_edit_distance(reference, hypothesis):
    row = list(range(len(hypothesis) + 1))
    for index, expected in enumerate(reference, start=1):
        previous, row = row, [index]
        for column, actual in enumerate(hypothesis):
            substitution = previous[column] + (expected != actual)
            row.append(min(substitution, previous[column + 1] + 1, row[-1] + 1))
    return row[-1]


def test_letter_to_sound_rules_approximate_cmudict():
    """The rules were not fitted to CMUdict, so every word of it is held out."""
    lexicon = load_lexicon()
    words = random.Random(0).sample(sorted(filter(str.isalpha, lexicon)), 2000)
    references = [[phone.rstrip("012") for phone in lexicon[word][0]] for word in words]
    guesses = [guess_phones(word) for word in words]
    error_count = sum(map(compute_edit_distance, references, guesses))
    length_errors = np.array([len(a) - len(b) for a, b in zip(references, guesses, strict=True)])
    assert error_count / sum(map(len, references)) < 0.3
    assert np.mean(abs(length_errors) <= 1) > 0.95


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("chingachgook", "CH IH NG AE CH G UW K"),
        ("blotted", "B L AA T D"),
        ("señor's", "S EH N AA R S"),
        ("1990", "W AH N N AY N N AY N OW"),
        ("мир", "AH"),
    ],
)
def test_guessed_pronunciations(word, expected):
    assert guess_phones(word) == tuple(expected.split())


def test_parse_dictionary_merges_variants_and_skips_comments():
    lines = [";;; header", "", "# note", "READ r iy1 d", "read(2)\tR EH1 D # past", "(paren P ER0"]
    assert parse_dictionary(lines) == {
        "read": [("R", "IY1", "D"), ("R", "EH1", "D")],
        "(paren": [("P", "ER0")],
    }
