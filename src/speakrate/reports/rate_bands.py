"""Lattice rescoring with settings by band of rate, against one setting for all rates."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from speakrate.compensation.band_tuning import (
    BANDS,
    SETTINGS,
    BandSettings,
    RescoredSample,
    find_best_setting,
    tune_by_band,
)
from speakrate.compensation.rescoring import DEFAULT_WEIGHTS
from speakrate.formats.table_writer import write_tsv
from speakrate.measures.word_errors import ERRORS
from speakrate.reports.document import Section, save_document
from speakrate.reports.error_rates import (
    BOOTSTRAP_METHOD,
    compute_error_rate,
    describe_groups,
    format_change,
)

BASELINE = "one setting for all rates"
BLIND = "both by blind rate"
_GROUPS = ("fast", "slow")
_METHOD = (
    f"Word error rates, in per cent, and their relative changes from '{BASELINE}'. "
    f"{BOOTSTRAP_METHOD} The last row is no system: it takes each group's best setting on the "
    "test speech itself, and so bounds what more tuning speech could gain."
)


def write_band_comparison(
    directory: Path,
    *,
    tune: RescoredSample,
    test: RescoredSample,
    tune_corpus: str,
    test_corpus: str,
    model: str,
    note: str,
) -> None:
    """Write `results.md`, `results.html` and `results.tsv`. `model` gave the blind rates."""
    overall = find_best_setting(tune.errors)
    weight, penalty = SETTINGS[overall]
    systems = {
        BLIND: tune_by_band(tune, "speech_rate"),
        "language weight by blind rate": tune_by_band(
            tune, "speech_rate", insertion_penalty=penalty
        ),
        "insertion penalty by blind rate": tune_by_band(
            tune, "speech_rate", language_weight=weight
        ),
        "both by true rate": tune_by_band(tune, "true_rate"),
    }
    tables = {
        "PocketSphinx's default": test.select_errors(SETTINGS.index(DEFAULT_WEIGHTS)),
        BASELINE: test.select_errors(overall),
        **{name: system.apply_to(test) for name, system in systems.items()},
        "oracle": test.select_errors(_find_oracle_settings(test)),
    }
    rows = [_make_row(name, table, tables[BASELINE]) for name, table in tables.items()]
    notes = [
        f"Tested on {test_corpus} ({describe_groups(test.utterances)}). Tuned on {tune_corpus} "
        f"({describe_groups(tune.utterances)}). Blind rates are those of the model {model}."
    ]
    if shared := set(tune.utterances["speaker"]) & set(test.utterances["speaker"]):
        notes.append(f"The test is not held out: {len(shared)} of its speakers were tuned on.")
    settings = [{"system": BASELINE} | dict.fromkeys(BANDS, _format_setting(overall))]
    for name, system in systems.items():
        cells = map(_format_setting, system.settings)
        settings.append({"system": name} | dict(zip(BANDS, cells, strict=True)))
    sections = [
        Section("", [*notes, note] if note else notes),
        Section("Rescoring by band of rate", [_METHOD], rows),
        Section("Kinds of error, %", rows=list(_make_error_kind_rows(tables))),
        Section("Language weight and insertion penalty in each band", rows=settings),
        _make_band_section(systems[BLIND], test.utterances),
    ]
    save_document(directory, "rescore_by_rate", sections)
    write_tsv(directory / "results.tsv", list(rows[0]), rows, guard=True)


def _find_oracle_settings(sample: RescoredSample) -> np.ndarray:
    settings = np.zeros(len(sample.errors), int)
    for indices in sample.utterances.groupby("group").indices.values():
        settings[indices] = sample.errors[indices].sum(axis=(0, 2)).argmin()
    return settings


def _make_row(name: str, table: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, str]:
    row = {"system": name}
    for group in _GROUPS:
        after, before = (system[system["group"] == group] for system in (table, baseline))
        row[group] = f"{compute_error_rate(after):.1f}"
        change = format_change(after, before, relative=True)
        row[f"change, {group}, %"] = "" if name == BASELINE else change
    return row


def _make_error_kind_rows(tables: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, str]]:
    for name in (BASELINE, BLIND):
        for group, rows in tables[name].groupby("group"):
            rates = {kind: f"{compute_error_rate(rows, kind):.1f}" for kind in ERRORS}
            yield {"system": name, "speech": str(group)} | rates


def _make_band_section(system: BandSettings, utterances: pd.DataFrame) -> Section:
    rows = []
    for group, members in utterances.groupby("group"):
        rates = members["true_rate"]
        counts = np.bincount(system.assign_bands(members), members["words"], len(BANDS))
        rows.append(
            {"speech": str(group), "true rate": f"{rates.min():.2f} to {rates.max():.2f}"}
            | {band: f"{count:.0f}" for band, count in zip(BANDS, counts, strict=True)}
        )
    edges = " and ".join(f"{edge:.2f}" for edge in system.edges)
    note = f"The bands meet at {edges} syllables a second."
    return Section("Test words in each band of blind rate", [note], rows)


def _format_setting(index: int) -> str:
    weight, penalty = SETTINGS[index]
    return f"{weight:g}, {penalty:+g}"
