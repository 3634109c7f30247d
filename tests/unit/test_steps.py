"""Steps run by hand, and their checks that what they read is what was hashed."""

import logging
import shutil
import sys
from pathlib import Path

import pytest

from helpers import CLIPS, ROOT, parse_rows, write_file
from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import read_table
from speakrate.formats.json_files import read_manifest
from steps.corpus_digests import CorpusLocation, compute_corpus_version
from steps.import_alignments import import_alignments
from steps.prepare_data import prepare_data
from steps.runner import AudioInput, Source, run_step
from steps.score_nuclei import score_nuclei
from steps.versioning import hash_contents


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """A function that runs a step in this process, and returns its error message or None."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)

    def run_with_arguments(step, *arguments):
        monkeypatch.setattr(sys, "argv", ["step", *map(str, arguments)])
        caplog.clear()
        try:
            run_step(step)
        except SystemExit:
            return caplog.text
        return None

    (tmp_path / "corpus/s").mkdir(parents=True)
    for index, name in enumerate("abc"):
        shutil.copy(CLIPS[index], f"corpus/s/{name}.opus")
    arguments = ["--format", "folder", "--corpus", "corpus", "--output", "data"]
    assert not run_with_arguments(prepare_data, *arguments)
    return run_with_arguments


def make_step(action):
    """A step that stands in for any that reads audio and a user's file."""

    def align_transcripts(job, *, data: AudioInput, lexicon: Source):
        action(job)
        return {}

    return align_transcripts


def make_arguments():
    lexicon = write_file(Path("lexicon"), "original")
    return [
        "--data",
        "data",
        "--lexicon",
        f"lexicon@{hash_contents(lexicon)[0]}",
        "--output",
        "out",
    ]


@pytest.mark.parametrize("name", ["lexicon", "corpus/s/a.opus"])
def test_an_input_edited_before_its_job_is_refused_until_the_edit_is_undone(run, name):
    arguments = make_arguments()
    original = Path(name).read_bytes()
    Path(name).write_bytes(original[:-1] + b"!")
    assert "changed" in run(make_step(lambda job: None), *arguments)
    assert not Path("out/manifest.json").exists()
    Path(name).write_bytes(original)
    assert not run(make_step(lambda job: None), *arguments)
    assert read_manifest(Path("out"))["inputs"] == {"data": ["data"]}


@pytest.mark.parametrize("name", ["lexicon", "corpus/s/a.opus"])
def test_an_edit_undone_during_a_job_discards_its_output_and_checkpoints(run, name):
    def edit_and_undo(job):
        (job.work / "checkpoint").touch()
        original = Path(name).read_bytes()
        Path(name).write_bytes(b"edited")
        Path(name).write_bytes(original)

    arguments = make_arguments()
    assert "changed during the job" in run(make_step(edit_and_undo), *arguments)
    assert not Path("out").exists()
    checkpoints = []
    assert not run(make_step(lambda job: checkpoints.extend(job.work.glob("check*"))), *arguments)
    assert not checkpoints


def test_checkpoints_outlive_a_failure(run):
    def fail_once(job):
        if not (job.work / "checkpoint").exists():
            (job.work / "checkpoint").touch()
            raise SpeakrateError("interrupted")

    arguments = make_arguments()
    assert "interrupted" in run(make_step(fail_once), *arguments)
    assert not run(make_step(fail_once), *arguments)


def test_a_job_whose_outputs_a_later_run_removed_writes_no_manifest(run):
    step = make_step(lambda job: Path("job.log").unlink())
    assert "later run" in run(step, *make_arguments(), "--log", "job.log")
    assert not Path("out").exists()


def test_a_corpus_edited_after_it_was_hashed_is_refused(run, tmp_path):
    version = compute_corpus_version(CorpusLocation("folder", tmp_path / "corpus", {}))
    write_file(tmp_path / "corpus/s/a.txt", "a new transcript")
    arguments = ["--format", "folder", "--corpus", "corpus", "--output", "out"]
    assert "changed after" in run(prepare_data, *arguments, "--digest", version.digests["all"])
    assert not run(
        prepare_data, *arguments, "--part", "audio", "--digest", version.digests["audio"]
    )
    assert set(read_table(Path("out/text")).values()) == {""}


def test_a_step_does_not_empty_a_directory_that_it_did_not_write(run):
    arguments = ["--format", "folder", "--corpus", "corpus", "--output"]
    assert "did not write" in run(prepare_data, *arguments, "corpus")
    assert Path("corpus/s/a.opus").exists()
    assert not run(prepare_data, *arguments, "data")


def test_alignments_that_end_after_their_audio_are_left_out_or_refused(run):
    arguments = ["--data", "data", "--source", "own.ctm", "--output", "aligned"]
    write_file(Path("own.ctm"), "a 1 0 1 AH1\nb 1 0 1 AH1\nc 1 0 60 AH1\n")
    assert not run(import_alignments, *arguments)
    assert [row["utt"] for row in parse_rows(Path("aligned/failed.tsv").read_text())] == ["s-c"]
    write_file(Path("own.ctm"), "a 1 0 1 AH1\nb 1 0 60 AH1\nc 1 0 60 AH1\n")
    assert "2 of 3 alignments end after their audio" in run(import_alignments, *arguments)


def test_scoring_takes_its_vowels_from_the_class_table(run):
    phones = ["y", "t", "ã", "s", "ẽ"]
    lines = [f"a 1 {index / 10} 0.1 {phone}\n" for index, phone in enumerate(phones)]
    write_file(Path("own.ctm"), "".join(lines))
    run(import_alignments, "--data", "data", "--source", "own.ctm", "--output", "aligned")
    write_file(
        Path("nuclei/nuclei.jsonl"), '{"utt": "s-a", "scale": null, "times": [0.05, 0.15]}\n'
    )
    tables = [ROOT / f"config/classes/{name}.yaml" for name in ("broad", "ipa")]
    arguments = ["--data", "data", "--nuclei", "nuclei", "--alignments", "aligned"]
    assert not run(score_nuclei, *arguments, "--classes", *tables, "--output", "scores")
    (row,) = parse_rows(Path("scores/utterances.tsv").read_text())
    assert (row["reference"], row["deletions"], row["insertions"]) == ("3", "2", "1")
