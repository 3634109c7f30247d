"""The trellis, the decoder and lattices, against exhaustive enumeration."""

import re
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from helpers import RATE, load_speech
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import get_detector
from speakrate.hmm.bigram import estimate_bigram, read_arpa, write_arpa
from speakrate.hmm.decoder import Topology, decode_scores
from speakrate.hmm.lattice import make_lattice
from speakrate.hmm.slf import write_slf
from speakrate.hmm.trellis import run_forward_backward

SEEDS = st.integers(0, 10_000)


def make_random_system(seed, frames, units, states):
    random = np.random.default_rng(seed)
    scores = random.normal(0, 2, (frames, units, states)).astype(np.float32)
    bigram = np.log(random.dirichlet(np.ones(units + 1), units + 1))
    return scores, Topology(random.uniform(0.2, 0.8, (units, states))), bigram


def enumerate_alignments(scores, topology, sequence):
    """The score and the state boundaries of every alignment of `sequence`."""
    frames, _, states = scores.shape
    chain = list(product(sequence, range(states)))
    for boundaries in combinations(range(1, frames), len(chain) - 1):
        edges = (0, *boundaries, frames)
        total = sum(
            scores[a:b, u, s].sum(dtype=float)
            + (b - a - 1) * topology.log_self_loops[u, s]
            + topology.log_transitions[u, s]
            for (u, s), a, b in zip(chain, edges, edges[1:], strict=False)
        )
        yield total, edges


@given(SEEDS, st.booleans(), st.integers(0, 9), st.integers(1, 2))
def test_forward_backward_and_viterbi_agree_with_brute_force(seed, viterbi, margin, states):
    scores, topology, _ = make_random_system(seed, 9, 2, states)
    sequence, bounds = np.array([0, 1, 0]), np.array([0, 4, 5, 9])
    first, last = np.maximum(bounds[:-1] - margin, 0), np.minimum(bounds[1:] + margin, 9)
    cells = [(k, t) for k in range(3) for t in range(first[k], last[k])]
    occupancy = np.zeros((len(cells), states), np.float32)
    cell_scores = np.array([scores[t, sequence[k]] for k, t in cells])
    total = run_forward_backward(
        cell_scores,
        first,
        last,
        topology.log_self_loops[sequence],
        topology.log_transitions[sequence],
        viterbi,
        occupancy,
    )
    paths = [
        (score, edges)
        for score, edges in enumerate_alignments(scores, topology, sequence)
        if all(first <= edges[:-1:states]) and all(last >= edges[states::states])
    ]
    if not paths:
        assert total == -np.inf
        return
    paths = [max(paths)] if viterbi else paths
    assert total == pytest.approx(logsumexp([score for score, _ in paths]))
    expected = np.zeros_like(occupancy)
    for score, edges in paths:
        for link in range(3 * states):
            for t in range(edges[link], edges[link + 1]):
                expected[cells.index((link // states, t)), link % states] += np.exp(score - total)
    np.testing.assert_allclose(occupancy, expected, atol=1e-5)


@given(SEEDS, st.sampled_from([0, 1, 3.5]))
def test_decoding_agrees_with_brute_force(seed, scale):
    scores, topology, bigram = make_random_system(seed, 7, 3, 2)
    _, units, edges = max(
        (score + scale * bigram[(3, *sequence), (*sequence, 3)].sum(), sequence, edges)
        for length in (1, 2, 3)
        for sequence in product(range(3), repeat=length)
        for score, edges in enumerate_alignments(scores, topology, sequence)
    )
    best = decode_scores([scores], topology, scale * bigram)
    assert (tuple(best.units), tuple(best.bounds)) == (units, edges[::2])


@given(SEEDS)
def test_decoding_in_chunks_equals_decoding_whole(seed):
    scores, topology, bigram = make_random_system(seed, 6000, 4, 3)
    scores[1500:4500, 2] += 30  # One segment that outlasts several chunks.
    whole, chunked = (
        decode_scores(np.array_split(scores, n), topology, 2 * bigram) for n in (1, 6)
    )
    np.testing.assert_array_equal(chunked.units, whole.units)
    np.testing.assert_array_equal(chunked.bounds, whole.bounds)


@pytest.mark.parametrize("name", ["gmm", "monophone"])
def test_rescoring_equals_direct_decoding_across_the_sweep(name):
    model, counts = get_detector(name), set()
    for clip in range(5):
        channel = Channel.from_array(load_speech(clip), RATE)
        lattice = model.decode_lattice(channel, beam=4)
        for scale in (0, 0.5, 1, 1.25, 1.5, 2, 2.5, 2.7, 3, 3.5, 4, 4.5, 5, 6, 8, 10, 12):
            direct = replace(model, grammar_scale=scale).detect(channel).labels
            rescored = lattice.find_best_path(scale * model.bigram)
            np.testing.assert_array_equal(rescored.units, direct.units)
            np.testing.assert_array_equal(rescored.bounds, direct.bounds)
            counts.add((clip, len(direct.units)))
    assert len(counts) > 15, "the scale should matter"


def test_the_best_path_through_an_slf_file_is_the_decoders(tmp_path):
    scores, topology, bigram = make_random_system(1, 80, 3, 2)
    write_slf(
        tmp_path / "a.slf", "a", make_lattice(scores, topology, bigram, beam=4), bigram, "ABC"
    )
    text = (tmp_path / "a.slf").read_text()
    words = re.findall(r"I=\d+ t=\S+ W=(\S+)", text)
    links = re.findall(r"J=\d+ S=(\d+) E=(\d+) a=(\S+) l=(\S+)", text)
    assert f"N={len(words)} L={len(links)}" in text
    best = {0: (0.0, [])}
    for start, end, acoustic, grammar in sorted(links, key=lambda link: int(link[0])):
        score, path = best[int(start)]
        candidate = (score + float(acoustic) + 2.5 * float(grammar), [*path, words[int(end)]])
        best[int(end)] = max(best.get(int(end), candidate), candidate)
    expected = ["ABC"[unit] for unit in decode_scores([scores], topology, 2.5 * bigram).units]
    assert best[len(words) - 1][1] == [*expected, "!NULL"]


def test_bigram_matches_known_counts_and_pocketsphinx(tmp_path):
    from pocketsphinx import NGramModel

    bigram = estimate_bigram([np.array([0, 1, 1]), np.array([0, -1, 1])], 2)
    counts = np.array([[1, 2, 1], [1, 2, 3], [3, 1, 1]])
    np.testing.assert_allclose(np.exp(bigram), counts / counts.sum(axis=1, keepdims=True))
    write_arpa(tmp_path / "lm.arpa", bigram, ["a", "b"])
    np.testing.assert_allclose(read_arpa(tmp_path / "lm.arpa", ["a", "b"]), bigram, atol=1e-6)
    peer = NGramModel.readfile(str(tmp_path / "lm.arpa"))
    assert 1.0001 ** peer.prob(["b", "a"]) == pytest.approx(0.5, abs=1e-3)
    assert 1.0001 ** peer.prob(["a", "<s>"]) == pytest.approx(0.6, abs=1e-3)
