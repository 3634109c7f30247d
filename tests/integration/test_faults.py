"""Killed runs, full disks and dead workers."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock

from helpers import CLIPS, ROOT, run_cli, run_command, write_file
from recipe_runner import copy_trained_recipe, create_recipe

OUTPUTS = ["-o", "out/r.tsv", "--nuclei", "out/n.tsv", "--textgrid", "out/grids"]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def start_process(command, directory):
    return subprocess.Popen(
        list(map(str, command)),
        cwd=directory,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition, process):
    while not (result := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return result


def kill_process_group(process):
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def list_children(pid):
    paths = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in paths for child in path.read_text().split()]


def limit_file_size(size):
    """Options for a process in which writing past this size fails, as on a full disk."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        # Python would keep bytecode that was cut short, and later imports would fail on it.
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def read_files(directory):
    return {p.relative_to(directory): p.read_bytes() for p in directory.rglob("*") if p.is_file()}


@pytest.fixture
def trained(tmp_path_factory):
    return copy_trained_recipe(tmp_path_factory)


def test_a_run_killed_in_several_stages_finishes_with_the_same_result(trained, tmp_path):
    recipe = create_recipe(tmp_path)
    finished_manifests = set()
    for stage in ("prepare", "align", "gmm", "report"):
        process = start_process(recipe.make_command("--cores", "1"), tmp_path)
        wait_until(lambda: list(tmp_path.glob(f"exp/work/{stage}/*")), process)  # noqa: B023
        kill_process_group(process)
        assert finished_manifests <= recipe.list_manifests(), "no finished job runs again"
        finished_manifests = recipe.list_manifests()
    assert recipe("--cores", "1") <= {"report"}
    assert finished_manifests <= recipe.list_manifests()
    assert recipe.read_result() == trained.read_result()


def test_a_second_run_is_refused_while_the_first_is_alive(trained):
    process = start_process(trained.make_command(gmm={"final_passes": 100_000}), trained.directory)
    try:
        wait_until(lambda: list(trained.directory.glob("exp/work/gmm/*")), process)
        process.send_signal(signal.SIGSTOP)
        trained("train_broadclass", check=False, gmm={"mixtures": 3})
    finally:
        kill_process_group(process)
    assert trained.exit_status
    assert "another run" in trained.output


def test_a_full_disk_leaves_no_partial_artifact(trained):
    old_features = read_files(trained.directory / "exp/features")
    arguments = ["train_broadclass", "--until", "compute_features"]
    command = trained.make_command(*arguments, plp={"rates": [8000]})
    process = run_command(*command, cwd=trained.directory, check=False, **limit_file_size(300_000))
    assert process.returncode
    assert "Free some space" in process.stderr
    assert read_files(trained.directory / "exp/features") == old_features
    assert trained(*arguments, plp={"rates": [8000]}) == {"features"}


def test_a_class_table_edited_during_a_run_is_not_used(trained):
    table = (ROOT / "config/classes/broad.yaml").read_text() + "# A copy.\n"
    path = write_file(trained.directory / "table.yaml", table)
    write_file(trained.directory / "train/allison/mute.txt", "so that earlier jobs run first")
    arguments = ["train_broadclass", "--until", "map_labels"]
    process = start_process(
        trained.make_command(*arguments, classes="table.yaml"), trained.directory
    )
    wait_until(lambda: list(trained.directory.glob("exp/work/*/*")), process)
    path.write_text(table.replace("N: M N NG\n  G:", "R: M N NG"))
    assert "table.yaml changed after the run started" in process.communicate(timeout=300)[1]
    path.write_text(table)
    assert trained(*arguments, classes="table.yaml") == {"labels"}
    tables = trained.directory.glob("exp/labels/*/classes.yaml")
    assert table in [path.read_text() for path in tables]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    """Enough recordings to interrupt, and what an undisturbed run writes for them."""
    directory = tmp_path_factory.mktemp("batch")
    for index in range(200):
        (directory / f"in/{index % 3}").mkdir(parents=True, exist_ok=True)
        shutil.copy(CLIPS[index % len(CLIPS)], directory / f"in/{index % 3}/{index:03}.opus")
    run_cli("estimate", "in", *OUTPUTS, "--by-speaker", cwd=directory)
    return directory / "in", read_files(directory / "out")


@pytest.mark.parametrize("fault", ["kill", "parent alone", "worker", "disk"])
def test_an_interrupted_batch_resumes(batch, tmp_path, fault):
    (tmp_path / "in").symlink_to(batch[0])
    old_table = write_file(tmp_path / "out/r.tsv", "older")
    journal = tmp_path / "out/.r.tsv.progress"
    command = [sys.executable, "-m", "speakrate", "estimate", "in", *OUTPUTS, "--by-speaker", "-j2"]
    if fault == "disk":
        completed = run_command(*command, cwd=tmp_path, check=False, **limit_file_size(40_000))
        assert completed.returncode and "Free some space" in completed.stderr
    else:
        process = start_process(command, tmp_path)
        wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") > 3, process)
        targets = {"kill": -process.pid, "parent alone": process.pid}
        os.kill(targets.get(fault) or list_children(process.pid)[0], signal.SIGKILL)
        stderr = process.communicate(timeout=60)[1]  # It ends only once every worker has.
        assert process.returncode and ("worker process died" in stderr) == (fault == "worker")
    assert old_table.read_text() == "older"
    first = tmp_path / "out/grids/0/000.TextGrid"
    written = first.stat().st_mtime_ns
    assert "interrupted run" in run_command(*command, cwd=tmp_path).stderr
    assert first.stat().st_mtime_ns == written
    assert read_files(tmp_path / "out") == batch[1]


def test_resuming_keeps_corrections_and_notices_changed_audio(tmp_path):
    for index in range(6):
        shutil.copy(CLIPS[index], tmp_path / f"{index}.opus")
    run_cli("estimate", ".", cwd=tmp_path)  # Compiles the kernels before the file size is limited.
    arguments = ["estimate", ".", *OUTPUTS, "--report", "out/r.html", "-j1"]
    assert run_cli(*arguments, cwd=tmp_path, check=False, **limit_file_size(60_000)).returncode
    corrected = write_file(tmp_path / "out/grids/5.TextGrid", "corrected")
    (tmp_path / "out/grids/0.TextGrid").unlink()
    truncated = write_file(tmp_path / "out/grids/.123.4.TextGrid", "left by a killed worker")
    unrelated = write_file(tmp_path / "out/grids/.123.other.TextGrid", "not of this batch")
    shutil.copy(CLIPS[7], tmp_path / "0.opus")
    assert "5.TextGrid exists" in run_cli(*arguments, cwd=tmp_path, check=False).stderr
    assert corrected.read_text() == "corrected"
    assert unrelated.exists() and not truncated.exists()
    expected = run_cli("estimate", ".", cwd=tmp_path).stdout.splitlines()
    assert (tmp_path / "out/r.tsv").read_text().splitlines()[:6] == expected[:6]


def test_a_stage_whose_worker_dies_is_unfinished_and_unlocked(tmp_path):
    recipe = create_recipe(tmp_path)
    for index in range(8):
        shutil.copytree(CLIPS[0].parent, tmp_path / f"many/{index}")
    arguments = ["train_broadclass", "--until", "align_transcripts", "--cores", "2"]
    command = recipe.make_command(*arguments, corpora={"mine": {"path": "many"}})
    process = start_process(command, tmp_path)

    def find_worker(pid):
        """A descendant that the alignment step forked."""
        with suppress(OSError):
            command_line = Path(f"/proc/{pid}/cmdline").read_bytes()
            for child in list_children(pid):
                is_fork = Path(f"/proc/{child}/cmdline").read_bytes() == command_line
                if is_fork and b"\0steps.align_transcripts\0" in command_line:
                    return child
                if worker := find_worker(child):
                    return worker

    os.kill(wait_until(lambda: find_worker(process.pid), process), signal.SIGKILL)
    assert "worker process died" in process.communicate(timeout=120)[1]
    assert not list(tmp_path.glob("exp/align/*/manifest.json"))
    with FileLock(next(tmp_path.glob("exp/locks/align/*.lock")), timeout=0):
        assert list(tmp_path.glob("exp/prepare/*/manifest.json"))
