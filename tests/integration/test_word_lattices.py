"""Lattice rescoring against brute force."""

import numpy as np
import pytest

from speakrate.compensation.band_tuning import (
    SETTINGS,
)
from speakrate.compensation.dictionaries import get_packaged_language_model
from speakrate.compensation.rescoring import Weights, rescore_lattice
from speakrate.compensation.word_lattices import WordLattice, decode_lattice, get_lattice_path

NATS = np.log(1.0001)
FILLERS = ["<sil>", "[NOISE]"]


def enumerate_paths(lattice, node=0):
    """Each path's words after `node`, and its acoustic score."""
    if node == len(lattice.words) - 1:
        yield [], 0
    for _, target, score in lattice.links[lattice.links[:, 0] == node]:
        for words, remainder in enumerate_paths(lattice, target):
            yield [str(lattice.words[target]), *words], score + remainder


def score_path(words, acoustic, weights):
    tokens = ["<s>", *(word for word in words[:-1] if word not in FILLERS), "</s>"]
    model = get_packaged_language_model()
    language = sum(model.prob(tokens[i::-1][:3]) for i in range(1, len(tokens)))
    score = NATS * (acoustic + weights.language_weight * language)
    return score - weights.insertion_penalty * len(tokens), tokens[1:-1]


@pytest.mark.parametrize("seed", range(20))
def test_rescoring_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    vocabulary = ["one", "of", "the", "most", "i", "think", "zebra", "sofa", *FILLERS]
    words = np.array(["<s>", *random.choice(vocabulary, 9), random.choice(["</s>", "<sil>"])])
    links = [
        (source, target, -random.integers(400_000) * (target - source) ** 2)
        for source in range(len(words))
        for target in range(source + 1, min(source + 4, len(words)))
    ]
    lattice = WordLattice(words, np.array(links, np.int32))
    settings = [Weights(3, -12), Weights(3, 24), Weights(9.5, 0.6), Weights(12, 24)]
    paths = list(enumerate_paths(lattice))
    expected = [max(score_path(*path, weights) for path in paths)[1] for weights in settings]
    assert rescore_lattice(lattice, settings) == expected


def test_silence_has_an_empty_lattice_that_survives_saving(tmp_path):
    path = get_lattice_path(tmp_path, "speaker/../001")
    decode_lattice(np.zeros(1600)).save(path)
    assert path.parent == tmp_path
    assert rescore_lattice(WordLattice.load(path), SETTINGS[:2]) == [[], []]
