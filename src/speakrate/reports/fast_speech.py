"""Siegler's chapter 5: each technique's word error rate on fast and on normal speech."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from speakrate.compensation import dictionaries
from speakrate.compensation.techniques import (
    BASELINE,
    COMBINED,
    COMBINED_SYSTEMS,
    CONTROL,
    TECHNIQUES,
    WEIGHT_TECHNIQUES,
)
from speakrate.compensation.trials import (
    Trial,
    find_rate_threshold,
    select_by_percentile_band,
    select_for_fast_speech,
)
from speakrate.formats.table_writer import write_tsv
from speakrate.reports.document import Section, save_document
from speakrate.reports.error_rates import (
    BOOTSTRAP_METHOD,
    compute_error_rate,
    describe_groups,
    format_change,
)

_TUNED_WEIGHT = "language weight, tuned"
_BANDED_WEIGHT = "language weight by true rate band"
_THESIS_ERROR_RATES = {name: TECHNIQUES[name].thesis_error_rate for name in TECHNIQUES}
_THESIS_ERROR_RATES |= {_TUNED_WEIGHT: 10.9, _BANDED_WEIGHT: 10.5}
_THESIS_CONFUSABILITY = {
    BASELINE: "10.6, 23.1",
    "schwa rule 2": "18.5, 35.1",
    "schwa rule 2, united": "14.1, 23.3",
}
_METHOD = (
    f"Word error rates, in per cent, and their changes from the baseline. {BOOTSTRAP_METHOD} The "
    "thesis's figures are published ones, for SPHINX-II on WSJ."
)


def write_fast_speech_report(
    directory: Path,
    *,
    corpus: str,
    note: str,
    test: Mapping[str, Trial],
    tune: Mapping[str, Trial],
    test_rates: pd.Series,
    tune_rates: pd.Series,
) -> int:
    """Write `results.md`, `results.html` and `results.tsv`; return the number of systems.

    `test` has every technique and combined system, and `tune` the baseline and the language
    weights. The rates are blind articulation rates, by utterance.
    """
    tables = {name: trial.table for name, trial in test.items()}
    weights = [[trials[name] for name in (BASELINE, *WEIGHT_TECHNIQUES)] for trials in (tune, test)]
    tables[_TUNED_WEIGHT] = select_for_fast_speech(*weights)
    tables[_BANDED_WEIGHT] = select_by_percentile_band(*weights)
    is_fast = test_rates >= find_rate_threshold(tune_rates, tune[BASELINE].table["group"] == "fast")
    tables["either, by the blind rate"] = pd.concat(
        [tables[COMBINED].loc[is_fast], tables[CONTROL].loc[~is_fast]]
    )
    baseline = tables[BASELINE]
    rows = [_make_row(name, table, baseline) for name, table in tables.items()]
    rows.append(_make_row(f"{COMBINED}, against the control", tables[COMBINED], tables[CONTROL]))
    threshold = baseline["threshold"].iloc[0]
    sample = f"{corpus}, divided at percentile {threshold:.2f}. {describe_groups(baseline)}."
    tokens = [word for reference, _ in test[BASELINE].get_word_pairs("fast") for word in reference]
    sections = [
        Section("", [note] if note else []),
        Section("Compensation", [sample, _METHOD], rows),
        Section("What was applied", list(_describe_variants(test))),
        Section("Words that sound like another, %", rows=list(_make_confusability_rows(tokens))),
    ]
    save_document(directory, "fast_speech", sections)
    write_tsv(directory / "results.tsv", list(rows[0]), rows, guard=True)
    return len(rows)


def _make_row(name: str, table: pd.DataFrame, baseline: pd.DataFrame) -> dict[str, str]:
    row = {"technique": name}
    for group in ("fast", "normal"):
        after, before = (system[system["group"] == group] for system in (table, baseline))
        row[group] = f"{compute_error_rate(after):.1f}"
        row[f"change, {group}"] = "" if name == BASELINE else format_change(after, before)
    return row | {"thesis, fast": str(_THESIS_ERROR_RATES.get(name) or "")}


def _describe_variants(trials: Mapping[str, Trial]) -> Iterator[str]:
    for name in COMBINED_SYSTEMS:
        settings = [f"{key} = {value}" for key, value in trials[name].variant.settings.items()]
        yield f"{name} uses: {', '.join(settings) or 'nothing'}."
    for name in TECHNIQUES:
        if (displacement := trials[name].variant.displacement) is not None:
            yield f"{name}: the means moved {displacement:.3f} standard deviations."


def _make_confusability_rows(tokens: list[str]) -> Iterator[dict[str, str]]:
    original = dictionaries.load_packaged_dictionary()
    lexicons = {BASELINE: original}
    for rule in (1, 2):
        reduced = dictionaries.drop_schwas(original, rule)
        lexicons[f"schwa rule {rule}"] = reduced
        lexicons[f"schwa rule {rule}, united"] = dictionaries.merge_dictionaries(original, reduced)
    for name, lexicon in lexicons.items():
        type_fraction, token_fraction = dictionaries.compute_confusability(lexicon, tokens)
        yield {
            "dictionary": name,
            "of the dictionary": f"{100 * type_fraction:.1f}",
            "of the fast speech": f"{100 * token_fraction:.1f}",
            "thesis": _THESIS_CONFUSABILITY.get(name, ""),
        }
