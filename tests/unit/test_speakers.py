"""Background speech, crosstalk and channel selection, on mixtures of the bundled sample."""

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

import speakrate
from helpers import RATE, SAMPLE, load_speech, make_silence, write_file

MALE_CLIPS = sorted((SAMPLE / "train/librivox").glob("*.opus"))


def normalize(samples):
    return (0.05 * samples / samples.std()).astype(np.float32)


def attenuate(samples, decibels):
    return samples * np.float32(10 ** (-decibels / 20))


def add_noise(samples, level=3e-5):
    return samples + np.random.default_rng(0).normal(0, level, samples.shape).astype(np.float32)


def reverberate(samples, decibels, delay=0.015, seed=0):
    """A leak with as much reverberation as direct sound."""
    length = round(0.4 * RATE)
    response = np.random.default_rng(seed).normal(size=length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response)
    leak = fftconvolve(samples, np.r_[make_silence(delay), response])[: len(samples)]
    return attenuate(leak * samples.std() / leak.std(), decibels).astype(np.float32)


def make_sides(gap):
    """Two speakers' clean channels, with turns `gap` seconds apart."""
    turns = [
        normalize(turn)
        for index in range(2)
        for turn in (load_speech(index), soundfile.read(MALE_CLIPS[index + 1])[0])
    ]
    sides = np.zeros((2, sum(map(len, turns)) + 3 * RATE), np.float32)
    start = 0
    for index, turn in enumerate(turns):
        sides[index % 2, start : start + len(turn)] = turn
        start += len(turn) + round(gap * RATE)
    return sides


def count_syllables(samples, **options):
    return [row.syllables for row in speakrate.estimate(samples, RATE, **options)]


@pytest.fixture(scope="module")
def sides():
    return make_sides(0.1)


@pytest.fixture(scope="module")
def side_counts(sides):
    return [count_syllables(side)[0] for side in sides]


@pytest.mark.parametrize(("separation", "softer", "gain"), [(7, 0, 0), (9, 12, 0), (20, 0, 10)])
def test_crosstalk_is_dropped(sides, side_counts, separation, softer, gain):
    first, second = sides[0], attenuate(sides[1], softer)
    microphones = [
        first + reverberate(second, separation),
        attenuate(second + reverberate(first, separation, seed=1), gain),
    ]
    rows = speakrate.estimate(add_noise(np.column_stack(microphones)), RATE)
    assert [row.syllables for row in rows] == pytest.approx(side_counts, abs=3)
    assert [row.turns for row in rows] == [2, 2]
    for row, clean in zip(rows, speakrate.estimate(sides.T, RATE), strict=True):
        assert row.confidence > clean.confidence - 0.05
        assert row.pause_total < 1.5


def test_true_overlap_counts_for_both():
    first, second = make_sides(-1.5)
    microphones = [first + reverberate(second, 15), second + reverberate(first, 15, seed=1)]
    rows = speakrate.estimate(add_noise(np.column_stack(microphones)), RATE)
    expected = count_syllables(first) + count_syllables(second)
    assert [row.syllables for row in rows] == pytest.approx(expected, rel=0.15)
    assert rows[0].overlap_time == pytest.approx(rows[1].overlap_time)
    assert rows[0].overlap_time > 2


def test_tones_and_hum_hide_no_side(sides, side_counts):
    time = np.arange(sides.shape[1]) / RATE
    hum = 0.3 * np.sin(2 * np.pi * 50 * time)
    assert count_syllables((sides + np.array([0 * hum, hum])).T) == pytest.approx(
        side_counts, abs=3
    )
    ring = 0.9 * np.sin(2 * np.pi * 425 * time[: 8 * RATE]) * (time[: 8 * RATE] % 4 < 2)
    assert count_syllables(np.c_[[ring, ring], sides].T) == pytest.approx(side_counts, abs=2)


@pytest.mark.parametrize("layout", ["delayed", "room", "inverted", "surround"])
def test_one_speaker_on_several_channels_gives_one_row(sides, side_counts, layout):
    voice = sides[0]
    tone = 0.1 * np.sin(np.arange(len(voice)) / 60)
    noise = add_noise(0 * voice, 0.01)
    channels = {
        "delayed": [voice, np.roll(voice, round(0.2 * RATE))],
        "room": [3 * reverberate(voice, 0) + 0.3 * noise, voice],
        "inverted": [voice, -voice],
        "surround": [noise, 0 * voice, voice, tone, noise[::-1], 0 * voice],
    }[layout]
    (row,) = speakrate.estimate(np.column_stack(channels), RATE)
    assert row.channel is None
    assert row.syllables == pytest.approx(side_counts[0], abs=1)


def test_faint_speech_is_background_unless_kept(tmp_path, sides, side_counts):
    samples = add_noise(sides[0] + attenuate(sides[1], 36))
    (row,) = speakrate.estimate(samples, RATE)
    (kept,) = speakrate.estimate(samples, RATE, keep_background=True)
    assert row.syllables == pytest.approx(side_counts[0], abs=2)
    assert row.background_syllables > side_counts[1] / 2
    assert (kept.syllables, kept.background_syllables) == (
        row.syllables + row.background_syllables,
        0,
    )
    table = write_file(tmp_path / "a.csv", f"speaker,start,end\nAnn,0,{len(samples) / RATE}\n")
    assert count_syllables(samples, intervals=table) == [kept.syllables]


def test_background_is_dropped_where_it_outnumbers_the_speaker(sides, side_counts):
    samples = add_noise(np.r_[sides[0], attenuate(np.tile(sides.sum(axis=0), 6), 36)])
    assert count_syllables(samples) == pytest.approx(side_counts[:1], abs=2)


def test_a_soft_second_speaker_counts(sides, side_counts):
    samples = add_noise(sides[0] + attenuate(sides[1], 18))
    assert count_syllables(samples) == pytest.approx([sum(side_counts)], abs=3)


@pytest.mark.parametrize("gains", [(0, 32), (32, 0), (0, 32, 0)])
def test_speech_after_a_gain_change_counts(sides, gains):
    part = add_noise(sides.sum(axis=0), 3e-4)
    (row,) = speakrate.estimate(np.concatenate([attenuate(part, gain) for gain in gains]), RATE)
    assert row.background_syllables <= 0.02 * row.syllables
    assert row.syllables == pytest.approx(len(gains) * count_syllables(part)[0], rel=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_room_microphone_adds_no_speaker_in_a_random_room(seed):
    random = np.random.default_rng(seed)
    voice = normalize(np.r_[load_speech(seed), load_speech(seed + 1)])[RATE // 2 :]
    room = reverberate(voice, random.uniform(-10, 10), random.uniform(0, 0.12), seed)
    rows = speakrate.estimate(add_noise(np.c_[voice, room], 3e-4), RATE)
    assert [row.syllables for row in rows] == pytest.approx(count_syllables(voice), abs=1)
