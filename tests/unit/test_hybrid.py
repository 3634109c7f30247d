"""The network's arithmetic, its candidates, and the shipped model on synthetic sounds."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.stats import norm

import speakrate
from helpers import (
    CLIPS,
    RATE,
    ROOT,
    find_program,
    load_speech,
    make_silence,
    run_command,
    save_audio,
)
from speakrate.acoustic.convolution import Convolution
from speakrate.asr.lexicon import count_syllables, load_lexicon
from speakrate.detectors.candidates import Threshold, find_candidates, score_filled_pauses
from speakrate.detectors.registry import get_detector


def count_nuclei(samples):
    return speakrate.estimate(samples, RATE)[0].syllables


@given(
    seed=st.integers(0, 99),
    frames=st.integers(1, 23),
    inputs=st.integers(1, 40),
    outputs=st.integers(1, 40),
    dilation=st.integers(0, 9),
)
def test_integer_convolution_agrees_with_brute_force(seed, frames, inputs, outputs, dilation):
    random, taps = np.random.default_rng(seed), 3 if dilation else 1
    values = random.normal(0, 10.0 ** (seed % 5 - 1), (frames, inputs)).astype(np.float32)
    scale, shift = random.normal(size=(2, inputs)).astype(np.float32)
    weights = random.normal(size=(taps * inputs, outputs)).astype(np.float32)
    active = np.pad(np.maximum(values * scale + shift, 0), ((dilation, dilation), (0, 0)))
    expected = np.hstack([active[tap * dilation :][:frames] for tap in range(taps)]) @ weights
    actual = Convolution(scale, shift, weights, dilation)(values)
    np.testing.assert_allclose(actual, expected, atol=3e-3 * active.max() + 1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_sums_do_not_overflow(sign):
    ones = np.ones(500, np.float32)
    convolve = Convolution(ones, 0 * ones, np.full((1500, 1), sign, np.float32), 1)
    assert convolve(np.full((3, 500), 7.998, np.float32))[1, 0] == pytest.approx(sign * 11997, 0.01)


def test_split_probability_is_collected_into_one_syllable():
    posteriors = np.zeros((200, 2), np.float32)
    posteriors[[20, 24, 60, 75, 120, 135, 170, 176], 0] = 0.3, 0.3, 0.3, 0.3, 0.3, 0.3, 1, 1
    posteriors[55:80, 1] = 1  # The second pair is within one vowel, and the third is not.
    times, masses = find_candidates(posteriors)
    np.testing.assert_allclose(times, [0.225, 0.68, 1.205, 1.355, 1.705, 1.765], atol=1e-4)
    np.testing.assert_allclose(masses, [0.6, 0.6, 0.3, 0.3, 1, 1], atol=1e-6)


def test_a_nucleus_at_a_vowels_edge_moves_into_it():
    posteriors = np.zeros((40, 2), np.float32)
    posteriors[19, 0] = posteriors[20:30, 1] = 1
    assert 0.21 < find_candidates(posteriors)[0][0] < 0.23


@given(st.integers(0, 999))
def test_candidates_are_at_least_40_ms_apart(seed):
    posteriors = np.random.default_rng(seed).random((300, 3), np.float32) ** 6
    assert np.diff(find_candidates(posteriors)[0]).min() >= 0.04 - 1e-9


def test_two_peaks_that_move_into_one_short_vowel_are_one_candidate():
    posteriors = np.zeros((40, 3), np.float32)
    posteriors[[17, 23], 0] = 1
    posteriors[19:22, 1] = 1
    assert find_candidates(posteriors)[1].tolist() == [1]


@pytest.mark.parametrize(
    ("vowel_frames", "masses", "expected"),
    [
        (99, [0.8, 0.5, 0.6], [0.8, 0.5, 0.6]),
        (100, [0.8, 0.5, 0.6], [0.8]),
        (300, [1, 0.5, 0.95], [1, 0.95]),
    ],
)
def test_uncertain_candidates_in_a_sustained_vowel_are_dropped(vowel_frames, masses, expected):
    posteriors = np.zeros((400, 3), np.float32)
    posteriors[10 : 10 + vowel_frames, 1] = 1
    posteriors[[15, 60, 105, 380], 0] = *masses, 0.4
    np.testing.assert_allclose(find_candidates(posteriors)[1], [*expected, 0.4], atol=1e-6)


def test_a_filled_pause_with_two_peaks_is_one_syllable():
    posteriors = np.zeros((200, 3), np.float32)
    posteriors[[20, 32, 80, 92, 140, 170], 0] = 0.8, 1, 1, 1, 1, 1
    posteriors[10:40, 1:] = posteriors[70:100, 1] = posteriors[130:180, 1:] = 1
    detection = get_detector("hybrid").make_detection(posteriors, labels=None)
    np.testing.assert_allclose(detection.nuclei, [0.325, 0.805, 0.925, 1.405, 1.705], atol=0.005)
    assert detection.is_filled_pause.tolist() == [True, False, False, True, True]


def test_the_threshold_falls_only_in_very_fast_speech():
    posteriors = np.array([*[1.0] * 20, 0.3, *[1.0] * 20])
    counts = [
        Threshold(0.5, 0.1).accept_candidates(np.arange(41) / rate, posteriors).sum()
        for rate in (4, 6, 9)
    ]
    assert counts == [40, 40, 41]


def test_an_uncertain_candidate_is_accepted_only_among_confident_ones():
    times, threshold = np.arange(41) / 4, Threshold(0.25, 0, 2)
    assert threshold.accept_candidates(times, np.array([*[1.0] * 20, 0.4, *[1.0] * 20])).all()
    assert not threshold.accept_candidates(times, np.full(41, 0.4)).any()
    assert Threshold(0.25, 0, 0).accept_candidates(times, np.full(41, 0.4)).all()


def test_dispersion_does_not_delete_a_phrase_of_likely_syllables():
    times, posteriors = np.arange(9) / 6, np.resize([0.55, 0.2, 0.7], 9)
    assert (
        Threshold(0.3, 0, 2).accept_candidates(times, posteriors).tolist()
        == [True, False, True] * 3
    )
    assert (
        Threshold(0.6, 0, 2).accept_candidates(times, posteriors).tolist()
        == [False, False, True] * 3
    )


@given(st.integers(0, 999), st.integers(0, 60))
def test_the_threshold_agrees_with_brute_force(seed, count):
    random = np.random.default_rng(seed)
    times, posteriors = np.sort(random.uniform(0, 4, count)), random.uniform(0, 1.2, count)
    gaps, clipped = times[:, None] - times, np.minimum(posteriors, 1)
    rates = norm.pdf(gaps, scale=0.4) @ posteriors
    others = np.exp(-0.5 * (gaps / 1.5) ** 2) - np.eye(count)
    dispersion = np.maximum(others @ (clipped * (1 - clipped)) / (1 + others @ clipped) - 0.1, 0)
    margin = posteriors - np.clip(
        0.3 - 0.05 * np.maximum(rates - 6, 0) + 0.8 * dispersion, 0.08, 0.5
    )
    accepted, is_clear = (
        Threshold(0.3, 0.05, 0.8).accept_candidates(times, posteriors),
        np.abs(margin) > 0.002,
    )
    assert (accepted == (margin > 0))[is_clear].all()


def make_vowel(seconds, pitch):
    """An /a/ from a sawtooth, unlike the pulses of the training drills."""
    times = np.arange(round(seconds * RATE)) / RATE
    sound = (pitch * times + 0.3 * np.sin(2 * np.pi * 3 * times)) % 1 - 0.5
    for formant, width in ((700, 110), (1220, 110), (2600, 160)):
        radius = np.exp(-np.pi * width / RATE)
        sound = lfilter(
            [1], [1, -2 * radius * np.cos(2 * np.pi * formant / RATE), radius**2], sound
        )
    sound = np.diff(sound, prepend=0)
    return sound / np.abs(sound).max() * np.minimum(np.minimum(times, seconds - times) / 0.015, 1)


@pytest.mark.parametrize("pitch", [110, 210])
def test_a_vowel_sustained_for_five_seconds_counts_once(pitch):
    assert count_nuclei(np.pad(make_vowel(5, pitch), RATE)) == 1


@pytest.mark.parametrize("rate", [3, 4, 5, 6, 7, 8])
def test_repeated_syllables_are_counted(rate, tmp_path):
    burst = np.random.default_rng(0).normal(0, 0.15, 240)
    syllable = np.concatenate(
        [make_silence(0.45 / rate - 0.015), burst, make_vowel(0.55 / rate, 125)]
    )
    assert count_nuclei(np.pad(np.tile(syllable, 30), RATE)) == pytest.approx(30, rel=0.05)
    path = tmp_path / "spoken.wav"
    run_command(
        find_program("espeak-ng"), "-v", "en-us", "-s", 35 * rate, "-w", path, "[[p'Vt'Vk'V]] " * 10
    )
    assert speakrate.estimate(path)[0].syllables == pytest.approx(30, rel=0.05)


@pytest.mark.parametrize("tempo", [0.5, 1.7])
def test_the_count_survives_a_change_of_tempo(tempo, tmp_path):
    clips = np.concatenate([load_speech(number) for number in range(len(CLIPS))])
    expected = sum(
        count_syllables(c.with_suffix(".txt").read_text(), load_lexicon()) for c in CLIPS
    )
    run_command(
        find_program("sox"),
        save_audio(tmp_path / "a.wav", clips),
        tmp_path / "b.wav",
        "tempo",
        tempo,
    )
    assert count_nuclei(soundfile.read(tmp_path / "b.wav")[0]) == pytest.approx(expected, rel=0.05)


def test_minutes_of_hiss_add_up_to_no_syllable():
    assert count_nuclei(np.round(np.random.default_rng(0).normal(0, 0.4, 120 * RATE))) == 0


def test_clicks_and_a_tune_are_not_syllables():
    times = np.arange(RATE // 4) / RATE
    notes = [
        sum(np.sin(2 * np.pi * n * pitch * times) / n**1.5 for n in range(1, 9))
        * np.exp(-6 * times)
        for pitch in (262, 294, 330, 349, 392, 330, 262, 196)
    ]
    assert count_nuclei(np.concatenate(notes * 3)) == 0
    assert count_nuclei((np.arange(5 * RATE) % 4000 == 0).astype(float)) == 0


def test_confidence_falls_in_noise():
    clips = np.concatenate([load_speech(number) for number in range(4)])
    noise = np.random.default_rng(0).normal(0, 2 * clips.std(), len(clips))
    clean, noisy = (speakrate.estimate(audio, RATE)[0] for audio in (clips, clips + noise))
    assert noisy.confidence < clean.confidence - 0.05


def test_one_word():
    path = CLIPS[0].parents[2] / "train/cards/004.opus"  # "five five"
    samples = soundfile.read(path)[0]
    first, second = speakrate.estimate(path)[0].nuclei
    assert count_nuclei(samples[: round((first + second) / 2 * RATE)]) == 1


def test_packet_loss_adds_fewer_syllables_than_without_its_augmentation():
    clips = np.tile(np.concatenate([load_speech(index) for index in range(len(CLIPS))]), 4)
    is_received = np.random.default_rng(0).random(len(clips) // 320 + 1) > 0.1
    damaged = clips * is_received.repeat(320)[: len(clips)]
    surplus = [
        speakrate.estimate(damaged, RATE, model=model)[0].syllables
        / speakrate.estimate(clips, RATE, model=model)[0].syllables
        - 1
        for model in ("hybrid", ROOT / "tests/fixtures/format-3/hybrid")
    ]
    assert surplus[0] < 0.75 * surplus[1]


def test_a_filled_pause_is_scored_over_its_vowel_frames_only():
    posteriors = np.zeros((60, 3), np.float32)
    posteriors[10:14, 1:] = 1, 0.9
    posteriors[40:44, 1:] = 1, 0.1
    posteriors[44:50, 2] = 1
    scores = score_filled_pauses(posteriors, np.array([0.115, 0.415]))
    np.testing.assert_allclose(scores, [0.9, 0.1], atol=1e-6)
