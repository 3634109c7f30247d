"""Language weight and insertion penalty, tuned for all speech or for each band of rate."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import correlate

from speakrate.asr.lexicon import split_words
from speakrate.compensation.rescoring import DEFAULT_WEIGHTS, Weights, rescore_lattice
from speakrate.compensation.utterance_tables import GROUPS_FILE, RATES_FILE, load_table, save_table
from speakrate.compensation.word_lattices import WordLattice, get_lattice_path
from speakrate.measures.word_errors import ERRORS, count_errors
from speakrate.parallel import map_in_parallel
from speakrate.progress import log_progress

LANGUAGE_WEIGHTS = range(3, 13)
INSERTION_PENALTIES = range(-12, 25, 3)
GRID = [Weights(*pair) for pair in product(LANGUAGE_WEIGHTS, INSERTION_PENALTIES)]
SETTINGS = [*GRID, DEFAULT_WEIGHTS]
BANDS = ("slow", "medium", "fast")
_ERRORS_FILE = "errors.npy"


@dataclass(frozen=True)
class RescoredSample:
    utterances: pd.DataFrame
    """The columns of `sample_by_syllable_rate`, and the blind `speech_rate`."""
    errors: np.ndarray
    """`(utterances, SETTINGS, ERRORS)` counts."""

    @classmethod
    def load(cls, error_directory: Path, rate_directory: Path) -> "RescoredSample":
        rates = load_table(rate_directory / RATES_FILE)["speech_rate"]
        utterances = load_table(error_directory / GROUPS_FILE).join(rates)
        return cls(utterances, np.load(error_directory / _ERRORS_FILE))

    def select_errors(self, settings: int | np.ndarray) -> pd.DataFrame:
        """`utterances` with its errors under one index into `SETTINGS`, or one an utterance."""
        counts = self.errors[np.arange(len(self.errors)), settings]
        return self.utterances.assign(
            errors=counts.sum(axis=1), **dict(zip(ERRORS, counts.T, strict=True))
        )


@dataclass(frozen=True)
class BandSettings:
    rate_column: str
    edges: np.ndarray
    settings: np.ndarray
    """An index into `SETTINGS` for each of `BANDS`."""

    def assign_bands(self, utterances: pd.DataFrame) -> np.ndarray:
        return np.digitize(utterances[self.rate_column], self.edges)

    def apply_to(self, sample: RescoredSample) -> pd.DataFrame:
        return sample.select_errors(self.settings[self.assign_bands(sample.utterances)])


def write_error_counts(
    directory: Path, sample: pd.DataFrame, lattice_directory: Path, *, jobs: int
) -> None:
    """Write what `RescoredSample.load` reads: `sample`, and its errors under each setting."""
    pairs = [
        (sample["text"][key], get_lattice_path(lattice_directory, key)) for key in sample.index
    ]
    counts = map_in_parallel(_count_lattice_errors, pairs, jobs=jobs)
    errors = np.array(list(log_progress(counts, len(pairs), "lattices")), np.int32)
    np.save(directory / _ERRORS_FILE, errors)
    save_table(directory / GROUPS_FILE, sample)


def find_best_setting(errors: np.ndarray, **fixed: float) -> int:
    """The index into `GRID` with the fewest `errors`, among those with the `fixed` fields.

    Each total is first averaged with its eight neighbours', since the minimum of the raw totals
    of a few thousand words is mostly noise. A tie goes to the setting nearest the default.
    """
    totals = errors[:, : len(GRID)].sum(axis=(0, 2)).reshape(len(LANGUAGE_WEIGHTS), -1)
    smoothed = correlate(totals, np.ones((3, 3), int), mode="nearest").ravel()
    candidates = [i for i, weights in enumerate(GRID) if weights._replace(**fixed) == weights]
    return min(candidates, key=lambda i: (smoothed[i], math.dist(GRID[i], DEFAULT_WEIGHTS)))


def tune_by_band(sample: RescoredSample, rate_column: str, **fixed: float) -> BandSettings:
    """Bands hold equal numbers of words. An empty band takes the best setting for all speech."""
    rates = sample.utterances[rate_column].to_numpy()
    quantiles = np.arange(1, len(BANDS)) / len(BANDS)
    edges = np.quantile(rates.repeat(sample.utterances["words"]), quantiles)
    bands = np.digitize(rates, edges)
    settings = [
        find_best_setting(sample.errors[bands == band] if band in bands else sample.errors, **fixed)
        for band in range(len(BANDS))
    ]
    return BandSettings(rate_column, edges, np.array(settings))


def _count_lattice_errors(pair: tuple[str, Path]) -> list[list[int]]:
    transcript, path = pair
    hypotheses = [" ".join(words) for words in rescore_lattice(WordLattice.load(path), SETTINGS)]
    reference = split_words(transcript)
    counts = {text: count_errors(reference, split_words(text)) for text in set(hypotheses)}
    return [[counts[text][kind] for kind in ERRORS] for text in hypotheses]
