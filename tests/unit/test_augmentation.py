"""Packet loss, bandwidth extension, laughter and syllabic nasals, simulated on mel power."""

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from helpers import RATE, load_speech
from speakrate.features.frontend import MelFrontend
from speakrate.hmm.classes import ClassSet
from speakrate.training.augmentation.channels import ChannelSimulator
from speakrate.training.augmentation.reverberation import extract_tail
from speakrate.training.augmentation.splicing import Splicer
from speakrate.training.augmentation.voices import VoiceSources

BANK = MelFrontend(RATE, 40, 60, 7600).filterbank
VOICES = VoiceSources(BANK)
CHANNELS = ChannelSimulator(BANK, VOICES.white)
SAMPLES = load_speech()
CLASSES = ClassSet(("A", "e", "T", "N", "_"), ("A", "e"), "_")


def test_packet_loss_on_mel_power_matches_packet_loss_on_the_waveform():
    random = np.random.default_rng(0)
    samples = np.tile(SAMPLES, 8)
    mask = np.repeat(random.random(len(samples) // 320 + 5) > 0.15, 320)
    lead = (len(BANK.window) - BANK.hop) // 2
    original = BANK(samples)
    floor = 1e-5 * original.max()
    expected = np.log((BANK(samples * mask[lead:][: len(samples)]) + floor) / (original + floor))
    simulated = CHANNELS.apply_sample_mask(random, original, mask)
    actual = np.log((simulated + floor) / (original + floor))
    assert np.corrcoef(actual.ravel(), expected.ravel())[0, 1] > 0.75
    assert actual.clip(0).mean() == pytest.approx(expected.clip(0).mean(), rel=0.4)
    assert actual.clip(max=0).mean() == pytest.approx(expected.clip(max=0).mean(), rel=0.2)


def test_only_narrowband_speech_is_extended():
    random = np.random.default_rng(0)
    wideband = BANK(SAMPLES + random.normal(0, 0.002, len(SAMPLES)))
    assert CHANNELS.extend_bandwidth(random, wideband) is wideband
    narrowband = BANK(soxr.resample(soxr.resample(SAMPLES, RATE, 8000), 8000, RATE))
    extended = CHANNELS.extend_bandwidth(random, narrowband)
    is_low = BANK.centres < 3400
    np.testing.assert_array_equal(extended[:, is_low], narrowband[:, is_low])
    assert extended[:, -4:].sum() > 100 * narrowband[:, -4:].sum()


def test_laughter_pulses_four_to_seven_times_a_second():
    random = np.random.default_rng(0)
    vowel = BANK(SAMPLES).max(axis=0)
    envelopes = np.stack([VOICES.make_laughter(random, vowel).sum(axis=1) for _ in range(40)])
    spectrum = np.abs(np.fft.rfft(np.sqrt(envelopes))).mean(axis=0)
    hertz = np.fft.rfftfreq(envelopes.shape[1], 0.01)
    assert 4 <= hertz[hertz > 2.5][spectrum[hertz > 2.5].argmax()] <= 7


def test_a_measured_tail_starts_after_the_direct_sound():
    response = np.zeros((300, 2))
    response[[10, 11, 25], :] = [[1], [0.5], [0.1]]
    assert extract_tail(response)[:, 0].tolist() == [0] * 15 + [0.1] + [0] * 160


@given(st.integers(0, 999))
def test_only_a_nasal_coda_after_a_weak_vowel_and_a_consonant_becomes_syllabic(seed):
    random = np.random.default_rng(seed)
    names = "_ATeN_ATeNA_ANeN_ATAN_AeN_"
    units = np.array([CLASSES.names.index(name) for name in names * 40])
    splicer = Splicer(units, CLASSES, ("T",))
    order, is_syllabic = splicer.make_nasals_syllabic(random, np.arange(len(units)), ("e",), ("N",))
    assert set(order[is_syllabic] % len(names)) == {4}
    assert set(range(len(units))) - set(order) == set(order[is_syllabic] - 1)
