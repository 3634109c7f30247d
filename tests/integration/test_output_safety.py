"""Outputs never destroy data, and batches can be interrupted."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time

import pytest

from cli_runner import invoke_cli
from helpers import CLIPS, load_speech, make_silence, parse_rows, save_audio, write_file
from speakrate.formats.textgrid import write_textgrid
from speakrate.segments import Segment

POSIX_ONLY = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and signals")
WAIT_TIMEOUT = 120


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_audio(tmp_path / "talk.wav", load_speech())
    return tmp_path


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "arguments",
    [
        "talk.wav --intervals turns/talk.csv -o turns/talk.csv",
        "talk.wav --intervals turns/talk.csv -o symbolic.csv",
        "talk.wav --intervals turns/talk.csv --nuclei hard.csv",
        "talk.wav --intervals turns -o turns/talk.csv",
        "talk.wav --tier ann --textgrid . --overwrite",
        "talk.wav --corrections . --textgrid . --overwrite",
        "data -o data/segments",
        "talk.wav --intervals data/segments --pauses data/utt2spk",
    ],
)
def test_no_output_replaces_an_input(workspace, arguments):
    turns = write_file(workspace / "turns/talk.csv", "speaker,start,end\nann,0,1\n")
    (workspace / "symbolic.csv").symlink_to(turns)
    (workspace / "hard.csv").hardlink_to(turns)
    write_textgrid(workspace / "talk.TextGrid", 1, [("ann", [Segment(0, 1, "x")])])
    write_file(workspace / "data/wav.scp", "talk talk.wav\n")
    write_file(workspace / "data/segments", "first talk 0 1\n")
    write_file(workspace / "data/utt2spk", "first ann\n")
    before = read_files(workspace)
    result = invoke_cli("estimate", *arguments.split())
    assert result.status == 1 and "would replace the input" in result.stderr
    assert read_files(workspace) == before


@pytest.mark.parametrize("arguments", ["takl.wav", "empty", "notes.txt", "talk.wav --tier ann"])
def test_a_mistyped_input_does_not_replace_a_table(workspace, arguments):
    (workspace / "empty").mkdir()
    write_file(workspace / "notes.txt", "not audio")
    write_file(workspace / "rates.tsv", "older")
    before = read_files(workspace)
    result = invoke_cli("estimate", *arguments.split(), "-o", "rates.tsv", "--nuclei", "n.tsv")
    assert result.status == 1 and "rates.tsv was not replaced" in result.stderr
    assert arguments.split()[0] in result.stderr
    assert read_files(workspace) == before


def test_failed_rows_are_written_beside_results_and_for_damaged_recordings(workspace):
    table = write_file(workspace / "rates.tsv", "older")
    assert invoke_cli("estimate", "talk.wav", "takl.wav", "-o", table, "-j1").status == 1
    assert [row["status"] == "ok" for row in parse_rows(table.read_text())] == [True, False]
    assert invoke_cli("estimate", write_file(workspace / "cut.wav", ""), "-o", table).status == 1
    assert parse_rows(table.read_text())[0]["status"].startswith("empty")


@POSIX_ONLY
@pytest.mark.parametrize("name", ["rates.tsv", "grids/talk.TextGrid"])
def test_a_replaced_file_keeps_its_mode_and_a_read_only_one_is_refused(workspace, name):
    path = write_file(workspace / name, "older")
    arguments = ["estimate", "talk.wav", "-o", "rates.tsv", "--textgrid", "grids", "--overwrite"]
    path.chmod(0o444)
    before = read_files(workspace)
    assert f"{name} is read-only" in invoke_cli(*arguments).stderr
    assert read_files(workspace) == before
    path.chmod(0o640)
    assert invoke_cli(*arguments).status == 0
    assert get_mode(path) == 0o640 and path.read_text() != "older"


@POSIX_ONLY
@pytest.mark.parametrize("name", ["a\rb.wav", "a\nb.wav", 'a\t"b,.wav'])
def test_control_characters_in_a_file_name_do_not_split_a_row(workspace, name):
    shutil.copy("talk.wav", name)
    for output, delimiter in (("rates.tsv", "\t"), ("rates.csv", ",")):
        invoke_cli("estimate", name, "-o", output)
        (row,) = parse_rows((workspace / output).read_bytes().decode(), delimiter)
        assert (row["file"], row["status"]) == (name, "ok")


def test_files_without_speech_and_other_files_are_counted(workspace):
    assert invoke_cli("estimate", ".").stderr == ""
    for name in ("a.wav", "b.wav"):
        save_audio(workspace / name, make_silence(1))
    write_file(workspace / "notes.txt", "not audio")
    result = invoke_cli("estimate", ".", "-j1")
    assert "Passed over 1 other file, such as notes.txt." in result.stderr
    assert result.status == 0 and "No speech was found in 2 files." in result.stderr


def wait_until(condition, process):
    deadline = time.monotonic() + WAIT_TIMEOUT
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


@POSIX_ONLY
def test_a_running_batch_is_locked_private_and_interruptible(workspace):
    # The later recordings block their workers until the signal.
    entries = [f"a{index} {CLIPS[index]}\n" for index in range(2)]
    entries += [
        f"b{index} touch started{index}; test -e resume || sleep 60; cat talk.wav |\n"
        for index in range(2)
    ]
    write_file(workspace / "data/wav.scp", "".join(entries))
    arguments = ["estimate", "data", "--allow-commands", "-j2", "-o", "public/rates.tsv"]
    arguments += ["--report", "private/check.html"]
    journal = workspace / "private/.check.html.progress"
    with subprocess.Popen(
        [sys.executable, "-m", "speakrate", *arguments],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: len(list(workspace.glob("started?"))) == 2, process)
            wait_until(lambda: journal.stat().st_size, process)
            second = invoke_cli("estimate", "talk.wav", "-o", "public/rates.tsv")
            assert second.status == 1 and "another run" in second.stderr
            assert get_mode(journal) == 0o600
            assert not list(workspace.glob("public/*.progress"))
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) != 0  # Not the 60 s that the workers would take.
        finally:
            os.killpg(process.pid, signal.SIGKILL)
        assert b"Traceback" not in process.stderr.read()
    assert list(workspace.glob("p*/*")) == [journal]
    (workspace / "resume").touch()
    assert "interrupted run" in invoke_cli(*arguments, "-j1").stderr
    assert len(parse_rows((workspace / "public/rates.tsv").read_text())) == 4
    assert not journal.exists()
