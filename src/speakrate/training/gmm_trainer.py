"""Iterative GMM-HMM training: re-estimate, split, repeat."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np

from speakrate.acoustic.gmm import Gmm
from speakrate.errors import SpeakrateError
from speakrate.formats.text import write_atomically
from speakrate.hmm.decoder import Topology
from speakrate.parallel import iterate_batches, map_in_parallel
from speakrate.training.examples import Entry, load_examples
from speakrate.training.statistics import Statistics, compute_initial_statistics, gather_statistics

_SHARD_UTTERANCES = 64
_SPLIT_DEVIATIONS = 0.2
_SPLIT_OCCUPANCY_FACTOR = 4  # A component needs this many times `least_frames` to be split.
_SELF_LOOP_RANGE = 0.05, 0.995

Model = tuple[Gmm, Topology]


@dataclass(frozen=True)
class GmmSettings:
    """config/config.yaml explains each."""

    states: int
    mixtures: int
    method: str
    passes_per_split: int
    final_passes: int
    slack: int
    variance_floor: float
    least_frames: float

    @property
    def schedule(self) -> list[int]:
        """The number of components in each pass."""
        doublings = [2**i for i in range(self.mixtures.bit_length()) if 2**i < self.mixtures]
        growing = [size for size in doublings for _ in range(self.passes_per_split)]
        return growing + [self.mixtures] * self.final_passes


def train_gmm(
    entries: Sequence[Entry], units: int, settings: GmmSettings, *, checkpoint: Path, jobs: int
) -> tuple[Gmm, Topology, list[float]]:
    """The model, and each pass's log likelihood a frame. Resumes from `checkpoint` if it exists."""
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            statistics = Statistics(saved["moments"], saved["visits"])
            history = [*saved["history"]]
    else:
        statistics = run_pass(entries, None, units, settings, jobs=jobs)
        history = []
    for mixtures in settings.schedule[len(history) :]:
        model = reestimate_model(statistics, mixtures, settings)
        statistics = run_pass(entries, model, units, settings, jobs=jobs)
        history.append(statistics.log_likelihood / statistics.frames)
        logging.info(
            "pass %d: %d mixtures, log likelihood %.4f a frame over %d frames, %d spans unaligned",
            *(len(history), mixtures, history[-1], statistics.frames, statistics.unaligned),
        )
        with write_atomically(checkpoint) as temporary:
            np.savez(
                temporary, moments=statistics.moments, visits=statistics.visits, history=history
            )
    return *reestimate_model(statistics, settings.mixtures, settings), history


def run_pass(
    entries: Sequence[Entry], model: Model | None, units: int, settings: GmmSettings, *, jobs: int
) -> Statistics:
    """Statistics of all entries under `model`, or from the labels alone without one."""
    gather = partial(_gather_shard, model, units, settings)
    total = reduce(
        add, map_in_parallel(gather, iterate_batches(entries, _SHARD_UTTERANCES), jobs=jobs)
    )
    if not total.frames:
        raise SpeakrateError("No utterance fits its labels. Check the alignments' times.")
    return total


def reestimate_model(statistics: Statistics, mixtures: int, settings: GmmSettings) -> Model:
    """The M-step. Low-occupancy components are dropped, and the largest are split."""
    units, states, _, values = statistics.moments.shape
    overall = statistics.moments.sum(axis=(0, 1, 2))
    floor = settings.variance_floor * _compute_mean_and_variance(overall)[1] + 1e-10
    weights = np.zeros((units, states, mixtures))
    means = np.zeros((*weights.shape, values // 2))
    variances = np.ones_like(means)
    for state in np.ndindex(units, states):
        moments = statistics.moments[state]
        occupied = moments[moments[:, -1] >= settings.least_frames]
        if not len(occupied):  # Too few frames for one Gaussian: back off to all speech.
            pooled = moments.sum(axis=0)
            occupied = (pooled + overall / overall[-1] * settings.least_frames / 2)[None]
        used = len(occupied)
        counts = weights[state]
        mean, variance = _compute_mean_and_variance(occupied)
        counts[:used] = occupied[:, -1]
        means[state][:used] = mean
        variances[state][:used] = np.maximum(variance, floor)
        while used < mixtures and counts.max() >= _SPLIT_OCCUPANCY_FACTOR * settings.least_frames:
            largest = counts.argmax()
            signs = np.random.default_rng(used).choice([-1, 1], values // 2)
            offset = _SPLIT_DEVIATIONS * signs * np.sqrt(variances[state][largest])
            counts[used] = counts[largest] = counts[largest] / 2
            means[state][used] = means[state][largest] + offset
            means[state][largest] -= offset
            variances[state][used] = variances[state][largest]
            used += 1
    weights /= weights.sum(axis=-1, keepdims=True)
    frames = statistics.moments[..., -1].sum(axis=-1)
    self_loops = 1 - (statistics.visits[:, None] + 1) / (frames + 2)
    gmm = Gmm(*(array.astype(np.float32) for array in (weights, means, variances)))
    return gmm, Topology(self_loops.clip(*_SELF_LOOP_RANGE))


def _compute_mean_and_variance(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, square = np.split(moments[..., :-1] / moments[..., -1:], 2, axis=-1)
    return mean, square - mean**2


def _gather_shard(
    model: Model | None, units: int, settings: GmmSettings, entries: list[Entry]
) -> Statistics:
    examples = load_examples(entries)
    if model is None:
        return compute_initial_statistics(examples, units, settings.states)
    viterbi = settings.method == "viterbi"
    return gather_statistics(examples, *model, slack=settings.slack, viterbi=viterbi)
