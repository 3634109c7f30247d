"""Rooms simulated on mel power, against the same rooms applied to the waveform."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from helpers import RATE, load_speech
from speakrate.features.frontend import MelFrontend
from speakrate.training.augmentation.reverberation import ReverbBabbleAugmenter, Reverberator
from speakrate.training.augmentation.tempo import FRAMES

FRONTEND = MelFrontend(RATE, 40, 60, 7600)
BANK, REVERBERATOR = FRONTEND.filterbank, Reverberator(FRONTEND.filterbank)
SAMPLES = np.resize(load_speech(), FRAMES * BANK.hop)


def tile_subbands(powers):
    return np.tile(np.array(powers, float)[:, None], len(REVERBERATOR.subbands))


def test_an_echo_is_a_weaker_copy_after_its_delay():
    power = np.zeros((FRAMES, 40))
    power[:100] = BANK(SAMPLES)[50:150]
    echo = tile_subbands([1, *[0] * 149, 0.1])
    reverberant = REVERBERATOR(np.random.default_rng(0), power, 0 * echo, echo)
    expected = power + 0.1 * np.roll(power, 150, 0)
    np.testing.assert_allclose(reverberant, expected, rtol=0.01, atol=1e-7 * power.max())


def test_a_tail_is_as_loud_and_as_uneven_as_a_real_one():
    random, decay = np.random.default_rng(0), np.append([0, 0], 0.9 ** np.arange(98))
    room, direct, power = (
        tile_subbands(decay / decay.sum()),
        tile_subbands(np.eye(100)[0]),
        BANK(SAMPLES),
    )
    smooth = fftconvolve(power.astype(float), (room + direct)[:, :1], axes=0)[:FRAMES]
    real, simulated = [], []
    for _ in range(8):
        spread = np.sqrt(np.repeat(room[:, 0], BANK.hop) / BANK.hop)
        response = np.append(1, random.normal(0, spread)[1:])
        real.append(BANK(fftconvolve(SAMPLES, response)[: len(SAMPLES)]) / smooth)
        simulated.append(REVERBERATOR(random, power, room, direct) / smooth)
    assert np.mean(simulated) == pytest.approx(np.mean(real), rel=0.1)
    assert np.log(simulated).std() == pytest.approx(np.log(real).std(), rel=0.2)


@pytest.fixture(scope="module")
def augmenter():
    return ReverbBabbleAugmenter(
        FRONTEND, np.stack([BANK(SAMPLES), np.zeros((FRAMES, 40), np.float32)])
    )


@given(seed=st.integers(0, 10_000), audible_frames=st.sampled_from([0, 1, 150, FRAMES]))
def test_any_clip_gives_features_within_the_input_range(augmenter, seed, audible_frames):
    is_sound = np.arange(FRAMES) < audible_frames
    power, random = BANK(SAMPLES) * is_sound[:, None], np.random.default_rng(seed)
    features = augmenter(random, power, is_sound, lambda: BANK(SAMPLES), False)
    assert features.shape == power.shape and features.dtype == np.float32
    assert (features >= 0).all() and (features < 8).all()
