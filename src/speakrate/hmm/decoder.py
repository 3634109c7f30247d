"""Viterbi decoding of a loop of left-to-right units under a bigram."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from speakrate.hmm.classes import Labels
from speakrate.kernel import kernel

LOOKAHEAD = 300
"""Frames of right context that are decoded before a decision becomes final."""


class ExitTokens(NamedTuple):
    """For the best path that exits each unit after each frame; all `(frames, units)`."""

    total_scores: np.ndarray
    acoustic_scores: np.ndarray
    """The score of that last unit alone, with its state transitions."""
    start_frames: np.ndarray


@dataclass(frozen=True)
class Topology:
    """Each unit is a left-to-right chain of states with self-loops and no skips."""

    self_loops: np.ndarray
    """Probabilities, `(units, states)`."""

    @cached_property
    def log_self_loops(self) -> np.ndarray:
        return np.log(self.self_loops.astype(np.float64))

    @cached_property
    def log_transitions(self) -> np.ndarray:
        """The log probability of moving from each state to the next."""
        return np.log1p(-self.self_loops.astype(np.float64))

    def pass_tokens(self, scores: np.ndarray, grammar: np.ndarray) -> ExitTokens:
        """`scores` is `(frames, units, states)`; `grammar` is a scaled bigram."""
        return ExitTokens(*_pass_tokens(scores, self.log_self_loops, self.log_transitions, grammar))


def decode_scores(chunks: Iterable[np.ndarray], topology: Topology, grammar: np.ndarray) -> Labels:
    """The best path through a stream of state scores, in memory proportional to one chunk.

    The result is empty if the stream has fewer frames than a unit has states.
    """
    units = [np.zeros(0, np.int32)]
    bounds = [np.zeros(1, np.int32)]
    grammar = grammar.copy()
    buffer = None
    offset = 0
    for chunk in chunks:
        if buffer is not None and len(buffer) > 3 * LOOKAHEAD:
            path = _find_best_path(buffer, topology, grammar)
            final_frames = len(buffer) - LOOKAHEAD
            current = int(np.searchsorted(path.bounds, final_frames, side="right")) - 1
            units.append(path.units[:current])
            bounds.append(path.bounds[1 : current + 1] + offset)
            # Decoding resumes in the current unit. Of a very long unit only the end is buffered.
            resume_frame = max(int(path.bounds[current]), final_frames - LOOKAHEAD)
            grammar[-1] = -np.inf
            grammar[-1, path.units[current]] = 0
            buffer = buffer[resume_frame:]
            offset += resume_frame
        buffer = chunk if buffer is None else np.concatenate([buffer, chunk])
    if buffer is not None and len(buffer) >= topology.self_loops.shape[1]:
        path = _find_best_path(buffer, topology, grammar)
        units.append(path.units)
        bounds.append(path.bounds[1:] + offset)
    return Labels(np.concatenate(units), np.concatenate(bounds))


def _find_best_path(scores: np.ndarray, topology: Topology, grammar: np.ndarray) -> Labels:
    exits = topology.pass_tokens(scores, grammar)
    return Labels(*trace_back(exits.total_scores, exits.start_frames, grammar))


@kernel
def _pass_tokens(
    scores: np.ndarray, log_self_loops: np.ndarray, log_transitions: np.ndarray, grammar: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frame_count, unit_count, state_count = scores.shape
    last_state = state_count - 1
    total_scores = np.empty((frame_count, unit_count))
    acoustic_scores = np.empty((frame_count, unit_count))
    start_frames = np.empty((frame_count, unit_count), np.int32)
    token_scores = np.full((unit_count, state_count), -np.inf)
    token_starts = np.zeros((unit_count, state_count), np.int32)
    entry_scores = np.full((frame_count + 1, unit_count), -np.inf)
    for unit in range(unit_count):
        entry_scores[0, unit] = grammar[unit_count, unit]
    for t in range(frame_count):
        for unit in range(unit_count):
            for state in range(last_state, -1, -1):
                loop_score = token_scores[unit, state] + log_self_loops[unit, state]
                if state:
                    step_score = token_scores[unit, state - 1] + log_transitions[unit, state - 1]
                    step_start = token_starts[unit, state - 1]
                else:
                    step_score = entry_scores[t, unit]
                    step_start = np.int32(t)
                is_step = step_score > loop_score
                token_starts[unit, state] = step_start if is_step else token_starts[unit, state]
                best_score = step_score if is_step else loop_score
                token_scores[unit, state] = best_score + scores[t, unit, state]
            exit_score = token_scores[unit, last_state] + log_transitions[unit, last_state]
            total_scores[t, unit] = exit_score
            start_frames[t, unit] = token_starts[unit, last_state]
            acoustic_scores[t, unit] = exit_score - entry_scores[start_frames[t, unit], unit]
            for successor in range(unit_count):
                candidate = exit_score + grammar[unit, successor]
                best_entry = entry_scores[t + 1, successor]
                entry_scores[t + 1, successor] = candidate if candidate > best_entry else best_entry
    return total_scores, acoustic_scores, start_frames


@kernel
def trace_back(
    total_scores: np.ndarray, start_frames: np.ndarray, grammar: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The units and bounds of the best path, from the fields of `ExitTokens`."""
    frame_count, unit_count = total_scores.shape
    units = np.empty(frame_count, np.int32)
    bounds = np.zeros(frame_count + 1, np.int32)
    index = end = frame_count
    successor = unit_count
    while end > 0:
        best_score = -np.inf
        best_unit = 0
        for unit in range(unit_count):
            score = total_scores[end - 1, unit] + grammar[unit, successor]
            if score > best_score:
                best_score = score
                best_unit = unit
        index -= 1
        units[index] = best_unit
        bounds[index + 1] = end
        end = start_frames[end - 1, best_unit]
        successor = best_unit
    return units[index:].copy(), bounds[index:].copy()
