"""The distribution of a syllable count's error, from which its 90% interval follows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class CountErrorModel(NamedTuple):
    """The coefficients of an interval's squared half-width, fitted to held-out speakers.

    Each syllable's own error adds a term that is linear in the count. Errors within a speaker are
    correlated, which adds a quadratic one, so the relative width does not vanish on a long span.
    """

    per_variance: float
    """Per unit of the variance that the candidates' own error probabilities predict."""
    per_syllable: float
    """Per syllable, for the errors that the candidates do not predict."""
    correlated_share: float
    """The share of the count by which a speaker's whole output may be wrong."""
    correlated_variance: float
    """The same, per unit of variance: uncertain candidates tend to err in one direction."""

    def compute_half_width(self, counts: ArrayLike, variances: ArrayLike) -> np.ndarray:
        count = np.asarray(counts)
        variance = np.asarray(variances)
        independent = self.per_variance * variance + self.per_syllable * count
        correlated = self.correlated_share * count + self.correlated_variance * variance
        return np.sqrt(independent + correlated**2)

    def compute_interval(self, count: int, variance: float) -> tuple[int, int]:
        """Inclusive bounds that hold the reference count with probability 0.9.

        `variance` is the sum of `e * (1 - e)` over the error probabilities of the span's
        candidates. Spans of one speaker are pooled by summing `count` and `variance`.
        """
        half_width = round(float(self.compute_half_width(count, variance)))
        return max(count - half_width, 0), count + half_width
