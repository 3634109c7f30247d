"""Set operations on time spans, which are `(spans, 2)` arrays of starts and ends in seconds."""

from collections.abc import Sequence

import numpy as np

TIME_TOLERANCE = 1e-6

Span = tuple[float, float]


def merge_spans(spans: np.ndarray | Sequence[Span], *, max_gap: float = 0.0) -> np.ndarray:
    """The sorted, disjoint union of `spans`, with gaps of up to `max_gap` seconds closed."""
    array = np.asarray(spans, float).reshape(-1, 2)
    if not len(array):
        return array
    array = array[array[:, 0].argsort(kind="stable")]
    ends = np.maximum.accumulate(array[:, 1])
    is_gap = array[1:, 0] - ends[:-1] > max_gap + TIME_TOLERANCE
    return np.column_stack([array[np.r_[True, is_gap], 0], ends[np.r_[is_gap, True]]])


def get_gaps(spans: np.ndarray) -> np.ndarray:
    """The spans between sorted, disjoint `spans`."""
    return spans.ravel()[1:-1].reshape(-1, 2)


def find_overlapping(spans: np.ndarray, span: Span) -> slice:
    """The rows of sorted, disjoint `spans` that overlap `span`."""
    first, last = spans.ravel().searchsorted((span[0] + TIME_TOLERANCE, span[1] - TIME_TOLERANCE))
    return slice(first // 2, (last + 1) // 2)


def intersect_spans(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The time in both arrays, each sorted and disjoint. The cost follows `len(others)`."""
    parts = [spans[find_overlapping(spans, span)].clip(*span) for span in others.tolist()]
    common = np.concatenate([np.zeros((0, 2)), *parts])
    return common[common[:, 1] - common[:, 0] > TIME_TOLERANCE]


def subtract_spans(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The time in `spans` and not in `others`, each sorted and disjoint."""
    return intersect_spans(spans, np.r_[-np.inf, others.ravel(), np.inf].reshape(-1, 2))


def is_inside(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Whether each time is at or after the start of a sorted, disjoint span and before its end."""
    return spans.ravel().searchsorted(times, "right") % 2 == 1


def count_inside(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """How many of the sorted `times` each span holds."""
    return times.searchsorted(spans[:, 1]) - times.searchsorted(spans[:, 0])


def find_nearest(times: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each time, the index of the nearest of the sorted, non-empty `targets`."""
    return ((targets[1:] + targets[:-1]) / 2).searchsorted(times)


def find_overlaps(spans: np.ndarray) -> np.ndarray:
    """The time that two or more of `spans`, in any order, cover."""
    times, depths = _sweep_spans(spans)
    return merge_spans(np.column_stack([times[:-1], times[1:]])[depths[:-1] > 1])


def compute_coverage(spans: np.ndarray) -> np.ndarray:
    """`(2, points)`: times, and the summed length of `spans` before each. Overlaps add up."""
    times, depths = _sweep_spans(np.r_[[[0.0, 0.0]], spans])
    return np.array([times, np.r_[0, np.cumsum(np.diff(times) * depths[:-1])]])


def measure_coverage(coverage: np.ndarray, spans: np.ndarray | Span) -> np.ndarray:
    """The seconds that `compute_coverage`'s spans cover within each of `spans`."""
    totals = np.interp(spans, coverage[0], coverage[1])
    return totals[..., 1] - totals[..., 0]


def _sweep_spans(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every start and end in order, and the number of spans that are open after it."""
    order = spans.ravel().argsort(kind="stable")
    return spans.ravel()[order], np.cumsum(1 - 2 * (order % 2))
