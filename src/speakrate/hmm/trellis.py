"""Forward-backward and Viterbi through a known sequence of units.

Segment `k` may lie anywhere in frames `starts[k]` to `ends[k]`, exclusive. Each such pair of a
segment and a frame is a cell, and cells are stored segment by segment, so that time and memory
are linear in an utterance's length.
"""

import numpy as np

from speakrate.kernel import kernel

_LOG_ADD_CUTOFF = 20.0  # A term whose log probability is this much lower is dropped from a sum.
_MIN_OCCUPANCY = 1e-12


@kernel
def run_forward_backward(
    scores: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    log_self_loops: np.ndarray,
    log_transitions: np.ndarray,
    viterbi: bool,
    occupancy: np.ndarray,
) -> float:
    """Fill the zeroed `occupancy` and return the log likelihood, or -inf if no path exists.

    `scores` and `occupancy` are `(cells, states)`; `log_self_loops` and `log_transitions` are
    `(segments, states)`. With `viterbi`, only the best path counts.
    """
    offsets = np.empty(len(starts), np.int64)  # Frame t of segment k is cell offsets[k] + t.
    cell_count = 0
    for k in range(len(starts)):
        offsets[k] = cell_count - starts[k]
        cell_count += ends[k] - starts[k]
    loop_posteriors = np.empty(scores.shape)
    log_likelihood = _run_forward_pass(
        scores, offsets, starts, ends, log_self_loops, log_transitions, viterbi, loop_posteriors
    )
    if log_likelihood > -np.inf:
        _propagate_occupancy(loop_posteriors, offsets, starts, ends, occupancy)
    return log_likelihood


@kernel
def _run_forward_pass(
    scores: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    log_self_loops: np.ndarray,
    log_transitions: np.ndarray,
    viterbi: bool,
    loop_posteriors: np.ndarray,
) -> float:
    """Also fills `loop_posteriors`: the probability that a state was entered by its self-loop."""
    segment_count, state_count = log_self_loops.shape
    last_state = state_count - 1
    alpha = np.empty(scores.shape)
    for k in range(segment_count):
        entry_score = 0.0 if k == 0 else -np.inf
        for t in range(starts[k], ends[k]):
            cell = offsets[k] + t
            is_first = t == starts[k]
            if k > 0 and starts[k - 1] < t and t <= ends[k - 1]:
                exit_cell = offsets[k - 1] + t - 1
                entry_score = alpha[exit_cell, last_state] + log_transitions[k - 1, last_state]
            for s in range(state_count):
                loop = -np.inf if is_first else alpha[cell - 1, s] + log_self_loops[k, s]
                step = entry_score
                if s > 0:
                    step = (
                        -np.inf if is_first else alpha[cell - 1, s - 1] + log_transitions[k, s - 1]
                    )
                high, low = (loop, step) if loop >= step else (step, loop)
                loop_posteriors[cell, s] = 1.0 if loop >= step else 0.0
                if not viterbi and low > high - _LOG_ADD_CUTOFF:
                    ratio = np.exp(low - high)
                    loop_posteriors[cell, s] = (1.0 if loop >= step else ratio) / (1 + ratio)
                    high += np.log1p(ratio)
                alpha[cell, s] = high + scores[cell, s]
            entry_score = -np.inf
    return alpha[-1, last_state] + log_transitions[segment_count - 1, last_state]


@kernel
def _propagate_occupancy(
    loop_posteriors: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    occupancy: np.ndarray,
) -> None:
    """From the last frame back, divide each state's occupancy between its two incoming arcs."""
    state_count = loop_posteriors.shape[1]
    occupancy[-1, state_count - 1] = 1
    for k in range(len(starts) - 1, -1, -1):
        for t in range(ends[k] - 1, starts[k] - 1, -1):
            cell = offsets[k] + t
            for s in range(state_count):
                mass = occupancy[cell, s]
                if mass < _MIN_OCCUPANCY:
                    continue
                loop_mass = mass * loop_posteriors[cell, s]
                step_mass = mass * (1 - loop_posteriors[cell, s])
                if loop_mass > 0:
                    occupancy[cell - 1, s] += loop_mass
                if step_mass > 0 and s > 0:
                    occupancy[cell - 1, s - 1] += step_mass
                elif step_mass > 0 and k > 0:
                    occupancy[offsets[k - 1] + t - 1, state_count - 1] += step_mass
