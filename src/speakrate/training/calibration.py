"""Sets the hybrid model's thresholds and its count interval, on held-out speakers."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from speakrate.acoustic.network import Network
from speakrate.detectors.candidates import (
    Threshold,
    compute_error_probabilities,
    compute_posteriors,
    find_candidates,
    score_filled_pauses,
)
from speakrate.detectors.count_errors import CountErrorModel
from speakrate.detectors.hybrid import run_padded
from speakrate.features.frontend import MelFrontend
from speakrate.hmm.classes import ClassSet

_LEVELS = (np.arange(60, 19, -1) / 100).tolist()
_RELIEFS = (np.arange(0, 31, 2) / 100).tolist()
_FILLED_PAUSE_LEVELS = np.arange(20, 81, 5) / 100
_MIN_FILLED_PAUSES = 100  # With fewer held out, the best level is mostly sampling noise.
_DEFAULT_FILLED_PAUSE_LEVEL = 0.3  # For true probabilities, F1 peaks at a level of half itself.
_DEFAULT_LEVEL = 0.5
_CAUTION = 2.0  # More helps in halls and babble, but undercounts speech in loud noise.
_KEPT_FRAMES = 7  # Out of `_FRAME_PERIOD`, which gives 1.7 times the tempo.
_FRAME_PERIOD = 12
_COVERAGE = 0.92  # Over 0.9, since held-out speakers resemble the training speakers.
_SPAN_UTTERANCES = 1, 8, 32  # The lengths of the spans that the interval is fitted to.
_MIN_INTERVAL_UTTERANCES = 50
_INITIAL_ERROR_MODEL = 2.0, 0.02, 0.02, 0.3
_INTERVAL_SCALES = np.arange(0.5, 2, 0.01)


class HeldOutUtterance(NamedTuple):
    power: np.ndarray
    speaker: str
    syllable_count: int
    """In its transcript, which may have vowels that the aligner skipped."""
    filled_pause_count: int


class Calibration(NamedTuple):
    threshold: Threshold
    filled_pause_threshold: float | None
    count_error_model: CountErrorModel | None


class _Candidates(NamedTuple):
    times: np.ndarray
    posteriors: np.ndarray
    filled_pause_scores: np.ndarray

    def accept(self, threshold: Threshold) -> np.ndarray:
        return threshold.accept_candidates(self.times, self.posteriors)


def calibrate_detector(
    network: Network,
    frontend: MelFrontend,
    classes: ClassSet,
    utterances: Iterable[HeldOutUtterance],
) -> Calibration:
    """The threshold's level minimises the count error, and its relief does so with fast copies."""

    def run_detector(power: np.ndarray) -> _Candidates:
        logits = run_padded(network, frontend.normalise_power(power))
        frame_posteriors = compute_posteriors(logits, classes.is_vowel)
        times, posteriors = find_candidates(frame_posteriors)
        return _Candidates(times, posteriors, score_filled_pauses(frame_posteriors, times))

    references = []
    original = []
    accelerated = []
    for utterance in utterances:
        power = utterance.power
        original.append(run_detector(power))
        accelerated.append(
            run_detector(power[np.arange(len(power)) % _FRAME_PERIOD < _KEPT_FRAMES])
        )
        references.append(utterance._replace(power=np.zeros(0)))
    threshold = Threshold(_DEFAULT_LEVEL, 0.0, _CAUTION)
    expected = np.array([utterance.syllable_count for utterance in references])
    if expected.any():
        levels = [threshold._replace(level=level) for level in _LEVELS]
        threshold = _select_threshold(levels, original, expected)
        reliefs = [threshold._replace(relief=relief) for relief in _RELIEFS]
        threshold = _select_threshold(reliefs, original + accelerated, np.tile(expected, 2))
    logging.info("%s, from %d held-out utterances", threshold, len(references))
    has_filled_pauses = len(network.bias) > len(classes.names) + 1
    return Calibration(
        threshold,
        _select_filled_pause_level(threshold, original, references) if has_filled_pauses else None,
        _calibrate_interval(threshold, original, references),
    )


def _select_threshold(
    thresholds: list[Threshold], candidates: list[_Candidates], expected: np.ndarray
) -> Threshold:
    return min(
        thresholds, key=lambda t: np.abs([c.accept(t).sum() for c in candidates] - expected).sum()
    )


def _select_filled_pause_level(
    threshold: Threshold, candidates: list[_Candidates], references: list[HeldOutUtterance]
) -> float:
    """The level with the highest F1, matching counts utterance by utterance."""
    expected = np.array([utterance.filled_pause_count for utterance in references])[:, None]
    if expected.sum() < _MIN_FILLED_PAUSES:
        return _DEFAULT_FILLED_PAUSE_LEVEL
    scores = [c.filled_pause_scores[c.accept(threshold), None] for c in candidates]
    counts = np.array([(own >= _FILLED_PAUSE_LEVELS).sum(axis=0) for own in scores])
    f1 = 2 * np.minimum(counts, expected).sum(axis=0) / (counts + expected).sum(axis=0)
    logging.info("filled pauses: F1 %.3f on %d held out", f1.max(), expected.sum())
    return float(_FILLED_PAUSE_LEVELS[f1.argmax()])


def _calibrate_interval(
    threshold: Threshold, candidates: list[_Candidates], references: list[HeldOutUtterance]
) -> CountErrorModel | None:
    if len(references) < _MIN_INTERVAL_UTTERANCES:
        logging.warning(
            "no count interval: it needs %d held-out utterances, and there are %d",
            *(_MIN_INTERVAL_UTTERANCES, len(references)),
        )
        return None
    by_speaker = defaultdict(list)
    for own, utterance in zip(candidates, references, strict=True):
        is_accepted = own.accept(threshold)
        errors = compute_error_probabilities(own.posteriors, is_accepted)
        row = is_accepted.sum(), errors @ (1 - errors), utterance.syllable_count
        by_speaker[utterance.speaker].append(row)
    return fit_count_error_model([np.array(rows, float) for rows in by_speaker.values()])


def fit_count_error_model(speakers: Sequence[np.ndarray]) -> CountErrorModel:
    """Quantile regression of the absolute count error, on single and on pooled utterances.

    Each speaker is an `(utterances, 3)` array of the count, its variance and the reference count.
    """
    spans = [
        rows[start : start + size].sum(axis=0)
        for rows in speakers
        for size in _SPAN_UTTERANCES
        for start in range(0, len(rows) - size + 1, size)
    ]
    counts, variances, references = np.array(spans).T
    errors = np.abs(counts - references)

    def compute_pinball_loss(parameters: np.ndarray) -> float:
        model = CountErrorModel(*np.abs(parameters))
        # Half-widths are rounded, so an error is covered by slightly less than itself.
        excess = errors - 0.25 - model.compute_half_width(counts, variances)
        losses = np.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess)
        return float(np.mean(losses / np.sqrt(1 + references)))

    fit = minimize(compute_pinball_loss, _INITIAL_ERROR_MODEL, method="Nelder-Mead")
    model = CountErrorModel(*np.abs(fit.x))
    half_widths = model.compute_half_width(counts, variances)
    coverages = np.array([np.mean(errors <= np.round(s * half_widths)) for s in _INTERVAL_SCALES])
    index = min(int(np.searchsorted(coverages, _COVERAGE)), len(coverages) - 1)
    logging.info("count interval: coverage %.3f on %d held-out spans", coverages[index], len(spans))
    scales = _INTERVAL_SCALES[index] ** np.array([2, 2, 1, 1])
    return CountErrorModel(*(np.abs(fit.x) * scales).round(5).tolist())
