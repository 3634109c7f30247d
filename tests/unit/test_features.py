import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from soxr import resample

from helpers import (
    RATE,
    find_program,
    load_speech,
    make_silence,
    run_command,
    save_audio,
    write_file,
)
from speakrate.audio.recording import Channel
from speakrate.features.bandwidth import is_narrowband
from speakrate.features.frontend import PlpFrontend
from speakrate.features.plp import add_deltas, compute_plp
from speakrate.features.sliding import apply_sliding_cmvn, compute_sliding_max, iterate_with_context
from speakrate.features.spectrum import Filterbank
from speakrate.formats.kaldi_archive import read_archive

FRONTEND = PlpFrontend(RATE, 23, 60, 7600)


@pytest.mark.parametrize(
    "filterbank", [Filterbank(16000, 23, 60, 7600), Filterbank(8000, 18, 250, 3500)]
)
def test_plp_and_deltas_agree_with_kaldi(tmp_path, filterbank):
    audio = resample(load_speech(), RATE, filterbank.sample_rate) * 20000
    audio = (audio + np.random.default_rng(0).normal(0, 30, len(audio))).astype(np.int16)
    write_file(
        tmp_path / "wav.scp", f"a {save_audio(tmp_path / 'a.wav', audio, filterbank.sample_rate)}\n"
    )
    options = (
        "--dither=0 --snip-edges=false --use-energy=false "
        f"--sample-frequency={filterbank.sample_rate} --num-mel-bins={filterbank.band_count} "
        f"--low-freq={filterbank.low_hz} --high-freq={filterbank.high_hz}"
    )
    run_command(
        find_program("compute-plp-feats"), *options.split(), "scp:wav.scp", "ark:plp", cwd=tmp_path
    )
    run_command(find_program("add-deltas"), "ark:plp", "ark:all", cwd=tmp_path)
    expected = dict(read_archive(tmp_path / "all"))["a"]
    actual = add_deltas(compute_plp(filterbank(audio), filterbank))
    assert actual.shape == expected.shape == (round(100 * len(audio) / filterbank.sample_rate), 39)
    np.testing.assert_allclose(actual[:, :26], expected[:, :26], atol=2e-3)
    # At the edges we repeat the first differences, as HTK does, and Kaldi the cepstra.
    np.testing.assert_allclose(actual[2:-2], expected[2:-2], atol=2e-3)


@given(st.integers(0, 9000), st.lists(st.integers(0, 9000), max_size=6))
def test_spectra_do_not_depend_on_block_sizes(length, boundaries):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    whole = FRONTEND.filterbank(samples)
    blocks = [whole[:0], *FRONTEND.filterbank.stream(np.split(samples, sorted(boundaries)))]
    assert len(whole) == (length + 80) // 160
    np.testing.assert_allclose(np.concatenate(blocks), whole, rtol=1e-4)


@given(st.integers(1, 60), st.integers(0, 20))
def test_sliding_statistics_agree_with_brute_force(frames, half_window):
    random = np.random.default_rng(frames)
    values = random.normal(size=(frames, 2))
    mask = random.random(frames) < 0.7
    maxima = compute_sliding_max(values[:, 0].copy(), half_window)
    centred = apply_sliding_cmvn(values, mask, half_window, False)
    for t in range(frames):
        window = slice(max(t - half_window, 0), t + half_window + 1)
        assert maxima[t] == values[window, 0].max()
        expected = (
            values[t] - values[window][mask[window]].mean(axis=0) if mask[window].any() else 0
        )
        np.testing.assert_allclose(centred[t], expected, atol=1e-9)


@given(st.integers(0, 200), st.integers(0, 30), st.integers(1, 50), st.integers(1, 9))
def test_chunks_tile_the_stream_with_full_context(frames, margin, step, blocks):
    emitted = []
    for window, new_frames in iterate_with_context(
        np.array_split(np.arange(frames), blocks), margin, step
    ):
        emitted += window[new_frames].tolist()
        assert window[0] == max(window[new_frames][0] - margin, 0)
        assert window[-1] == min(window[new_frames][-1] + margin, frames - 1)
    assert emitted == list(range(frames))


def test_features_ignore_level_and_padding():
    audio = np.concatenate([make_silence(0.2), load_speech()[:48000], make_silence(0.2)])
    plain = FRONTEND.compute_stored_features(Channel.from_array(audio, RATE))
    # The padding puts the speech across the boundary of two chunks.
    padded = np.concatenate([make_silence(118), audio / 30, make_silence(60)])
    shifted = FRONTEND.compute_stored_features(Channel.from_array(padded, RATE))[11800:][
        : len(plain)
    ]
    np.testing.assert_allclose(shifted, plain, atol=0.02)


@pytest.mark.parametrize("sample_rate", [16000, 44100])
def test_telephone_speech_is_recognised_at_any_rate(sample_rate):
    narrow = resample(resample(load_speech(), RATE, 8000), 8000, sample_rate)
    noise = np.random.default_rng(0).normal(0, 0.002, len(narrow))
    assert is_narrowband(Channel.from_array(narrow, sample_rate))
    assert is_narrowband(Channel.from_array(narrow + noise, sample_rate))
    assert not is_narrowband(
        Channel.from_array(resample(load_speech(), RATE, sample_rate), sample_rate)
    )


@pytest.mark.parametrize("sample_rate", [8000, 16000, 22050, 48000])
def test_band_power_agrees_with_numpys_fft(sample_rate):
    filterbank = Filterbank(sample_rate, 20, 100, 3800)
    frames = np.random.default_rng(0).normal(size=(100, len(filterbank.window))).astype(np.float32)
    centred = frames - frames.mean(axis=1, keepdims=True)
    windowed = (centred - 0.97 * np.roll(centred, 1, axis=1)) * filterbank.window
    expected = np.abs(np.fft.rfft(windowed, filterbank.fft_size)) ** 2 @ filterbank.weights
    np.testing.assert_allclose(filterbank.sample_spectra(frames.ravel(), 101), expected, rtol=1e-3)
