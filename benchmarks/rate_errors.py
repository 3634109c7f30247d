"""Rate errors of models and of the Praat method, on files whose syllables are known."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

import speakrate
from benchmarks.praat_method import detect_praat_nuclei
from speakrate.measures.scoring import compute_metrics, compute_sufficient_statistics

_ROW = "{:14} r {correlation:.2f}  bias {mean_error:+.2f}  RMSE {rmse:.3f}"


def compute_rate_metrics(
    seconds: np.ndarray, reference: np.ndarray, detected: np.ndarray
) -> dict[str, np.ndarray]:
    """`compute_metrics` from each file's counts alone. Only the rate metrics are valid."""
    zeros = np.zeros(len(seconds))
    return compute_metrics(
        compute_sufficient_statistics(seconds, reference, detected, zeros, zeros).sum(axis=0)
    )


def compare_methods(
    files: Sequence[Path], reference: Sequence[int], models: Sequence[str]
) -> dict[str, np.ndarray]:
    """Print each method's errors, and return its count error for each file."""
    seconds = np.array([soundfile.info(file).duration for file in files])
    print(f"{len(files)} files, {seconds.sum() / 60:.0f} minutes, {sum(reference)} syllables")
    counts = {
        model: speakrate.estimate(files, model=model).to_dataframe()["syllables"].to_numpy(int)
        for model in models or ["hybrid"]
    }
    recordings = (soundfile.read(file, always_2d=True) for file in files)
    counts["Praat method"] = np.array(
        [len(detect_praat_nuclei(x.mean(1), sample_rate)) for x, sample_rate in recordings]
    )
    for name, detected in counts.items():
        print(_ROW.format(name, **compute_rate_metrics(seconds, np.array(reference), detected)))
    return {name: detected - reference for name, detected in counts.items()}
