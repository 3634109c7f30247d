"""Decoding: the timeline is kept, complete files are read whole, and lost audio is reported."""

import io
import os
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from encoding import encode_audio, shift_packets
from helpers import RATE, run_command, save_audio, write_file
from speakrate.audio import blocks, containers, libsndfile, ogg
from speakrate.audio.files import open_command_output, open_recording
from speakrate.audio.recording import Channel, Recording
from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import find_sources

DURATION = 4
BURST_TIMES = [0.5, 1.5, 2.5, 3.5]


def make_bursts(times=BURST_TIMES, duration=DURATION):
    """Tone bursts of 0.2 s over faint noise, so that their times can be found after decoding."""
    samples = np.random.default_rng(0).normal(0, 0.003, duration * RATE).astype(np.float32)
    for time in times:
        start = round(time * RATE)
        samples[start : start + RATE // 5] += 0.5 * np.sin(np.arange(RATE // 5) * 0.3)
    return samples


SIGNAL = make_bursts()


def find_bursts(recording, channel=0):
    loud_times = np.flatnonzero(abs(Channel(recording, channel).samples(RATE)) > 0.2) / RATE
    return loud_times[np.diff(loud_times, prepend=-1) > 0.3].tolist()


def read_samples(recording):
    return np.concatenate(list(recording.read_blocks()))


def overwrite_bytes(path, offset, data):
    old = path.read_bytes()
    path.write_bytes(old[:offset] + data + old[offset + len(data) :])
    return path


@pytest.fixture(params=["preloaded", "streamed"])
def loading(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(libsndfile, "MAX_PRELOAD_SECONDS", 0)
        monkeypatch.setattr(containers, "MAX_PRELOAD_SECONDS", 0)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.webm", "libopus", {}),
        ("a.webm", "libopus", {"live": "1"}),
        ("a.opus", "libopus", {"page_duration": "20000"}),
        ("a.mkv", "flac", {}),
        ("a.m4a", "aac", {}),
        ("a.flv", "aac", {}),
        ("a.ts", "mp2", {"pes_payload_size": "0"}),
    ],
)
def test_omitted_packets_are_silence(tmp_path, name, codec, options, loading):
    path = tmp_path / name
    encode_audio(path, codec, [SIGNAL], edit_packet=shift_packets(5, after=2), options=options)
    assert find_bursts(open_recording(path)) == pytest.approx([0.5, 1.5, 7.5, 8.5], abs=0.05)


def test_a_timestamp_gap_past_the_limit_is_refused(tmp_path):
    path = encode_audio(tmp_path / "a.mka", "flac", [SIGNAL], edit_packet=shift_packets(1e6, 2))
    with pytest.raises(SpeakrateError, match="timestamps skip"):
        read_samples(open_recording(path))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_audio_that_starts_after_its_video(tmp_path, name, loading):
    encode_audio(tmp_path / name, "aac", [SIGNAL], RATE, video=True, edit_packet=shift_packets(3))
    expected = np.add(BURST_TIMES, 3)
    assert find_bursts(open_recording(tmp_path / name)) == pytest.approx(expected, abs=0.01)


COVER_TAG = b"ID3\4\0\0\0\2\0\0" + np.random.default_rng(0).bytes(1 << 15)


@pytest.mark.parametrize("rates", [(16000, 16000), (16000, 48000), (48000, 16000)])
@pytest.mark.parametrize(
    ("suffix", "codec", "separator"),
    [
        ("opus", "libopus", b""),
        ("ogg", None, b""),
        ("wav", None, b""),
        ("flac", None, b""),
        ("mp3", "libmp3lame", b""),
        ("mp3", "libmp3lame", b"TAG" + b"x" * 125 + COVER_TAG),
        ("aac", "aac", b""),
        ("aac", "aac", COVER_TAG),
        ("ts", "mp2", b""),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_joined_files_are_read_whole(tmp_path, suffix, codec, separator, rates):
    path = tmp_path / f"a.{suffix}"
    parts = []
    for rate in rates:
        if codec:
            encode_audio(path, codec, [SIGNAL[: 2 * RATE]], rate)
        else:
            save_audio(path, np.repeat(SIGNAL[: 2 * RATE], rate // RATE), rate)
        parts.append(path.read_bytes())
    path.write_bytes(separator.join(parts))
    # Each part keeps its encoder's delay and padding.
    assert find_bursts(open_recording(path)) == pytest.approx(BURST_TIMES, abs=0.21)


def test_a_mono_link_in_a_stereo_chain(tmp_path):
    mono = save_audio(tmp_path / "a.ogg", SIGNAL).read_bytes()
    stereo = save_audio(tmp_path / "a.ogg", np.stack([0 * SIGNAL, SIGNAL], 1)).read_bytes()
    recording = open_recording(mono + stereo)
    assert [len(find_bursts(recording, channel)) for channel in (0, 1)] == [4, 8]


@pytest.mark.parametrize(
    "size", [0, 1000, 2 * len(SIGNAL) + 960, 10**9, 2 * 10**9, 2**30 - 1, 0x7FFFF000, 2**32 - 1]
)
def test_a_complete_wav_with_a_wrong_size(tmp_path, size, loading):
    path = save_audio(tmp_path / "a.wav", SIGNAL)
    expected = read_samples(open_recording(path))
    overwrite_bytes(path, 4, struct.pack("<I", min(size + 36, 2**32 - 1)))
    overwrite_bytes(path, 40, struct.pack("<I", size))
    np.testing.assert_array_equal(read_samples(open_recording(path)), expected)


@pytest.mark.parametrize("trailer", [b"LIST\4\0\0\0INFO", b"TAG" + b"x" * 125, bytes(9000)])
def test_bytes_after_the_audio_are_not_audio(tmp_path, trailer):
    for name in ("a.wav", "a.ogg"):
        data = save_audio(tmp_path / name, SIGNAL).read_bytes()
        assert open_recording(data + trailer).duration == DURATION


def test_mp3_inside_wav(tmp_path):
    path = encode_audio(tmp_path / "a.wav", "libmp3lame", [SIGNAL], RATE)
    assert find_bursts(open_recording(path)) == pytest.approx(BURST_TIMES, abs=0.1)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_without_an_end_flag(tmp_path, subtype):
    data = save_audio(tmp_path / "a.ogg", SIGNAL, subtype=subtype).read_bytes()
    offset = data.rindex(b"OggS")
    page = bytearray(data[offset:])
    page[5] &= ~4
    page[22:26] = bytes(4)
    page[22:26] = struct.pack("<I", ogg.compute_checksum(page))
    assert open_recording(data[:offset] + page).duration == pytest.approx(DURATION, abs=0.05)


def test_a_missing_ogg_page_is_reported(tmp_path):
    pages = save_audio(tmp_path / "a.ogg", SIGNAL, subtype="OPUS").read_bytes().split(b"OggS")
    with pytest.raises(SpeakrateError, match="pages are missing"):
        open_recording(b"OggS".join(pages[:4] + pages[5:]))


CODECS = {
    "a.opus": "libopus",
    "a.webm": "libopus",
    "a.mp3": "libmp3lame",
    "a.aac": "aac",
    "a.m4a": "aac",
    "a.ts": "mp2",
}


def save_format(directory, name, samples=SIGNAL):
    if name not in CODECS:
        return save_audio(directory / name, samples)
    options = {"a.m4a": {"movflags": "faststart"}, "a.webm": {"cluster_time_limit": "500"}}
    return encode_audio(directory / name, CODECS[name], [samples], RATE, options=options.get(name))


@pytest.mark.parametrize("fill", ["zeros", "noise"])
@pytest.mark.parametrize("name", [*CODECS, "a.ogg", "a.flac"])
def test_audio_lost_in_the_middle_is_reported(tmp_path, name, fill):
    path = save_format(tmp_path, name)
    size = path.stat().st_size // 5
    data = bytes(size) if fill == "zeros" else np.random.default_rng(0).bytes(size)
    with pytest.raises(SpeakrateError, match=r"truncated|corrupt"):
        read_samples(open_recording(overwrite_bytes(path, 2 * size, data)))


@pytest.mark.parametrize(
    "suffix",
    ["wav", "rf64", "w64", "aiff", "au", "caf", "nist", "flac", "ogg", "webm", "mp3", "m4a"],
)
def test_audio_lost_at_the_end_is_reported(tmp_path, suffix, loading):
    path = save_format(tmp_path, f"a.{suffix}")
    assert open_recording(path).duration == pytest.approx(DURATION, abs=0.07)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(SpeakrateError, match="truncated"):
        read_samples(open_recording(path))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_each_track_is_a_channel(tmp_path, name):
    tracks = [SIGNAL, make_bursts([1.0], duration=2)]
    recording = open_recording(encode_audio(tmp_path / name, "aac", tracks, [16000, 32000]))
    assert (recording.channels, recording.sample_rate) == (2, 32000)
    assert find_bursts(recording, 0) == pytest.approx(BURST_TIMES, abs=0.07)
    assert find_bursts(recording, 1) == pytest.approx([1.0], abs=0.07)


@pytest.mark.parametrize("name", [*CODECS, "a.wav", "a.flac", "a.ogg"])
def test_a_span_equals_that_part_of_the_whole(tmp_path, name, loading):
    recording = open_recording(save_format(tmp_path, name))
    whole = read_samples(recording)
    for offset, duration in [(0, 1), (2.25, 1), (3.25, None)]:
        span = recording.select_span(offset, duration)
        expected = whole[round(offset * recording.sample_rate) :][
            : duration and recording.sample_rate
        ]
        if name == "a.webm":  # Matroska's timestamps are whole milliseconds.
            reference = Recording.from_array(expected, recording.sample_rate)
            assert find_bursts(span) == pytest.approx(find_bursts(reference), abs=0.008)
        else:
            np.testing.assert_allclose(read_samples(span), expected, atol=0.03)
    for offset, duration in [(3, 2), (60, None)]:
        with pytest.raises(SpeakrateError, match="past the end"):
            read_samples(recording.select_span(offset, duration))


@pytest.mark.parametrize("name", ["a.flac", "a.m4a"])
def test_a_span_does_not_decode_what_precedes_it(tmp_path, name, monkeypatch):
    monkeypatch.setattr(libsndfile, "MAX_PRELOAD_SECONDS", 0)
    monkeypatch.setattr(containers, "MAX_PRELOAD_SECONDS", 0)
    path = save_format(tmp_path, name)
    size = path.stat().st_size // 8
    recording = open_recording(overwrite_bytes(path, 2 * size, bytes(size)))
    assert find_bursts(recording.select_span(3.25, 0.5)) == pytest.approx([0.25], abs=0.01)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.opus", "a.mp3", "a.m4a"])
def test_bytes_and_file_objects_equal_the_file(tmp_path, name, loading):
    path = save_format(tmp_path, name)
    with path.open("rb") as file:
        recordings = [open_recording(file), open_recording(path.read_bytes())]
    for recording in recordings:
        np.testing.assert_array_equal(read_samples(recording), read_samples(open_recording(path)))


@pytest.mark.parametrize("audio", [io.StringIO("text"), 3, b""])
def test_what_has_no_bytes_is_refused(audio):
    with pytest.raises(SpeakrateError):
        open_recording(audio)


def test_entries_of_a_kaldi_wav_archive(tmp_path):
    first, second = (save_audio(tmp_path / "a.wav", SIGNAL[:n]).read_bytes() for n in (RATE, None))
    (tmp_path / "wav.ark").write_bytes(b"a " + first + b"b " + second)
    write_file(tmp_path / "wav.scp", f"a wav.ark:2\nb wav.ark:{len(first) + 4}\n")
    sources = find_sources([tmp_path])
    assert [open_recording(Path(source.audio)).duration for source in sources] == [1, DURATION]
    assert sources[0].files == [str(tmp_path / "wav.ark")]
    with pytest.raises(SpeakrateError, match="no WAV file begins at byte 3"):
        open_recording(tmp_path / "wav.ark:3")


def test_the_output_of_a_command(tmp_path, loading):
    script = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    command = f'"{sys.executable}" -S -c "{script}" "{save_format(tmp_path, "a.flac")}"'
    with open_command_output(command, "a") as recording:
        assert find_bursts(recording) == pytest.approx(BURST_TIMES, abs=0.01)


def test_a_non_ascii_path_on_windows_is_passed_as_text(tmp_path, monkeypatch):
    path = save_audio(tmp_path / "録音.wav", SIGNAL)
    arguments = []
    sound_file_class = libsndfile._SequentialSoundFile
    monkeypatch.setattr(libsndfile, "_IS_WINDOWS", True)
    monkeypatch.setattr(
        libsndfile,
        "_SequentialSoundFile",
        lambda file: arguments.append(file) or sound_file_class(file),
    )
    assert open_recording(path).duration == DURATION
    assert arguments == [str(path)]


def test_short_wav_and_flac_files_are_opened_once_and_without_ffmpeg(tmp_path):
    paths = [save_format(tmp_path, name) for name in ("a.wav", "a.flac")]
    script = (
        "import sys; from speakrate.audio.files import open_recording\n"
        "sys.addaudithook(lambda event, a: event == 'open' and print(a[0]))\n"
        "for path in sys.argv[1:]: open_recording(path).duration\n"
        "assert 'av' not in sys.modules"
    )
    opened = run_command(sys.executable, "-c", script, *paths).stdout.splitlines()
    assert [opened.count(str(path)) for path in paths] == [1, 1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{path}\n#EXT-X-ENDLIST\n"),
        ("a.wav", "ffconcat version 1.0\nfile a.ts\n"),
        ("a.mp3", "<html>Not found</html>" * 50),
        ("a.json", '{{"audio_filepath": "a.ts"}}'),
    ],
)
def test_playlists_and_text_are_not_audio(tmp_path, name, text, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_file(tmp_path / name, text.format(path=save_format(tmp_path, "a.ts")))
    with pytest.raises(SpeakrateError, match="not audio") as error:
        open_recording(path)
    assert "corrupt" not in str(error.value)


def test_ffmpeg_has_no_protocol_even_for_a_permitted_format(tmp_path, monkeypatch):
    options = containers._make_options(signed_only=False)
    permissive = {"protocol_whitelist": options["protocol_whitelist"]}
    monkeypatch.setattr(containers, "_make_options", lambda signed_only: permissive)
    save_format(tmp_path, "a.ts")
    playlist = write_file(tmp_path / "a.ffconcat", "ffconcat version 1.0\nfile a.ts\n")
    with pytest.raises(SpeakrateError, match="not audio"):
        open_recording(playlist)
    permissive["protocol_whitelist"] = "file"
    assert open_recording(playlist).duration > 3


def test_a_tag_that_is_not_utf_8(tmp_path):
    data = save_format(tmp_path, "a.webm").read_bytes()
    assert open_recording(data.replace(b"Lavf", b"Lav\xe9")).channels == 1


def test_a_scan_finds_audio_by_its_contents_and_lists_the_rest(tmp_path):
    save_format(tmp_path, "a.webm").rename(tmp_path / "blob")
    save_format(tmp_path, "a.m4a").rename(tmp_path / "call.tmp1")
    save_format(tmp_path, "a.ts")
    encode_audio(tmp_path / "a.nut", "flac", [SIGNAL], RATE)
    write_file(tmp_path / "code.ts", "let x = 1;\n")
    write_file(tmp_path / "notes.txt", "words")
    (tmp_path / "random.bin").write_bytes(b"\xff\xfb" + np.random.default_rng(0).bytes(50000))
    skipped_files = []
    sources = find_sources([tmp_path], skipped_files)
    assert [source.relative for source in sources] == ["a.nut", "a.ts", "blob", "call.tmp1"]
    assert [path.name for path in skipped_files] == ["code.ts", "notes.txt", "random.bin"]


def test_an_unreadable_subdirectory_costs_one_row(tmp_path, monkeypatch):
    for name in "abc":
        save_audio(tmp_path / name / "x.wav", SIGNAL)
    scandir = os.scandir

    def scan_or_deny(path):  # Permissions do not bind the superuser.
        if Path(path).name == "b":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scan_or_deny)
    sources = find_sources([tmp_path])
    assert [source.relative for source in sources] == [f"a{os.sep}x.wav", "b", f"c{os.sep}x.wav"]
    assert [bool(source.error) for source in sources] == [False, True, False]


@pytest.mark.parametrize(
    ("shape", "channel_count"), [((99,), 1), ((1, 99), 1), ((2, 99), 2), ((99, 2), 2), ((99, 6), 6)]
)
def test_array_shapes(shape, channel_count):
    assert read_samples(Recording.from_array(np.ones(shape), 16000.0)).shape == (99, channel_count)


@pytest.mark.parametrize(
    ("samples", "sample_rate", "cause"),
    [
        (np.ones((3, 99)), RATE, "estimate_batch"),
        (np.ones((64, 99)), RATE, "estimate_batch"),
        (np.ones((4, 1, 99)), RATE, "estimate_batch"),
        ([[0.0], [0.0, 1.0]], RATE, "estimate_batch"),
        (np.ones(99, complex), RATE, "real numbers"),
        (SIGNAL, "16000", "sample_rate"),
        (SIGNAL, None, "sample_rate"),
        (SIGNAL, float("nan"), "sample_rate"),
        (SIGNAL, 16, "16 Hz"),
    ],
)
def test_bad_arrays_are_refused(samples, sample_rate, cause):
    with pytest.raises(SpeakrateError, match=cause):
        Recording.from_array(samples, sample_rate)


@given(st.lists(st.integers(0, 9), max_size=6), st.integers(0, 30), st.integers(1, 30))
def test_block_operations_equal_array_slicing(lengths, start, size):
    samples = np.arange(sum(lengths))[:, None]
    pieces = np.split(samples, np.cumsum(lengths))
    resized = list(blocks.resize_blocks(pieces, size))
    assert [block.tolist() for block in resized] == [
        samples[index : index + size].tolist() for index in range(0, len(samples), size)
    ]
    sliced = np.concatenate([samples[:0], *blocks.slice_blocks(pieces, start, start + size)])
    assert sliced.tolist() == samples[start : start + size].tolist()
