"""A transcript's HMM states, with alternative pronunciations and optional phones, and Viterbi."""

from dataclasses import dataclass, field

import numpy as np

from speakrate.kernel import kernel

START = -1
"""The predecessor of the states in which a path may begin."""

Frontier = list[tuple[int, float]]
"""The states from which the next phone is entered, each with its log transition weight."""


@dataclass
class AlignmentGraph:
    """States in topological order. Each is scored by one column of the score matrix."""

    columns: list[int] = field(default_factory=list)
    arcs: list[Frontier] = field(default_factory=list)

    def add_state(self, column: int, frontier: Frontier, *, self_loop: bool) -> Frontier:
        """Append a state entered from `frontier`, and return the frontier that follows it."""
        state = len(self.columns)
        self.columns.append(column)
        self.arcs.append([*frontier, (state, 0.0)] if self_loop else frontier)
        return [(state, 0.0)]

    def find_best_path(self, scores: np.ndarray, final: Frontier) -> np.ndarray | None:
        """Each frame's state, given `(frames, columns)` log scores. None if no path fits."""
        offsets = np.cumsum([0, *map(len, self.arcs)])
        sources, weights = np.array([arc for arcs in self.arcs for arc in arcs]).T
        totals, backpointers = _run_viterbi(
            scores, np.array(self.columns), offsets, sources.astype(np.int64), weights.copy()
        )
        total, state = max((totals[state] + weight, state) for state, weight in final)
        return _trace_back(backpointers, state) if total > -np.inf else None


@kernel
def _run_viterbi(
    scores: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    state_count = len(columns)
    totals = np.full(state_count + 1, -np.inf)
    totals[START] = 0
    backpointers = np.zeros((len(scores), state_count), np.int32)
    for frame in range(len(scores)):
        for state in range(state_count - 1, -1, -1):  # Backwards, so `totals` updates in place.
            best = -np.inf
            for arc in range(offsets[state], offsets[state + 1]):
                total = totals[sources[arc]] + weights[arc]
                if total > best:
                    best = total
                    backpointers[frame, state] = sources[arc]
            totals[state] = best + scores[frame, columns[state]]
        totals[START] = -np.inf
    return totals, backpointers


@kernel
def _trace_back(backpointers: np.ndarray, state: int) -> np.ndarray:
    path = np.empty(len(backpointers), np.int64)
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = state
        state = backpointers[frame, state]
    return path
