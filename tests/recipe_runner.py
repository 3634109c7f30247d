"""Runs the recipe as users do, on a corpus of a few sentences."""

import os
import shutil
import sys

import yaml
from filelock import FileLock

from helpers import ROOT, SAMPLE, make_silence, run_command, save_audio, write_file
from speakrate.asr.lexicon import split_words

TINY = {
    "corpora": {
        "mine": {"format": "folder", "path": "train"},
        "check": {"format": "folder", "path": str(SAMPLE / "train/cards"), "reference": "aligned"},
    },
    "train": ["mine"],
    "plp": {"rates": [16000]},
    "gmm": {"mixtures": 2, "final_passes": 2},
    "targets": {"all": {"corpora": ["check"]}},
}
# Words that CMUdict lacks, so that the alignments depend on the letter-to-sound rules.
MISSPELLINGS = {"conference": "konferrence", "password": "passwurd", "extension": "extenshun"}


class Recipe:
    def __init__(self, directory):
        self.directory = directory
        self.tree = ROOT

    def make_command(self, *arguments, **overrides):
        config_files = [
            write_file(self.directory / f"{index}.yaml", yaml.dump(config))
            for index, config in enumerate((TINY, overrides))
            if config
        ]
        snakemake = [sys.executable, "-m", "snakemake", "-s", self.tree / "Snakefile"]
        return [*snakemake, *arguments, "--configfile", *config_files]

    def __call__(self, *arguments, check=True, **overrides):
        """Run Snakemake, and return the stages that wrote an artifact."""
        old_manifests = self.list_manifests()
        command = self.make_command(*arguments, **overrides)
        process = run_command(*command, cwd=self.directory, check=check)
        self.stdout = process.stdout
        self.output = process.stdout + process.stderr
        self.exit_status = process.returncode
        return {path.parts[-3] for path, _ in self.list_manifests() - old_manifests}

    def list_manifests(self):
        """Each manifest's path and contents, which include its job's times."""
        return {(path, path.read_text()) for path in self.directory.glob("exp/*/*/manifest.json")}

    def read_result(self, name="all/results.tsv"):
        return (self.directory / "results" / name).read_text()


def create_recipe(directory):
    shutil.copytree(SAMPLE / "test/allison", directory / "train/allison")
    shutil.copytree(SAMPLE / "train/librivox", directory / "train/librivox")
    for path in directory.glob("train/allison/*.txt"):
        path.write_text(" ".join(MISSPELLINGS.get(w, w) for w in split_words(path.read_text())))
    save_audio(directory / "train/allison/mute.wav", make_silence(1))
    write_file(directory / "train/allison/mute.txt", "hello")
    write_file(directory / "train/allison/empty.wav", "")
    return Recipe(directory)


def copy_trained_recipe(tmp_path_factory):
    """A copy of a directory in which the default target has run, once for all test processes."""
    session_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        session_directory = session_directory.parent
    original = session_directory / "trained recipe"
    with FileLock(session_directory / "trained recipe.lock"):
        if not (original / "results/all").exists():
            shutil.rmtree(original, ignore_errors=True)
            create_recipe(original)()
    directory = tmp_path_factory.mktemp("with space")
    shutil.copytree(original, directory, symlinks=True, dirs_exist_ok=True)
    return Recipe(directory)
