"""Estimates across containers, levels, channels and corrupt files."""

import shutil

import numpy as np
import pytest
from soxr import resample

import speakrate
from encoding import encode_audio
from helpers import (
    RATE,
    get_shared_path,
    load_speech,
    make_silence,
    parse_rows,
    run_cli,
    save_audio,
    write_file,
)
from speakrate.audio import libsndfile

MODELS = ["hybrid", "gmm"]
CLIP = load_speech()


def estimate_row(*arguments, **options):
    (row,) = speakrate.estimate(*arguments, **options)
    assert row.status == "ok"
    return row


def encode_clip(path, codec, rate=48000, video=False):
    options = {"movflags": "faststart"} if codec == "aac" else {}
    return encode_audio(path, codec, [CLIP], rate, video=video, options=options)


def resample_clip(rate):
    return resample(CLIP, RATE, rate), rate


WRITERS = {
    "a b é.WAV": lambda path: save_audio(path, *resample_clip(44100), subtype="PCM_24"),
    "22k.flac": lambda path: save_audio(path, *resample_clip(22050)),
    "96k.aiff": lambda path: save_audio(path, *resample_clip(96000)),
    "huge.wav": lambda path: save_audio(path, CLIP * 32768, subtype="FLOAT"),
    "a.mp3": lambda path: encode_clip(path, "libmp3lame", 44100),
    "a.ogg": lambda path: save_audio(path, *resample_clip(32000)),
    "a.opus": lambda path: encode_clip(path, "libopus"),
    "a.m4a": lambda path: encode_clip(path, "aac"),
    "film.mp4": lambda path: encode_clip(path, "aac", video=True),
    "film.mkv": lambda path: encode_clip(path, "libopus", video=True),
    "a.sph": lambda path: save_audio(path, CLIP, format="NIST"),
    "offset.wav": lambda path: save_audio(path, resample(CLIP, RATE, 48000) / 2 + 0.3, 48000),
    "quiet.wav": lambda path: save_audio(path, CLIP * 10 ** (-30 / 20)),
    "padded.wav": lambda path: save_audio(
        path, np.concatenate([make_silence(60), CLIP, make_silence(60)])
    ),
    "hiss.wav": lambda path: save_audio(
        path, np.pad(CLIP, 60 * RATE) + make_noise(len(CLIP) + 120 * RATE, 1e-4)
    ),
    "twice.wav": lambda path: save_audio(path, np.stack([CLIP, CLIP / 3], axis=1)),
    "opposite.wav": lambda path: save_audio(path, np.stack([CLIP, -CLIP], axis=1)),
    "spaced.wav": lambda path: save_audio(path, np.stack([CLIP, np.roll(CLIP, 50)], axis=1)),
    "right.wav": lambda path: save_audio(
        path, np.stack([make_noise(len(CLIP), 1e-3), CLIP], axis=1)
    ),
}


def make_noise(length, level=0.1):
    return np.random.default_rng(0).normal(0, level, length)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", WRITERS)
def test_one_clip_saved_in_any_format(tmp_path, name, model):
    WRITERS[name](tmp_path / name)
    expected, actual = estimate_row(CLIP, RATE, model=model), estimate_row(tmp_path, model=model)
    assert expected.syllables > 10
    assert abs(actual.syllables - expected.syllables) <= 1
    for rate in ("trimmed_rate", "articulation_rate"):
        assert getattr(actual, rate) == pytest.approx(
            getattr(expected, rate), rel=1.5 / expected.syllables
        )


@pytest.mark.parametrize(
    "name",
    ["a b é.WAV", "22k.flac", "96k.aiff", "a.mp3", "a.ogg", "a.opus", "a.m4a", "a.sph", "film.mkv"],
)
def test_a_truncated_file_is_reported(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    (row,) = speakrate.estimate(path)
    assert "truncated" in row.status
    assert row.syllables is None


def test_a_wav_written_to_a_pipe_is_not_truncated(tmp_path):
    data = bytearray(save_audio(tmp_path / "a.wav", CLIP).read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(data)
    assert estimate_row(tmp_path).duration == len(CLIP) / RATE


def test_vorbis_that_starts_before_time_zero_is_not_truncated(tmp_path, monkeypatch):
    """libsndfile counts the lead-in of such files, which some old encoders wrote."""

    class WithLeadIn(libsndfile._SequentialSoundFile):
        frames = len(CLIP) + 104

    path = save_audio(tmp_path / "a.ogg", CLIP)
    monkeypatch.setattr(libsndfile, "_SequentialSoundFile", WithLeadIn)
    assert estimate_row(path).duration == len(CLIP) / RATE


def test_every_input_gets_a_row_and_the_batch_continues(tmp_path):
    save_audio(tmp_path / "in/good.wav", CLIP)
    save_audio(tmp_path / "in/header_only.wav", make_silence(0))
    save_audio(tmp_path / "in/nan.wav", CLIP * np.nan, subtype="FLOAT")
    write_file(tmp_path / "in/deep/empty.wav", "")
    write_file(tmp_path / "in/words.mp3", "not audio " * 99)
    write_file(
        tmp_path / "in/ldc.sph",
        "NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\n",
    )
    (tmp_path / "none").mkdir()
    process = run_cli("estimate", "in", "absent.wav", "none", cwd=tmp_path, check=False)
    causes = {
        "in/good.wav": "ok",
        "in/header_only.wav": "empty",
        "in/ldc.sph": "sph2pipe -f wav",
        "in/nan.wav": "NaN",
        "in/words.mp3": "not audio",
        "in/deep/empty.wav": "empty",
        "absent.wav": "No such file",
        "none": "no audio files",
    }
    actual = parse_rows(process.stdout)
    assert process.returncode == 1
    assert [row["file"] for row in actual] == list(causes)
    assert all(causes[row["file"]] in row["status"] for row in actual)
    assert int(actual[0]["syllables"]) == estimate_row(tmp_path / "in/good.wav").syllables


TIMES = np.arange(5 * RATE) / RATE
NOT_SPEECH = {
    "silence": make_silence(5),
    "dither": np.round(make_noise(len(TIMES), 0.4)) / 32768,
    "white noise": make_noise(len(TIMES)),
    "brown noise": np.cumsum(make_noise(len(TIMES), 0.001)),
    "noise between silences": np.pad(make_noise(len(TIMES)), RATE),
    "hum": np.sin(2 * np.pi * 50 * TIMES) + make_noise(len(TIMES), 0.01),
    "low beeps": np.sin(2 * np.pi * 440 * TIMES) * (TIMES % 0.4 < 0.2),
    "high beeps": np.sin(2 * np.pi * 1000 * TIMES) * (TIMES % 0.25 < 0.1),
    "dialling": (np.sin(2 * np.pi * 697 * TIMES) + np.sin(2 * np.pi * 1209 * TIMES))
    * (TIMES % 0.3 < 0.15),
    "30 ms": make_noise(480),
    "one sample": make_noise(1),
}


@pytest.mark.parametrize("model", [*MODELS, "monophone", "xie-niyogi", "wang-narayanan", "mrate"])
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_what_is_not_speech_has_no_syllables(name, model):
    row = estimate_row(NOT_SPEECH[name], RATE, model=model)
    expected_rate = None if name in ("30 ms", "one sample") else 0  # Too short for a rate.
    assert (row.syllables, row.speech_rate, row.articulation_rate) == (0, expected_rate, None)


@pytest.mark.parametrize("leak", [0, 0.05])
def test_a_call_gives_a_row_for_each_side(tmp_path, leak):
    first, second = load_speech(1), load_speech(2)
    left, right = np.pad(first, (0, len(second) + RATE)), np.pad(second, (len(first) + RATE, 0))
    actual = speakrate.estimate(
        save_audio(tmp_path / "a.wav", np.stack([left + leak * right, right + leak * left], 1))
    )
    assert [row.channel for row in actual] == [1, 2]
    for row, side in zip(actual, (first, second), strict=True):
        assert abs(row.syllables - estimate_row(side, RATE).syllables) <= 1


@pytest.mark.parametrize("model", MODELS)
def test_telephone_speech_counts_alike_at_any_stored_rate(model):
    narrow = resample(CLIP, RATE, 8000)
    counts = [
        estimate_row(resample(narrow, 8000, rate), rate, model=model).syllables
        for rate in (8000, 16000, 48000)
    ]
    assert max(counts) - min(counts) <= 1


@pytest.mark.parametrize("model", MODELS)
def test_times_do_not_drift_in_a_long_file(model):
    # The first clip has a candidate on the hybrid's threshold, so its count depends on rounding.
    unit = np.pad(resample(load_speech(1), RATE, 22050), (22050, 20 * 22050))[: 20 * 22050]
    single, long = (estimate_row(np.tile(unit, copies), 22050, model=model) for copies in (1, 30))
    expected = single.nuclei + 20 * np.arange(30)[:, None]
    np.testing.assert_allclose(long.nuclei, expected.ravel(), atol=0.006)


def test_results_do_not_depend_on_the_batch_or_the_cores(tmp_path):
    paths = [
        save_audio(tmp_path / f"{n}.wav", np.tile(load_speech(n), 9) / (1 + 9 * n))
        for n in range(6)
    ]
    batch_rows = speakrate.estimate(tmp_path, jobs=2)
    assert batch_rows == [estimate_row(path) for path in paths]


def test_sphere_from_another_project(tmp_path):
    shutil.copy(get_shared_path("formats/sphere/stereo.sph"), tmp_path)
    assert {(row.status, row.duration) for row in speakrate.estimate(tmp_path)} == {("ok", 1.0)}
