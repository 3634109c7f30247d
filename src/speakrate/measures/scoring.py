"""Errors of detected nuclei and rates, by the rules of Yuan & Liberman's sections 3 and 4."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakrate.hmm.classes import IGNORED, ClassTable
from speakrate.segments import Segment

SYLLABIC = "*"
"""The label suffix of a reference segment that contains one nucleus."""
UNMARKED = "(none)"

_MIN_VARIANCE_PRODUCT = 1e-12
_CONFIDENCE_QUANTILES = (0.025, 0.975)


@dataclass
class NucleusErrors:
    """Counts by the label of the reference segment."""

    total: Counter[str]
    deletions: Counter[str]
    inside_insertions: Counter[str]
    outside_insertions: Counter[str]


def mark_nuclei(
    phones: Sequence[Segment], table: ClassTable, location: str
) -> list[Segment] | None:
    """`phones` with `SYLLABIC` after each vowel of `table`; None if some speech is unknown."""
    units = table.get_units([phone.label for phone in phones], location)
    if IGNORED in units:
        return None
    return [
        phone._replace(label=phone.label + SYLLABIC) if table.classes.is_vowel[unit] else phone
        for phone, unit in zip(phones, units, strict=True)
    ]


def score_nuclei(times: Sequence[float] | np.ndarray, marks: Sequence[Segment]) -> NucleusErrors:
    """A time is correct inside a syllabic segment, once for each segment, with no tolerance."""
    errors = NucleusErrors(Counter(), Counter(), Counter(), Counter())
    sorted_times = np.sort(times)
    is_unassigned = np.ones(len(sorted_times), bool)
    for start, end, label in sorted(marks, key=lambda mark: not mark.label.endswith(SYLLABIC)):
        inside = slice(*np.searchsorted(sorted_times, [start, end]))
        count = int(is_unassigned[inside].sum())
        is_unassigned[inside] = False
        if label.endswith(SYLLABIC):
            phone = label.removesuffix(SYLLABIC)
            errors.total[phone] += 1
            errors.deletions[phone] += count == 0
            errors.inside_insertions[phone] += max(count - 1, 0)
        else:
            errors.outside_insertions[label] += count
    errors.outside_insertions[UNMARKED] += int(is_unassigned.sum())
    return errors


def compute_sufficient_statistics(
    duration: np.ndarray,
    reference: np.ndarray,
    detected: np.ndarray,
    deletions: np.ndarray,
    insertions: np.ndarray,
) -> np.ndarray:
    """One row for each utterance. The sum of any set of rows is an input of `compute_metrics`."""
    x = reference / duration
    y = detected / duration
    moments = [np.ones(len(x)), x, y, x * x, y * y, x * y]
    return np.stack([*moments, reference, deletions, insertions], axis=-1).astype(float)


def compute_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    """Error percentages, and statistics of the rate error: detected (y) minus reference (x)."""
    count, *moments, syllables, deletions, insertions = np.moveaxis(sums, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (moment / count for moment in moments)
        mean_error = mean_y - mean_x
        mean_square_error = np.maximum(mean_xx + mean_yy - 2 * mean_xy, 0)
        error_variance = np.maximum(mean_square_error - mean_error**2, 0) * count / (count - 1)
        variance_product = (mean_xx - mean_x**2) * (mean_yy - mean_y**2)
        is_defined = variance_product > _MIN_VARIANCE_PRODUCT
        covariance = mean_xy - mean_x * mean_y
        return {
            "deletions": 100 * deletions / syllables,
            "insertions": 100 * insertions / syllables,
            "total_error": 100 * (deletions + insertions) / syllables,
            "correlation": covariance / np.sqrt(np.where(is_defined, variance_product, np.nan)),
            "mean_error": mean_error,
            "deviation": np.sqrt(error_variance),
            "rmse": np.sqrt(mean_square_error),
        }


def bootstrap_metrics(
    sums: np.ndarray, speakers: np.ndarray, resample_count: int = 2000
) -> dict[str, np.ndarray]:
    """`compute_metrics` for resamples of the speakers, or of a single speaker's utterances.

    The resamples depend on `speakers` alone, so those of two systems are paired.
    """
    _, groups = np.unique(speakers, return_inverse=True)
    if not groups.max():
        groups = np.arange(len(groups))
    group_count = groups.max() + 1
    if group_count < 2:
        return compute_metrics(np.full((resample_count, sums.shape[1]), np.nan))
    totals = np.zeros((group_count, sums.shape[1]))
    np.add.at(totals, groups, sums)
    generator = np.random.default_rng(0)
    resamples = (generator.integers(group_count, size=group_count) for _ in range(resample_count))
    return compute_metrics(np.array([totals[indices].sum(0) for indices in resamples]))


def compute_confidence_interval(resamples: np.ndarray) -> tuple[float, float]:
    """The central 95% interval, or NaN where the metric is undefined."""
    finite = resamples[np.isfinite(resamples)]
    low, high = np.quantile(finite, _CONFIDENCE_QUANTILES) if len(finite) else (np.nan, np.nan)
    return float(low), float(high)
