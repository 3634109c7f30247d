"""The integer arithmetic of the GMM and the convolution, against floating point."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from helpers import RATE, load_speech
from speakrate.acoustic.convolution import Convolution
from speakrate.acoustic.gmm import Gmm, expand_features
from speakrate.audio.recording import Channel
from speakrate.detectors.registry import get_detector


def compute_exact_log_likelihoods(gmm, features):
    deviations = features[:, None, None, None].astype(float) - gmm.means
    densities = -0.5 * (np.log(2 * np.pi * gmm.variances) + deviations**2 / gmm.variances).sum(-1)
    return logsumexp(densities, b=gmm.weights, axis=-1)


@given(st.integers(0, 1000), st.integers(1, 300), st.integers(1, 7), st.sampled_from([0, 3, 300]))
def test_gmm_likelihoods_agree_with_the_definition(seed, frame_count, component_count, scale):
    generator = np.random.default_rng(seed)
    weights = generator.dirichlet(np.ones(component_count), (2, 2))
    weights = np.concatenate([weights, np.zeros((2, 2, 1))], axis=-1)
    shape = (*weights.shape, 5)
    gmm = Gmm(weights, generator.normal(size=shape), generator.uniform(0.2, 3, shape))
    features = generator.normal(0, scale, (frame_count, 5)).astype(np.float32)
    expected = compute_exact_log_likelihoods(gmm, features)
    training_scores = gmm.score_unit(1, expand_features(features)).T
    np.testing.assert_allclose(training_scores, expected[:, 1], rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(
        gmm.compute_log_likelihoods(features), expected, rtol=2e-3, atol=5e-3
    )


def test_the_shipped_gmms_quantisation_error_is_small_and_independent_of_chunks():
    model = get_detector("gmm").bands[0]
    features = model.frontend.compute_stored_features(Channel.from_array(load_speech(), RATE))[:150]
    scores = model.gmm.compute_log_likelihoods(features)
    errors = np.abs(scores - compute_exact_log_likelihoods(model.gmm, features))
    assert errors.mean() < 0.003 and errors.max() < 0.1
    np.testing.assert_array_equal(model.gmm.compute_log_likelihoods(features[37:]), scores[37:])


@pytest.mark.parametrize("taps", [(1, 1, 1), (1, -1, 1), (-1, 1, -1), (1, 0, -1), (0, 1, 0)])
@pytest.mark.parametrize("input_count", [2, 500])
def test_winograd_products_are_correct_at_full_scale(taps, input_count):
    weights = np.repeat(np.array(taps, np.float32), input_count)[:, None]
    convolution = Convolution(np.ones(input_count), np.zeros(input_count), weights, 1)
    signal = 7.998 * np.array([1, 1, 1, 0, 1, 0, 1, 1, 0, 0, 1], np.float32)
    actual = convolution(np.repeat(signal[:, None], input_count, axis=1))[:, 0]
    expected = input_count * np.correlate(signal, taps, "same")
    np.testing.assert_allclose(actual, expected, atol=0.1 * input_count)
