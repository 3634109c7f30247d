"""A trial: one recognizer variant's hypotheses and word errors on one corpus's rate groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from speakrate.asr.lexicon import split_words
from speakrate.compensation.techniques import Settings
from speakrate.compensation.utterance_tables import load_table, make_table, save_table
from speakrate.formats.datadir import write_table
from speakrate.formats.json_files import read_json, write_json
from speakrate.measures.word_errors import ERRORS, count_errors

_GAUSSIAN_SETTINGS = {"means", "mixtures"}  # Both set the means, so they exclude each other.
_FAST_BAND_COUNT = 2


@dataclass
class Variant:
    settings: Settings
    options: dict[str, float] = field(default_factory=dict)
    """PocketSphinx's numeric options."""
    files: dict[str, str] = field(default_factory=dict)
    """PocketSphinx's path options, relative to the variant's directory."""
    displacement: float | None = None
    """How far adaptation moved the means, in standard deviations."""

    def save(self, directory: Path) -> None:
        write_json(directory / "variant.json", asdict(self))

    @classmethod
    def load(cls, directory: Path) -> "Variant":
        return cls(**read_json(directory / "variant.json"))

    def get_options(self, directory: Path) -> dict[str, Any]:
        return self.options | {option: str(directory / name) for option, name in self.files.items()}


@dataclass(frozen=True)
class Trial:
    variant: Variant
    table: pd.DataFrame
    """The rate groups' columns, with `hypothesis`, `words`, `errors` and each kind of error."""

    @classmethod
    def score(
        cls, variant: Variant, groups: pd.DataFrame, hypotheses: Mapping[str, str]
    ) -> "Trial":
        rows = {
            key: {"hypothesis": text}
            | count_errors(split_words(groups["text"][key]), split_words(text))
            for key, text in hypotheses.items()
        }
        table = groups.join(make_table(rows))
        return cls(variant, table.assign(errors=table[ERRORS].sum(axis=1)))

    @classmethod
    def load(cls, directory: Path) -> "Trial":
        return cls(Variant.load(directory), load_table(directory / "errors.json"))

    def save(self, directory: Path) -> None:
        self.variant.save(directory)
        save_table(directory / "errors.json", self.table)
        write_table(directory / "text", dict(self.table["hypothesis"]))

    def get_word_pairs(self, group: str) -> Iterator[tuple[list[str], list[str]]]:
        """The reference and the hypothesis of each utterance of `group`."""
        rows = self.table[self.table["group"] == group]
        return zip(
            map(split_words, rows["text"]), map(split_words, rows["hypothesis"]), strict=True
        )

    def count_group_errors(self, group: str) -> int:
        return int(self.table["errors"][self.table["group"] == group].sum())


def combine_settings(baseline: Trial, trials: Sequence[Trial], group: str) -> Settings:
    """The settings of every trial that beat `baseline` on `group`; the best wins a conflict."""
    combined: Settings = {}
    for trial in sorted(trials, key=lambda trial: -trial.count_group_errors(group)):
        if trial.count_group_errors(group) < baseline.count_group_errors(group):
            if trial.variant.settings.keys() & _GAUSSIAN_SETTINGS:
                combined = {key: combined[key] for key in combined if key not in _GAUSSIAN_SETTINGS}
            combined |= trial.variant.settings
    return combined


def select_for_fast_speech(tune: Sequence[Trial], test: Sequence[Trial]) -> pd.DataFrame:
    """The table of the `test` trial whose counterpart in `tune` does best on fast speech."""
    return _select_table(tune, test, tune[0].table["group"] == "fast")


def select_by_percentile_band(tune: Sequence[Trial], test: Sequence[Trial]) -> pd.DataFrame:
    """Likewise for normal speech and for each half of fast speech, by true duration percentile."""
    tuning = tune[0].table
    quantiles = np.arange(_FAST_BAND_COUNT) / _FAST_BAND_COUNT
    edges = np.quantile(tuning["percentile"][tuning["group"] == "fast"], quantiles)
    tuning_bands = np.digitize(tuning["percentile"], edges)
    test_bands = np.digitize(test[0].table["percentile"], edges)
    return pd.concat(
        _select_table(tune, test, tuning_bands == band)[test_bands == band]
        for band in range(_FAST_BAND_COUNT + 1)
    )


def find_rate_threshold(rates: pd.Series, is_fast: pd.Series) -> float:
    """The rate that best separates fast from normal speech, with both weighted equally."""
    return max(rates, key=lambda rate: (rates >= rate).groupby(is_fast).mean().diff().iloc[-1])


def _select_table(
    tune: Sequence[Trial], test: Sequence[Trial], mask: pd.Series | np.ndarray
) -> pd.DataFrame:
    return test[int(np.argmin([trial.table["errors"][mask].sum() for trial in tune]))].table
