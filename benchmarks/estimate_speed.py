"""`estimate` beside the Praat method and findsylls, through each interface and with each output."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import soundfile
from findsylls.segmentation.presets import EnergyPeriodicitySegmenter, SBSPeakdetectSegmenter

import speakrate
from benchmarks.corpus import make_recipe_command
from benchmarks.praat_method import detect_praat_nuclei
from benchmarks.timing import (
    SPEAKRATE,
    get_cpu_seconds,
    make_command,
    measure_usage,
    pin_to_one_core,
    print_ratios,
    time_alternatives,
)
from speakrate.detectors.registry import BASELINES, SHIPPED_MODELS
from speakrate.formats.tables import read_rows

_OUTPUTS = {
    "--nuclei": ["--nuclei", "nuclei.tsv"],
    "--textgrid": ["--textgrid", "grids", "--overwrite"],
    "--report": ["--report", "report.html"],
    "--window 2": ["--window", "2"],
    "--pauses": ["--pauses", "pauses.tsv"],
    "--by-speaker": ["--by-speaker"],
}


@pin_to_one_core()
def compare_models(files: list[Path]) -> None:
    audio = [soundfile.read(path, dtype="float32") for path in files]
    seconds = sum(len(samples) / sample_rate for samples, sample_rate in audio)
    print(f"Python, {len(files)} arrays of {seconds / len(files):.1f} s, {seconds:.0f} s in all")
    alternatives: dict[str, Callable[..., Any]] = {
        "the Praat method": detect_praat_nuclei,
        "findsylls, Xie & Niyogi": EnergyPeriodicitySegmenter().segment,
        "findsylls, band subtraction": SBSPeakdetectSegmenter().segment,
        **{name: partial(speakrate.estimate, model=name) for name in SHIPPED_MODELS + BASELINES},
    }

    def run_alternative(alternative: Callable[..., Any]) -> None:
        for recording in audio:
            alternative(*recording)

    times = time_alternatives(
        *(partial(run_alternative, alternative) for alternative in alternatives.values()),
        rounds=3,
        clock=get_cpu_seconds,
    )
    for name, time in zip(alternatives, times, strict=True):
        print_ratios(f"  the Praat method, {name}", times[0], time)


@pin_to_one_core()
def compare_interfaces(audio: Path, directory: Path) -> None:
    """From files to a table. Each time but the first includes start-up."""
    config = {"estimate_corpus": {"path": str(audio)}}
    run_recipe = make_command(
        *make_recipe_command(directory, config, "estimate_corpus"), cwd=directory
    )
    alternatives: dict[str, Callable[[], object]] = {
        "Python": lambda: speakrate.estimate(audio),
        "the command": make_command(SPEAKRATE, "estimate", audio, "-o", directory / "rates.tsv"),
        "the recipe": lambda: (make_command("rm", "-rf", directory / "exp")(), run_recipe()),
    }
    peer = make_command(sys.executable, "-m", "benchmarks.praat_method", audio)
    praat, *times = time_alternatives(peer, *alternatives.values(), rounds=2, clock=get_cpu_seconds)
    for name, time in zip(alternatives, times, strict=True):
        print_ratios(f"{audio.name}: the Praat method as a program, {name}", praat, time)


@pin_to_one_core()
def compare_outputs(audio: Path, directory: Path) -> None:
    plain = [SPEAKRATE, "estimate", audio, "-o", "rates.tsv"]
    runs = (make_command(*plain, *options, cwd=directory) for options in ([], *_OUTPUTS.values()))
    baseline, *times = time_alternatives(*runs, rounds=2, clock=get_cpu_seconds)
    for name, time in zip(_OUTPUTS, times, strict=True):
        print_ratios(f"{audio.name}: the command with {name}, and without", time, baseline)


def compare_core_counts(audio: Path) -> None:
    if len(os.sched_getaffinity(0)) > 1:
        batches = (make_command(SPEAKRATE, "estimate", audio, "-j", jobs) for jobs in (1, 2))
        print_ratios(
            f"{audio.name}: the command on one core, on two", *time_alternatives(*batches, rounds=2)
        )


def measure_long_file(files: list[Path], hours: float, directory: Path) -> None:
    """Concatenate the files repeatedly, and compare the count with the sum of their counts."""
    counts = [row.syllables or 0 for row in speakrate.estimate(files)]
    expected_count = 0
    path = directory / "long.wav"
    with soundfile.SoundFile(path, "w", 16000, 1) as output:
        while output.frames < hours * 3600 * 16000:
            for file, count in zip(files, counts, strict=True):
                output.write(soundfile.read(file, dtype="int16")[0])
                expected_count += count
    seconds, peak = measure_usage([SPEAKRATE, "estimate", path, "-o", directory / "long.tsv"])
    (row,) = read_rows(directory / "long.tsv", ["syllables"])
    print(
        f"one file of {float(row['duration']) / 3600:.1f} hours: {seconds:.0f} s, {peak} MB, "
        f"{int(row['syllables']) / expected_count:.2%} of the syllables in its parts"
    )
