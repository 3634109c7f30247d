"""The built package, away from the checkout."""

import os
import site
import sys
import zipfile

import pytest

from helpers import CLIPS, ROOT, parse_rows, run_command, write_file


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run_command(sys.executable, "-m", "build", "--no-isolation", "--outdir", directory, ROOT)
    return next(directory.glob("*.whl"))


def test_only_speakrate_becomes_importable(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"speakrate"}


def test_estimating_and_training_from_an_empty_directory(wheel, tmp_path):
    venv = tmp_path / "venv"
    work = tmp_path / "work"
    work.mkdir()
    run_command(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = sys.executable, "-m", "pip", "--python", venv / "bin/python"
    run_command(*pip, "install", "--no-deps", "--no-index", wheel)
    # This adds the dependencies but not the checkout, since nested .pth files are not read.
    packages = next(venv.glob("lib/*/site-packages"))
    write_file(packages / "dependencies.pth", site.getsitepackages()[0])
    write_file(packages / "torch.py", "raise ImportError('estimating must not need PyTorch')")
    options = {"cwd": work, "env": {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}}
    process = run_command(
        venv / "bin/python", "-c", "import speakrate; print(speakrate.__file__)", **options
    )
    assert process.stdout.startswith(str(venv))
    (row,) = parse_rows(run_command(venv / "bin/speakrate", "estimate", CLIPS[0], **options).stdout)
    assert int(row["syllables"]) > 10
    # The smallest bundled corpus, so that this tests the packaging and little else.
    corpora = "corpora={sample-train: {path: 'recipe:recipes/sample/audio/train/cards'}}"
    config = "--config", corpora, "plp={rates: [16000]}", "gmm={mixtures: 1}"
    report = run_command(
        venv / "bin/speakrate", "recipe", "train_broadclass", *config, **options
    ).stdout
    assert "A toy" in report and "| V1 " in report
    model = "--model", "results/models/broadclass"
    assert (
        parse_rows(
            run_command(venv / "bin/speakrate", "estimate", CLIPS[0], *model, **options).stdout
        )[0]["status"]
        == "ok"
    )
