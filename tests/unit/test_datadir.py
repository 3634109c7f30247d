"""Kaldi data directories, and the tools of utils/data_dir.py."""

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from helpers import write_file
from speakrate import SpeakrateError
from speakrate.formats.datadir import (
    Utterance,
    find_problems,
    read_datadir,
    split_archive_offset,
    write_datadir,
)
from utils.data_dir import cli

TABLES = {
    "wav.scp": "call-A sph2pipe -c 1 call.sph |\ncall-B sph2pipe -c 2 call.sph |\n",
    "reco2file_and_channel": "call-A call A\ncall-B call B\n",
    "reco2dur": "call-A 9.00\ncall-B 9.00\n",
    "segments": "a-1 call-A 0.00 1.50 0\na-2 call-A 2.00 3.00 0\nb-1 call-B 4.00 -1\n",
    "text": "a-1 one\na-2 two  words\nb-1 three\n",
    "utt2spk": "a-1 a\na-2 a\nb-1 b\n",
    "spk2utt": "a a-1 a-2\nb b-1\n",
    "utt2num_frames": "a-1 150\na-2 100\nb-1 500\n",
    "feats.scp": "a-1 f.ark:4\na-2 f.ark:90\nb-1 f.ark:200\n",
    "spk2gender": "a f\nb m\n",
    "cmvn.scp": "a c.ark:2\nb c.ark:50\n",
    "frame_shift": "0.01\n",
}


def write_tables(directory, tables):
    for name, text in tables.items():
        write_file(directory / name, text)
    return directory


def read_tables(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if path.is_file()}


def remove_keys(*keys):
    return {
        name: "".join(line for line in text.splitlines(True) if line.split()[0] not in keys)
        for name, text in TABLES.items()
    }


def run_tool(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_fix_only_sorts_a_complete_directory(tmp_path):
    reversed_tables = {name: "".join(text.splitlines(True)[::-1]) for name, text in TABLES.items()}
    write_tables(tmp_path, reversed_tables)
    with pytest.raises(SpeakrateError, match="not sorted"):
        run_tool("validate", tmp_path)
    run_tool("fix", tmp_path)
    run_tool("validate", tmp_path)
    assert read_tables(tmp_path) == TABLES
    assert read_tables(next(tmp_path.glob(".backup-*"))) == reversed_tables


@pytest.mark.parametrize("incomplete_table", ["text", "feats.scp", "utt2spk", "segments"])
def test_fix_drops_an_incomplete_utterance_from_every_table(tmp_path, incomplete_table):
    expected = remove_keys("b-1", "b", "call-B")
    write_tables(tmp_path, TABLES | {incomplete_table: expected[incomplete_table]})
    with pytest.raises(SpeakrateError, match="'b-1'"):
        run_tool("validate", tmp_path)
    run_tool("fix", tmp_path)
    assert read_tables(tmp_path) == expected


def test_subset_and_split_keep_every_table(tmp_path):
    source = write_tables(tmp_path / "data", TABLES | {"f.ark": "features"})
    run_tool("subset", source, write_file(tmp_path / "ids", "b\na-2\n"), tmp_path / "subset")
    assert read_tables(tmp_path / "subset") == remove_keys("a-1") | {"spk2utt": "a a-2\nb b-1\n"}
    run_tool("split", source, 2, tmp_path / "parts")
    assert read_tables(tmp_path / "parts/1") == remove_keys("b-1", "b", "call-B")
    assert read_tables(tmp_path / "parts/2") == remove_keys("a-1", "a-2", "a", "call-A")
    with pytest.raises(SpeakrateError, match="not empty"):
        run_tool("split", source, 2, tmp_path / "parts")


def test_the_fifth_column_of_segments_is_the_channel(tmp_path):
    segments = "a r 0 1 1\nb r 1 2 0\nc r 2 -1\n"
    write_tables(tmp_path, {"wav.scp": "r r.wav\n", "segments": segments})
    assert [(u.span, u.channel) for u in read_datadir(tmp_path)] == [
        ((0, 1), 1),
        ((1, 2), 0),
        ((2, -1), None),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [("a r 0 1 B", "got 'B'"), ("a r 0 1 -1", "got '-1'"), ("a r 0", "3 fields")],
)
def test_a_malformed_segment_is_refused(tmp_path, line, message):
    write_tables(tmp_path, {"wav.scp": "r r.wav\n", "segments": line})
    with pytest.raises(SpeakrateError, match=message):
        read_datadir(tmp_path)


@given(st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=4), st.booleans())
def test_channels_survive_a_round_trip(tmp_path_factory, channels, has_spans):
    utterances = [
        Utterance(f"s-{i}", "s", "r.wav", "", "r", (i, i + 1) if has_spans else None, channel)
        for i, channel in enumerate(channels)
    ]
    directory = tmp_path_factory.mktemp("data")
    write_datadir(directory, utterances)
    assert [utterance.channel for utterance in read_datadir(directory)] == channels


def test_archive_offsets_are_resolved_and_validated(tmp_path):
    archive = write_file(tmp_path / "wav.ark", "audio")
    write_tables(tmp_path, {"wav.scp": "a wav.ark:2\n"})
    (utterance,) = read_datadir(tmp_path, find_audio=True)
    assert split_archive_offset(utterance.audio) == (archive, 2)
    write_datadir(tmp_path / "copy", [utterance])
    assert find_problems(tmp_path / "copy") == []
    archive.unlink()
    assert "wav.ark:2 does not exist" in find_problems(tmp_path / "copy")[0]
