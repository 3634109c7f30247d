"""Which candidates the report calls doubtful: the tenth with the highest error probability."""

import math

import numpy as np

DOUBTFUL_SHARE = 0.1
PROBABILITY_STEPS = 1000


def quantize_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Integers from 0 to `PROBABILITY_STEPS`, so that a histogram stands for any batch."""
    return np.rint(probabilities.clip(0, 1) * PROBABILITY_STEPS).astype(int)


def count_steps(steps: np.ndarray | list[int]) -> np.ndarray:
    return np.bincount(np.asarray(steps, int), minlength=PROBABILITY_STEPS + 1)


def find_doubtful_step(histogram: np.ndarray, share: float = DOUBTFUL_SHARE) -> int:
    """The highest step that `share` of the candidates reach. A certain one is never doubtful."""
    counts_from_top = histogram[::-1].cumsum()
    rank = counts_from_top.searchsorted(math.ceil(share * counts_from_top[-1]))
    return max(PROBABILITY_STEPS - int(rank), 1)
