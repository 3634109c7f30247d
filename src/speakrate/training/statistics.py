"""The expectation step: sufficient statistics of a GMM-HMM from labelled features."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from speakrate.acoustic.gmm import BLOCK_FRAMES, Gmm, expand_features, exponentiate_densities
from speakrate.hmm.classes import Labels
from speakrate.hmm.decoder import Topology
from speakrate.hmm.trellis import run_forward_backward

Example = tuple[np.ndarray, Labels]
_MIN_OCCUPANCY = 1e-3


@dataclass
class Statistics:
    """Sums that can be gathered by shard and added."""

    moments: np.ndarray
    """Each component's weighted sum of `[x, x², 1]`: `(units, states, components, values)`."""
    visits: np.ndarray
    """How many times each unit occurs."""
    log_likelihood: float = 0.0
    frames: int = 0
    unaligned: int = 0
    """Labelled spans with more states than frames."""

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(*(values + vars(other)[name] for name, values in vars(self).items()))


def compute_initial_statistics(examples: Iterable[Example], units: int, states: int) -> Statistics:
    """One Gaussian a state, with each labelled segment divided evenly among its states."""
    expanded, spans = _concatenate_examples(examples)
    result = Statistics(np.zeros((units, states, 1, expanded.shape[1])), np.zeros(units))
    state_of = np.full(len(expanded), -1)
    for span in spans:
        lengths = np.diff(span.bounds)
        frames = np.arange(*span.bounds[[0, -1]])
        offsets = frames - np.repeat(span.bounds[:-1], lengths)
        position = (offsets + 0.5) / lengths.repeat(lengths)
        state_of[frames] = span.by_frame * states + (position * states).astype(int)
        result.visits += np.bincount(span.units, minlength=units)
        result.frames += len(frames)
    for unit, state in np.ndindex(units, states):
        values = expanded[state_of == unit * states + state]
        result.moments[unit, state, 0] = values.sum(axis=0, dtype=np.float64)
    return result


def gather_statistics(
    examples: Iterable[Example], gmm: Gmm, topology: Topology, *, slack: int, viterbi: bool
) -> Statistics:
    """Realign, letting each boundary move up to `slack` frames from its label, and accumulate.

    The limit keeps the units on the sounds that they name, and avoids scoring the other units.
    """
    expanded, spans = _concatenate_examples(examples)
    result = Statistics(np.zeros(gmm.coefficients.shape), np.zeros(len(gmm.weights)))
    if not spans:
        return result
    units = np.concatenate([s.units for s in spans])
    first = np.concatenate([np.maximum(s.bounds[:-1] - slack, s.bounds[0]) for s in spans])
    last = np.concatenate([np.minimum(s.bounds[1:] + slack, s.bounds[-1]) for s in spans])
    offsets = np.append(0, np.cumsum(last - first))
    frame_of = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], last - first)
    unit_of = np.repeat(units.astype(np.int16), last - first)
    sizes = np.bincount(unit_of, minlength=len(gmm.weights))
    cells_by_unit = np.split(np.argsort(unit_of, kind="stable"), np.cumsum(sizes)[:-1])

    scores = np.empty((len(frame_of), gmm.weights.shape[1]), np.float32)
    for unit, cells in enumerate(cells_by_unit):
        for block in _split_blocks(cells):
            scores[block] = gmm.score_unit(unit, expanded.take(frame_of[block], axis=0)).T

    occupancy = np.zeros_like(scores)
    segment = 0
    self_loops = topology.log_self_loops[units]
    transitions = topology.log_transitions[units]
    for span in spans:
        part = slice(segment, segment := segment + len(span.units))
        cell_range = slice(offsets[part.start], offsets[part.stop])
        total = run_forward_backward(
            scores[cell_range],
            first[part],
            last[part],
            self_loops[part],
            transitions[part],
            viterbi,
            occupancy[cell_range],
        )
        if total == -np.inf:
            result.unaligned += 1
            continue
        result.log_likelihood += total
        result.frames += int(span.bounds[-1] - span.bounds[0])
        result.visits += np.bincount(span.units, minlength=len(result.visits))

    for unit, state in np.ndindex(gmm.weights.shape[:2]):
        cells = cells_by_unit[unit]
        for block in _split_blocks(cells[occupancy[cells, state] > _MIN_OCCUPANCY]):
            frames = expanded.take(frame_of[block], axis=0)
            responsibilities = gmm.coefficients[unit, state] @ frames.T
            _, sums = exponentiate_densities(responsibilities[None])
            responsibilities *= occupancy[block, state] / sums
            result.moments[unit, state] += responsibilities @ frames
    return result


def _concatenate_examples(examples: Iterable[Example]) -> tuple[np.ndarray, list[Labels]]:
    """All frames end to end, expanded, and the labelled spans within them."""
    features = []
    spans = []
    offset = 0
    for frames, labels in examples:
        features.append(frames)
        spans += [Labels(s.units, s.bounds + offset) for s in labels.split_at_ignored()]
        offset += len(frames)
    return expand_features(np.concatenate(features)), spans


def _split_blocks(cells: np.ndarray) -> Iterable[np.ndarray]:
    return (cells[i : i + BLOCK_FRAMES] for i in range(0, len(cells), BLOCK_FRAMES))
