"""Re-estimating the model's mixtures and transitions from aligned speech."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from speakrate.asr.aligner import Aligner, State, WordAlignment
from speakrate.asr.lexicon import load_lexicon
from speakrate.compensation.sphinx_model import (
    STATES,
    SphinxModel,
    load_packaged_model,
    quantise_weights,
)

PRIOR_FRAMES = 10
"""The weight of the packaged parameters in the MAP estimate, in frames."""
_MIXTURE_PRIOR_FRAMES = 100  # For variances and weights, which would overfit a few speakers.
_VARIANCE_FLOOR = 1e-4
_CEPSTRA = 13


@dataclass
class AdaptationStatistics:
    """Additive sufficient statistics of aligned frames."""

    moments: np.ndarray
    """Each Gaussian's weighted sum of `[x, 1]`."""
    squares: np.ndarray
    """Each Gaussian's weighted sum of `x * x`."""
    occupancies: np.ndarray
    """`(streams, Gaussians, senones)`: each Gaussian's summed posterior in each senone."""
    transition_counts: np.ndarray
    """`(phones, states, 2)`: each state's counts of self-loops and of exits."""

    @classmethod
    def create_empty(cls) -> "AdaptationStatistics":
        model = load_packaged_model()
        *shape, size = model.means.shape
        sizes = (*shape, size + 1), (*shape, size), model.weight_codes.shape, (shape[0], STATES, 2)
        return cls(*map(np.zeros, sizes))

    @classmethod
    def load(cls, path: Path) -> "AdaptationStatistics":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    def __add__(self, other: "AdaptationStatistics") -> "AdaptationStatistics":
        return AdaptationStatistics(
            **{name: array + vars(other)[name] for name, array in vars(self).items()}
        )

    def accumulate(self, features: np.ndarray, states: Iterable[State]) -> None:
        model = load_packaged_model()
        log_weights = _get_log_weights()
        by_phone: dict[int, list[tuple[int, int]]] = {}
        for name, position, senone, first, frames in states:
            phone = model.phones.index(name)
            self.transition_counts[phone, position] += frames - 1, 1
            by_phone.setdefault(phone, []).extend((t, senone) for t in range(first, first + frames))
        for phone, aligned_frames in by_phone.items():
            times, senones = np.array(aligned_frames).T
            x = features[times].transpose(1, 0, 2)  # (streams, frames, dimensions)
            means = model.means[phone]
            variances = np.maximum(model.variances[phone], _VARIANCE_FLOOR)
            scores = (means / variances) @ x.mT - 0.5 / variances @ (x * x).mT
            scores -= 0.5 * (means**2 / variances + np.log(variances)).sum(axis=2, keepdims=True)
            scores += log_weights[:, :, senones]
            posteriors = np.exp(scores - scores.max(axis=1, keepdims=True))
            posteriors /= posteriors.sum(axis=1, keepdims=True)
            self.moments[phone] += posteriors @ np.pad(
                x, ((0, 0), (0, 0), (0, 1)), constant_values=1
            )
            self.squares[phone] += posteriors @ (x * x)
            used, inverse = np.unique(senones, return_inverse=True)
            self.occupancies[:, :, used] += posteriors @ np.eye(len(used))[inverse]

    def estimate_means(self, model: SphinxModel) -> np.ndarray:
        """The maximum a posteriori means."""
        sums, counts = np.split(self.moments, [-1], axis=-1)
        return (sums + PRIOR_FRAMES * model.means) / (counts + PRIOR_FRAMES)

    def estimate_mixtures(self, model: SphinxModel) -> SphinxModel:
        """The model with maximum a posteriori means, variances and weights."""
        means = self.estimate_means(model)
        prior = _MIXTURE_PRIOR_FRAMES
        sums, counts = np.split(self.moments, [-1], axis=-1)
        scatter = self.squares - 2 * means * sums + counts * means**2
        weights = np.exp(model.log_weights)
        weights = self.occupancies + prior * weights / weights.sum(axis=1, keepdims=True)
        return replace(
            model,
            means=means,
            variances=(scatter + prior * model.variances) / (counts + prior),
            weight_codes=quantise_weights(weights / weights.sum(axis=1, keepdims=True)),
        )

    def estimate_transitions(self, model: SphinxModel) -> np.ndarray:
        counts = PRIOR_FRAMES * model.transitions.astype(float)
        states = np.arange(STATES)
        counts[:, states, states] += self.transition_counts[..., 0]
        counts[:, states, states + 1] += self.transition_counts[..., 1]
        return counts / counts.sum(axis=2, keepdims=True)


def compute_displacement(model: SphinxModel, means: np.ndarray) -> float:
    """The mean absolute change of the means, in standard deviations."""
    is_trained = model.variances > _VARIANCE_FLOOR
    changes = np.abs(means - model.means)[is_trained]
    return float((changes / np.sqrt(model.variances[is_trained])).mean())


def align_with_features(samples: np.ndarray, transcript: str) -> tuple[WordAlignment, np.ndarray]:
    """An alignment, and PocketSphinx's features `(frames, streams, dimensions)`."""
    aligner, directory = _load_logging_aligner()
    try:
        alignment = aligner.align(samples, transcript)
        last = max(Path(directory.name).iterdir(), key=lambda path: path.stat().st_mtime_ns)
        cepstra = np.fromfile(last, ">f4", offset=4).reshape(-1, _CEPSTRA).astype(float)
    finally:
        for path in Path(directory.name).iterdir():
            path.unlink()
    cepstra -= cepstra[cepstra[:, 0] >= 0].mean(axis=0)
    padded = np.pad(cepstra, ((3, 3), (0, 0)), "edge")
    deltas = padded[5:-1] - padded[1:-5]
    delta_deltas = (padded[6:] - padded[2:-4]) - (padded[4:-2] - padded[:-6])
    return alignment, np.stack([cepstra, deltas, delta_deltas], axis=1)


@cache
def _load_logging_aligner() -> tuple[Aligner, tempfile.TemporaryDirectory[str]]:
    """PocketSphinx gives its cepstra only as log files."""
    directory = tempfile.TemporaryDirectory()
    return Aligner(load_lexicon(), mfclogdir=directory.name), directory


@cache
def _get_log_weights() -> np.ndarray:
    return load_packaged_model().log_weights
