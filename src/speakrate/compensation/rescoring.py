"""Exact trigram rescoring of word lattices, for many weights and penalties in one pass."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from speakrate.compensation.trigrams import LOG10_UNIT, read_packaged_trigrams
from speakrate.compensation.word_lattices import SENTENCE_END, SENTENCE_START, WordLattice
from speakrate.kernel import kernel

_NATS_PER_LOG10 = np.log(10)
_FILLER = -1
_NO_CONTEXT = -1
_NO_STATE = -1


class Weights(NamedTuple):
    """A path scores `acoustic + language_weight * log P - insertion_penalty * words`, in nats."""

    language_weight: float
    insertion_penalty: float


DEFAULT_WEIGHTS = Weights(9.5, round(-np.log(0.65) * 9.5 / 6.5, 2).item())
"""PocketSphinx's last pass: `bestpathlw`, and `wip` scaled by `bestpathlw / lw`."""


class BackoffModel(NamedTuple):
    """All n-grams, sorted by context and then last word. A unigram's index is its word's."""

    last_words: np.ndarray
    log_probabilities: np.ndarray
    backoffs: np.ndarray
    suffixes: np.ndarray
    """The index of the n-gram without its first word."""
    extensions: np.ndarray
    """The n-grams whose context is n-gram `i` are `extensions[i]` to `extensions[i + 1]`."""
    next_contexts: np.ndarray
    """The n-gram's shortest suffix that predicts every word as the n-gram does."""


def rescore_lattice(lattice: WordLattice, settings: Sequence[Weights]) -> list[list[str]]:
    """The words of the best path under each of `settings`."""
    if not len(lattice.links):
        return [[] for _ in settings]
    vocabulary, model = _load_backoff_model()
    names = lattice.words.tolist()
    word_indices = np.array([vocabulary.get(name, _FILLER) for name in names])
    if word_indices[-1] == _FILLER:  # The search ended in a silence or a noise.
        word_indices[-1] = vocabulary[SENTENCE_END]
    link_offsets = lattice.links[:, 0].searchsorted(np.arange(len(names) + 1))
    acoustic_scores = lattice.links[:, 2] * (LOG10_UNIT * _NATS_PER_LOG10)
    state_nodes, arcs, log_probabilities = _expand_lattice(
        word_indices, link_offsets, lattice.links[:, 1].astype(np.int64), model
    )
    is_scored = word_indices[state_nodes] != _FILLER
    weights, penalties = np.array(settings, np.float32).T.copy()
    scores, predecessors = _run_viterbi(
        arcs, acoustic_scores, log_probabilities, is_scored, weights, penalties
    )
    (final_states,) = np.nonzero(state_nodes == len(names) - 1)
    if not len(final_states):
        return [[] for _ in settings]
    is_word = (word_indices != _FILLER) & ~np.isin(lattice.words, (SENTENCE_START, SENTENCE_END))
    is_word[-1] &= names[-1] in vocabulary
    hypotheses = []
    for setting, state in enumerate(final_states[scores[final_states].argmax(axis=0)]):
        nodes = state_nodes[_trace_back(predecessors, setting, state)]
        hypotheses.append(lattice.words[nodes[is_word[nodes]]].tolist())
    return hypotheses


@cache
def _load_backoff_model() -> tuple[dict[str, int], BackoffModel]:
    vocabulary, (unigrams, bigrams, trigrams) = read_packaged_trigrams()
    word_count = len(vocabulary)
    bigram_keys = bigrams.word_ids @ (word_count, 1)
    bigram_order = bigram_keys.argsort()
    bigram_keys = bigram_keys[bigram_order]
    trigram_order = (trigrams.word_ids @ (word_count**2, word_count, 1)).argsort()
    bigram_words = bigrams.word_ids[bigram_order]
    trigram_words = trigrams.word_ids[trigram_order]

    def find_bigrams(pairs: np.ndarray) -> np.ndarray:
        return word_count + bigram_keys.searchsorted(pairs @ (word_count, 1))

    def join_orders(field: str) -> np.ndarray:
        parts = ((unigrams, slice(None)), (bigrams, bigram_order), (trigrams, trigram_order))
        values = np.concatenate([getattr(ngrams, field)[order] for ngrams, order in parts])
        return (values * _NATS_PER_LOG10).astype(np.float32)

    no_context = np.full(word_count, _NO_CONTEXT)
    contexts = np.concatenate([no_context, bigram_words[:, 0], find_bigrams(trigram_words[:, :2])])
    suffixes = np.concatenate([no_context, bigram_words[:, 1], find_bigrams(trigram_words[:, 1:])])
    indices = np.arange(len(contexts))
    extensions = contexts.searchsorted(np.arange(len(contexts) + 1))
    backoffs = join_orders("backoff_weights")
    is_context = (suffixes == _NO_CONTEXT) | (np.diff(extensions) > 0) | (backoffs != 0)
    next_contexts = np.where(is_context, indices, suffixes)
    model = BackoffModel(
        np.concatenate([unigrams.word_ids[:, 0], bigram_words[:, 1], trigram_words[:, 2]]),
        join_orders("log_probabilities"),
        backoffs,
        suffixes,
        extensions,
        next_contexts[next_contexts],  # A trigram may lose two words.
    )
    return {word: index for index, word in enumerate(vocabulary)}, model


@kernel
def _score_word(model: BackoffModel, context: int, word: int) -> tuple[float, int]:
    """The log probability of `word` after the n-gram `context`, and the next context."""
    backoff = 0.0
    while context != _NO_CONTEXT:
        start = model.extensions[context]
        end = model.extensions[context + 1]
        index = start + int(np.searchsorted(model.last_words[start:end], word))
        if index < end and model.last_words[index] == word:
            return backoff + model.log_probabilities[index], model.next_contexts[index]
        backoff += model.backoffs[context]
        context = model.suffixes[context]
    return backoff + model.log_probabilities[word], word


@kernel
def _expand_lattice(
    words: np.ndarray, link_offsets: np.ndarray, targets: np.ndarray, model: BackoffModel
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split each node into one state for each language-model context; fillers keep the context.

    Returns each state's node, the arcs in topological order as rows of source state, target
    state and link, and each arc's log probability.
    """
    nodes = [0]
    contexts = [words[0]]
    # The states of one node form a linked list.
    next_states = [_NO_STATE]
    first_states = np.full(len(words), _NO_STATE)
    first_states[0] = 0
    states = {(0, words[0]): 0}
    arcs = []
    log_probabilities = []
    for node in range(len(words)):
        source = first_states[node]
        while source != _NO_STATE:
            for link in range(link_offsets[node], link_offsets[node + 1]):
                target_node = targets[link]
                log_probability = 0.0
                context = contexts[source]
                if words[target_node] != _FILLER:
                    log_probability, context = _score_word(model, context, words[target_node])
                target = states.setdefault((target_node, context), len(nodes))
                if target == len(nodes):
                    nodes.append(target_node)
                    contexts.append(context)
                    next_states.append(first_states[target_node])
                    first_states[target_node] = target
                arcs.append((source, target, link))
                log_probabilities.append(log_probability)
            source = next_states[source]
    return np.array(nodes), np.array(arcs), np.array(log_probabilities)


@kernel
def _run_viterbi(
    arcs: np.ndarray,
    acoustic_scores: np.ndarray,
    log_probabilities: np.ndarray,
    is_scored: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The best score and predecessor, `(states, settings)`. Entering a filler has no penalty."""
    scores = np.full((len(is_scored), len(weights)), -np.inf, np.float32)
    predecessors = np.full(scores.shape, _NO_STATE, np.int32)
    scores[0] = 0
    for arc in range(len(arcs)):
        source, target, link = arcs[arc]
        acoustic = np.float32(acoustic_scores[link])
        language = np.float32(log_probabilities[arc])
        word_count = np.float32(is_scored[target])
        source_scores = scores[source]
        target_scores = scores[target]
        target_predecessors = predecessors[target]
        for i in range(len(weights)):
            score = source_scores[i] + acoustic + weights[i] * language - penalties[i] * word_count
            if score > target_scores[i]:
                target_scores[i] = score
                target_predecessors[i] = source
    return scores, predecessors


@kernel
def _trace_back(predecessors: np.ndarray, setting: int, state: int) -> np.ndarray:
    """The states of the best path that ends in `state`, from first to last."""
    path = []
    while state != _NO_STATE:
        path.append(state)
        state = predecessors[state, setting]
    return np.array(path[::-1])
