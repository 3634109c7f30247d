import os
import sys
import threading
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import speakrate
from helpers import RATE, load_speech, make_silence, parse_rows, save_audio
from speakrate.audio.live import read_pipe
from speakrate.cli.live import live
from speakrate.estimation.streaming import StreamingEstimator


@pytest.fixture(scope="module")
def talk():
    return np.concatenate([part for i in range(6) for part in (load_speech(i), make_silence(0.5))])


@pytest.mark.parametrize(
    ("sample_rate", "max_chunk"), [(16000, 300), (22050, 20_000), (8000, 10**7)]
)
def test_any_chunks_give_the_offline_result_within_the_delay(talk, sample_rate, max_chunk):
    samples = soxr.resample(talk, RATE, sample_rate)
    (offline,) = speakrate.estimate(samples, sample_rate)
    estimator = StreamingEstimator(sample_rate)
    random = np.random.default_rng(0)
    nuclei = []
    position = 0
    while position < len(samples):
        chunk = samples[position : position + random.integers(max_chunk)].copy()
        nuclei += estimator.push(chunk).tolist()
        position += len(chunk)
        chunk[:] = 0  # As an audio callback reuses its buffer.
        assert position / sample_rate - estimator.final_time <= 1.41
    assert estimator.get_estimate().nuclei.tolist() == nuclei
    row = estimator.finish()
    assert row.nuclei[: len(nuclei)].tolist() == nuclei
    assert (row.duration, row.pauses) == (offline.duration, offline.pauses)
    for name in ("syllables", "articulation_rate", "percent_v", "confidence"):
        assert getattr(row, name) == pytest.approx(getattr(offline, name), rel=0.02)
    assert estimator.get_estimate(5).syllables == (row.nuclei >= row.duration - 5).sum()


def test_background_speech_is_left_out(talk):
    noise = np.random.default_rng(0).normal(0, 1e-4, 2 * len(talk))
    samples = np.r_[talk, talk / 100] + noise
    estimator = StreamingEstimator(RATE)
    for chunk in np.array_split(samples, 20):
        estimator.push(chunk)
    row = estimator.finish()
    assert row.syllables == pytest.approx(speakrate.estimate(talk, RATE)[0].syllables, rel=0.03)
    assert row.background_syllables > row.syllables / 2


def test_audio_is_not_retained(talk):
    estimator = StreamingEstimator(RATE)
    tracemalloc.start()
    sizes = []
    for _ in range(8):
        estimator.push(talk)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < talk.nbytes / 2


def test_bad_chunks_are_refused_and_an_empty_stream_is_not():
    estimator = StreamingEstimator(RATE)
    for chunk in (b"bytes", np.zeros((10, 2)), np.array([np.nan])):
        with pytest.raises(speakrate.SpeakrateError):
            estimator.push(chunk)
    assert estimator.finish().syllables == 0
    with pytest.raises(speakrate.SpeakrateError, match="follows finish"):
        estimator.push(np.zeros(1))
    with pytest.raises(speakrate.SpeakrateError):
        StreamingEstimator(0)


@pytest.mark.parametrize("is_raw", [False, True])
def test_a_pipe_is_read_before_it_ends(tmp_path, talk, is_raw):
    data = save_audio(tmp_path / "a.wav", talk[: 3 * RATE]).read_bytes()
    read_end, write_end = os.pipe()
    writer = threading.Thread(target=os.write, args=(write_end, data[44:] if is_raw else data))
    writer.start()
    # Closing unblocks a reader that waits for more, so that it fails the test and does not hang.
    timeout = threading.Timer(20, os.close, [write_end])
    timeout.start()
    with os.fdopen(read_end, "rb", buffering=0) as pipe:
        blocks = read_pipe(pipe, RATE if is_raw else None)
        first = next(blocks)
        assert timeout.is_alive()
        timeout.cancel()
        writer.join()
        os.close(write_end)
        samples = np.concatenate([first, *blocks])
    assert samples == pytest.approx(soundfile.read(tmp_path / "a.wav")[0], abs=1e-6)


def test_the_command_measures_a_microphone_until_interrupted(monkeypatch, talk):
    blocks = iter(np.array_split(soxr.resample(talk, RATE, 48000)[:, None], 200))

    class InputStream:
        samplerate = 48000

        def __init__(self, device, **_):
            assert device == 3

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def read(self, _):
            if (block := next(blocks, None)) is None:
                raise KeyboardInterrupt
            return block, False

    module = SimpleNamespace(InputStream=InputStream, PortAudioError=OSError)
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    result = CliRunner().invoke(live, ["--device", "3"], catch_exceptions=False)
    rows = parse_rows(result.stdout)
    expected = speakrate.estimate(talk, RATE)[0].syllables
    assert int(rows[-1]["total_syllables"]) == pytest.approx(expected, rel=0.02)
    assert float(rows[-1]["end"]) - float(rows[-1]["start"]) == pytest.approx(5)
    assert f"{rows[-1]['total_syllables']} syllables" in result.stderr
