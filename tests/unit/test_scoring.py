import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakrate.measures.scoring import (
    bootstrap_metrics,
    compute_confidence_interval,
    compute_metrics,
    compute_sufficient_statistics,
    score_nuclei,
)
from speakrate.segments import Segment


def test_the_papers_three_kinds_of_error():
    marks = [Segment(0, 1, "ay*"), Segment(1, 2, "r"), Segment(2, 3, "ax*"), Segment(3, 4, "iy*")]
    errors = score_nuclei([0.2, 0.8, 1.0, 3.0, 9.0], marks)
    assert +errors.deletions == {"ax": 1}
    assert +errors.inside_insertions == {"ay": 1}
    assert +errors.outside_insertions == {"r": 1, "(none)": 1}
    assert errors.total.total() == 3


@given(st.integers(0, 1000), st.integers(3, 40))
def test_figures_agree_with_numpy(seed, count):
    random = np.random.default_rng(seed)
    duration = random.uniform(1, 9, count)
    reference, detected, deletions, insertions = random.integers(1, 30, (4, count))
    found = compute_metrics(
        compute_sufficient_statistics(duration, reference, detected, deletions, insertions).sum(0)
    )
    errors = (detected - reference) / duration
    assert found["correlation"] == pytest.approx(
        np.corrcoef(reference / duration, detected / duration)[0, 1]
    )
    assert found["mean_error"] == pytest.approx(errors.mean())
    assert found["deviation"] == pytest.approx(errors.std(ddof=1))
    assert found["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert found["total_error"] == pytest.approx(
        100 * (deletions + insertions).sum() / reference.sum()
    )


def test_bootstrap_resamples_speakers_and_pairs_systems():
    speakers, ones = np.repeat(np.arange(100), 10), np.ones(1000)
    bias = np.random.default_rng(0).normal(size=100)
    one, other = (
        bootstrap_metrics(
            compute_sufficient_statistics(ones, 5 * ones, 5 + bias[speakers] + shift, ones, ones),
            speakers,
        )
        for shift in (0, 0.01)
    )
    low, high = compute_confidence_interval(one["mean_error"])
    assert high - low == pytest.approx(2 * 1.96 * bias.std() / 10, rel=0.1)
    assert compute_confidence_interval(other["mean_error"] - one["mean_error"]) == pytest.approx(
        (0.01, 0.01)
    )
