"""Lattices: the likely segments of an utterance, to be rescored at any grammar scale."""

from dataclasses import dataclass

import numpy as np

from speakrate.hmm.classes import Labels
from speakrate.hmm.decoder import Topology, trace_back
from speakrate.kernel import kernel

ANCHOR_SCALES = (*np.arange(0, 4, 0.5), *np.arange(4.0, 8), *np.arange(8.0, 17, 2))
"""A lattice is the union of the arcs within the beam at each of these grammar scales. It is exact
at these scales, and between two of them unless the best path is outside the beam at both."""

_SCORE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Lattice:
    """Arcs sorted by start frame. An arc may follow any arc that ends where it starts.

    Only acoustic scores are stored; the grammar score of a transition is the bigram's.
    """

    start: np.ndarray
    end: np.ndarray
    unit: np.ndarray
    acoustic: np.ndarray

    def find_best_path(self, grammar: np.ndarray) -> Labels:
        if not len(self.unit):
            return Labels(self.unit, np.zeros(1, np.int32))
        exits = _rescore_arcs(self.start, self.end, self.unit, self.acoustic, grammar)
        return Labels(*trace_back(*exits, grammar))


def make_lattice(
    scores: np.ndarray, topology: Topology, bigram: np.ndarray, *, beam: float
) -> Lattice:
    """From the state scores `(frames, units, states)` of a whole utterance."""
    frame_count, unit_count, state_count = scores.shape
    key_shape = (max(frame_count, 1), max(frame_count, 1), unit_count)
    arc_keys = [np.zeros(0, np.int64)]
    arc_scores = [np.zeros(0)]
    for scale in ANCHOR_SCALES if frame_count >= state_count else ():
        grammar = scale * bigram
        exits = topology.pass_tokens(scores, grammar)
        backward = _compute_backward_scores(exits.acoustic_scores, exits.start_frames, grammar)
        path_scores = exits.total_scores + backward
        last_frames, units = np.nonzero(path_scores >= path_scores.max() - beam - _SCORE_TOLERANCE)
        start_frames = exits.start_frames[last_frames, units]
        arc_keys.append(np.ravel_multi_index((start_frames, last_frames, units), key_shape))
        arc_scores.append(exits.acoustic_scores[last_frames, units])
    unique_keys, first_indices = np.unique(np.concatenate(arc_keys), return_index=True)
    start_frames, last_frames, units = np.array(np.unravel_index(unique_keys, key_shape), np.int32)
    return Lattice(start_frames, last_frames + 1, units, np.concatenate(arc_scores)[first_indices])


@kernel
def _compute_backward_scores(
    acoustic_scores: np.ndarray, start_frames: np.ndarray, grammar: np.ndarray
) -> np.ndarray:
    """The best score from each exit to the end of the utterance."""
    frame_count, unit_count = acoustic_scores.shape
    backward = np.full((frame_count, unit_count), -np.inf)
    entry_scores = np.full((frame_count + 1, unit_count + 1), -np.inf)
    entry_scores[frame_count, unit_count] = 0
    for t in range(frame_count - 1, -1, -1):
        for successor in range(unit_count + 1):
            entry_score = entry_scores[t + 1, successor]
            if entry_score > -np.inf:
                for unit in range(unit_count):
                    candidate = grammar[unit, successor] + entry_score
                    backward[t, unit] = max(backward[t, unit], candidate)
        for unit in range(unit_count):
            score = acoustic_scores[t, unit] + backward[t, unit]
            if score > entry_scores[start_frames[t, unit], unit]:
                entry_scores[start_frames[t, unit], unit] = score
    return backward


@kernel
def _rescore_arcs(
    starts: np.ndarray,
    ends: np.ndarray,
    units: np.ndarray,
    acoustic_scores: np.ndarray,
    grammar: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The `total_scores` and `start_frames` of `ExitTokens`, over these arcs alone."""
    unit_count = len(grammar) - 1
    total_scores = np.full((ends.max(), unit_count), -np.inf)
    start_frames = np.zeros(total_scores.shape, np.int32)
    for arc in range(len(units)):
        unit = units[arc]
        entry_score = -np.inf
        if starts[arc] == 0:
            entry_score = grammar[unit_count, unit]
        else:
            for predecessor in range(unit_count):
                candidate = total_scores[starts[arc] - 1, predecessor] + grammar[predecessor, unit]
                entry_score = max(entry_score, candidate)
        if entry_score + acoustic_scores[arc] > total_scores[ends[arc] - 1, unit]:
            total_scores[ends[arc] - 1, unit] = entry_score + acoustic_scores[arc]
            start_frames[ends[arc] - 1, unit] = starts[arc]
    return total_scores, start_frames
