"""The count interval, fitted to simulated speakers and checked on others."""

import numpy as np
import pytest

from speakrate.detectors.count_errors import CountErrorModel
from speakrate.training.calibration import fit_count_error_model


def simulate_speaker(random):
    """32 utterances, with independent errors and a bias of 4% that all of them share."""
    counts = random.integers(5, 40, 32)
    variances = counts * random.uniform(0.02, 0.15, 32)
    errors = random.normal(counts * random.normal(0, 0.04), np.sqrt(variances))
    return np.column_stack([counts, variances, counts + errors.round()])


def test_the_interval_covers_sentences_and_whole_speakers_nine_times_in_ten():
    random = np.random.default_rng(0)
    model = fit_count_error_model([simulate_speaker(random) for _ in range(200)])
    speakers = np.array([simulate_speaker(random) for _ in range(400)])
    for spans in (speakers[:, 0], speakers.sum(axis=1)):
        bounds = np.array([model.compute_interval(int(count), v) for count, v, _ in spans])
        is_covered = (bounds[:, 0] <= spans[:, 2]) & (spans[:, 2] <= bounds[:, 1])
        assert is_covered.mean() == pytest.approx(0.9, abs=0.05)


def test_the_interval_has_known_bounds_and_is_never_negative():
    model = CountErrorModel(4, 0.5, 0.1, 1)
    assert model.compute_interval(10, 1) == (6, 14)  # The root of 4 + 5 + (1 + 1)², rounded.
    assert model.compute_interval(0, 1) == (0, 2)
    assert model.compute_interval(0, 0) == (0, 0)
