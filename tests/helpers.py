import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "recipes/sample/audio"
CLIPS = sorted((SAMPLE / "test").rglob("*.opus"))
RATE = 16000


def get_shared_path(relative):
    path = ROOT.parent / "shared/data" / relative
    if not path.exists():
        pytest.skip("the shared data is absent")
    return path


def find_program(name):
    """A peer's path. Tests skip without it, except in CI."""
    found = shutil.which(
        name, path=os.environ.get("KALDI_BIN", "") + os.pathsep + os.environ["PATH"]
    )
    if not found:
        (pytest.fail if os.environ.get("SPEAKRATE_REQUIRE_PEERS") else pytest.skip)(f"no {name}")
    return found


def run_command(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def run_cli(*arguments, check=True, **options):
    done = run_command(sys.executable, "-m", "speakrate", *arguments, check=check, **options)
    assert "Traceback" not in done.stderr
    return done


def parse_rows(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def load_speech(number=0):
    return soundfile.read(CLIPS[number], dtype="float32")[0]


def make_silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def save_audio(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
