"""What the report embeds: the audio's limits and gain, the doubtful tenth, and the methods."""

import base64
import io
import math
from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.doubtful import MarkedUtterance, count_found_errors
from helpers import RATE, load_speech, make_silence, save_audio, write_file
from speakrate.audio.recording import Channel
from speakrate.estimation.inputs import find_sources
from speakrate.estimation.items import Item
from speakrate.estimation.options import Options
from speakrate.formats.manifests.records import AudioSource, Clip
from speakrate.reports import audio
from speakrate.reports.citation import describe_methods, format_settings
from speakrate.reports.doubtful import count_steps, find_doubtful_step
from speakrate.segments import Segment


def encode_samples(samples, seconds=100, track_count=1, has_speech=True):
    limits = audio.AudioLimits(seconds, math.inf)
    channel = Channel.from_array(samples, RATE)
    return audio.encode_audio(channel, limits, track_count=track_count, has_speech=has_speech)


def measure_mp3_peak(encoded):
    with av.open(io.BytesIO(base64.b64decode(encoded["mp3"])), format="mp3") as file:
        return max(np.abs(frame.to_ndarray()).max() for frame in file.decode(audio=0))


@given(st.lists(st.floats(0, 1000) | st.just(math.inf), min_size=1), st.floats(1, 5000))
def test_fair_limit_uses_the_whole_total(demands, total):
    limit = audio.find_fair_limit(np.array(demands), total)
    assert np.minimum(demands, limit).sum() == pytest.approx(min(total, sum(demands)))


@pytest.mark.parametrize(("total_seconds", "expected"), [(7200, 1200), (100, 80), (10.5, 0.5)])
def test_short_files_leave_their_share_to_a_long_one(
    tmp_path, monkeypatch, total_seconds, expected
):
    for index in range(20):
        save_audio(tmp_path / f"{index}.flac", make_silence(1))
    save_audio(tmp_path / "long.flac", np.zeros(600 * 4000), 4000)
    write_file(tmp_path / "broken.wav", "")
    monkeypatch.setattr(audio, "TOTAL_AUDIO_SECONDS", total_seconds)
    limits = audio.AudioLimits.from_sources(find_sources([str(tmp_path)]))
    assert limits.seconds == pytest.approx(expected)


def test_manifest_items_use_their_stated_or_probed_durations(tmp_path):
    path = save_audio(tmp_path / "short.wav", make_silence(1))
    clip = Clip((AudioSource(str(path)),))
    probed = [Item("probed", "", "probed", clip=clip)] * 20
    stated = [Item("stated", "", "stated", clip=replace(clip, duration=1000))] * 10
    assert audio.AudioLimits.from_sources(probed + stated).seconds == (7200 - 20) / 10
    embedded = [Item("embedded", "", "embedded", clip=Clip((AudioSource(),)))] * 10
    assert audio.AudioLimits.from_sources(embedded).seconds == 7200 / 10


@pytest.mark.parametrize(
    ("duration", "seconds", "track_count", "expected"),
    [(3, 9, 1, 3), (3, 2.5, 2, 2.5), (3, 5, 4, 2.5), (3, 1.5, 1, 0), (1, 1.5, 1, 1)],
)
def test_embedded_duration(duration, seconds, track_count, expected):
    encoded = encode_samples(load_speech()[: duration * RATE], seconds, track_count)
    assert encoded["duration"] == expected
    assert (encoded["mp3"] is None) == (expected == 0)
    assert len(base64.b64decode(encoded["envelope"])) * encoded["envelope_step"] == duration


def test_quiet_speech_is_amplified_and_a_noise_floor_is_not():
    assert measure_mp3_peak(encode_samples(load_speech() / 1000)) == pytest.approx(0.7, abs=0.1)
    noise = np.random.default_rng(0).normal(0, 1e-4, RATE)
    encoded = encode_samples(noise, has_speech=False)
    assert measure_mp3_peak(encoded) < 1e-3
    assert not any(base64.b64decode(encoded["envelope"]))


@given(st.lists(st.integers(1, 1000), min_size=1))
def test_doubtful_step_matches_sorting(steps):
    expected = sorted(steps, reverse=True)[math.ceil(0.1 * len(steps)) - 1]
    assert find_doubtful_step(count_steps(steps)) == expected


def test_certain_candidates_are_not_doubtful():
    assert find_doubtful_step(count_steps([0] * 50 + [400])) == 1


def test_benchmark_counts_only_errors_at_checked_candidates():
    reference = [Segment(start, start + 0.5, "a*") for start in (0, 1, 2)]
    times = np.array([0.1, 0.2, 0.7, 1.1, 1.2, 2.1])
    utterance = MarkedUtterance(reference, times[:3], times, np.zeros(6))
    assert count_found_errors(utterance, np.ones(6, bool)) == 4
    assert count_found_errors(utterance, times < 0.5) == 1
    assert count_found_errors(utterance, (times > 1) & (times < 2)) == 1


def test_methods_and_settings_state_the_options():
    options = Options("private/models/dutch", 0.25, window=10, step=2, keep_background=True)
    methods = describe_methods(
        {options}, ["1.2.3"], has_intervals=False, has_filled_pauses=False, by_speaker=False
    )
    for expected in ("speakrate 1.2.3", "“dutch”", "0.25 s", "10 s long", "of 2 s", "was counted"):
        assert expected in methods
    assert "private" not in methods
    assert format_settings(options, by_speaker=False, across_files=False) == (
        "--model dutch --min-pause 0.25 --window 10 --step 2 --keep-background"
    )
