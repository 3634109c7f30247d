"""The four headline speed ratios: whole commands on one core, alternating with their peers.

usage: python -m benchmarks.speed_targets AUDIO_DIRECTORY [ROUND_COUNT]

It needs Linux, the extra `benchmark`, and Kaldi on the PATH. The speech is concatenated,
repeated if necessary, and cut into 16 kHz WAV files. Two rounds take about two minutes.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import cast

from tabulate import tabulate

from benchmarks.corpus import write_wav_corpus
from benchmarks.kaldi_model import export_to_kaldi, make_audio_to_result_script
from benchmarks.timing import (
    SINGLE_THREAD_ENVIRONMENT,
    SPEAKRATE,
    get_cpu_seconds,
    make_command,
    pin_to_one_core,
    time_alternatives,
)
from speakrate.detectors.gmm import GmmRecognizer
from speakrate.detectors.registry import get_detector

_FILE_COUNT = 600
_SHORT_FILE_SECONDS = 5.7
_HOUR_FILE_COUNT = 480
_HOUR_FILE_SECONDS = 7.5  # The mean length of an utterance in LibriSpeech test-clean.
_ONE_FILE_ROUND_COUNT = 9
_HEADERS = ("task", "peer", "peer CPU s", "speakrate CPU s", "ratio", "target")


def measure_speeds(audio_directory: Path, directory: Path, round_count: int) -> list[tuple]:
    """A row for each task: its name, the peer, both CPU times and the target ratio."""
    one_file = directory / "one"
    many_files = directory / "many"
    one_hour = directory / "hour"
    write_wav_corpus(audio_directory, one_file, 1, _SHORT_FILE_SECONDS)
    write_wav_corpus(audio_directory, many_files, _FILE_COUNT, _SHORT_FILE_SECONDS)
    write_wav_corpus(audio_directory, one_hour, _HOUR_FILE_COUNT, _HOUR_FILE_SECONDS)
    recognizer = cast(GmmRecognizer, get_detector("gmm"))
    export_to_kaldi(one_hour, recognizer.bands[0], recognizer.grammar_scale * recognizer.bigram)
    kaldi_script = make_audio_to_result_script(recognizer.grammar_scale)

    def make_estimate(corpus: Path, model: str) -> list[object]:
        return [SPEAKRATE, "estimate", corpus, "--model", model, "-o", directory / "rates.tsv"]

    def make_praat(corpus: Path) -> list[object]:
        return [sys.executable, "-m", "benchmarks.praat_method", corpus]

    def time_commands(*commands: list[object], rounds: int = round_count) -> list[float]:
        runs = (make_command(*command) for command in commands)
        return time_alternatives(*runs, rounds=rounds, clock=get_cpu_seconds)

    for model in ("hybrid", "gmm"):  # Compiles the kernels, if they are not cached.
        make_command(*make_estimate(one_file, model))()
    praat, hybrid, gmm = time_commands(
        make_praat(many_files),
        make_estimate(many_files, "hybrid"),
        make_estimate(many_files, "gmm"),
    )
    kaldi, gmm_hour = time_commands(
        ["env", "-C", one_hour, "bash", "-ec", kaldi_script], make_estimate(one_hour, "gmm")
    )
    praat_one_file, hybrid_one_file = time_commands(
        make_praat(one_file), make_estimate(one_file, "hybrid"), rounds=_ONE_FILE_ROUND_COUNT
    )
    return [
        ("default model, 57 minutes in 600 files", "the Praat method", praat, hybrid, 10),
        ("--model gmm, the same files", "the Praat method", praat, gmm, 7),
        ("--model gmm, one hour", "Kaldi", kaldi, gmm_hour, 4),
        ("default model, one file", "the Praat method", praat_one_file, hybrid_one_file, 0.7),
    ]


def main(audio_directory: str, round_count: str = "2") -> None:
    if not shutil.which("gmm-decode-faster"):
        sys.exit("gmm-decode-faster is not on the PATH. Install Kaldi, or add its directory.")
    os.environ |= SINGLE_THREAD_ENVIRONMENT
    with tempfile.TemporaryDirectory() as directory, pin_to_one_core():
        results = measure_speeds(Path(audio_directory), Path(directory), int(round_count))
    rows = [
        (task, peer, peer_seconds, seconds, f"{peer_seconds / seconds:.2f}x", f"{target}x")
        for task, peer, peer_seconds, seconds, target in results
    ]
    print(tabulate(rows, _HEADERS, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
