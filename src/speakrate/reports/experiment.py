"""A recipe target's report: `results.md`, `results.tsv` and `results.html`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from speakrate.corpus.score_tables import read_scores
from speakrate.errors import SpeakrateError
from speakrate.formats.json_files import Counts
from speakrate.formats.table_writer import write_tsv
from speakrate.measures.scoring import compute_confidence_interval
from speakrate.reports import comparison, published
from speakrate.reports.comparison import Systems, compute_score_metrics, resample_scores
from speakrate.reports.document import Section, save_document
from speakrate.reports.runs import (
    Run,
    make_setting_rows,
    make_sweep_sections,
    make_token_sections,
    make_training_sections,
    read_counts,
)

_ACOUSTICS_ONLY = ", acoustics only"
_PAPER_UTTERANCE_COUNTS = {"timit": 1344, "switchboard": 5119}
_KEY_COLUMNS = ["corpus", "system", "utterances", "grammar_scale"]
_METHOD_NOTE = (
    "Rates are syllables a second; errors are detected minus reference. Brackets hold 95% "
    "bootstrap intervals by speaker (by utterance, where there is one speaker)."
)


@dataclass(frozen=True)
class Experiment:
    target: str
    """The recipe's target, which selects the sections."""
    runs: Sequence[Run]
    corpora: Sequence[str]
    by_phone: Sequence[str]
    """Corpora on which the first run's errors are listed by phone."""
    formats: Mapping[str, str]
    """By corpus."""
    notes: Sequence[str]


def write_experiment_report(experiment: Experiment, output_directory: Path) -> Counts:
    target = experiment.target
    runs = experiment.runs
    sections = [Section("", experiment.notes)]
    rows = []
    for corpus in experiment.corpora:
        systems = dict(system for run in runs for system in _read_systems(run, corpus))
        sections += _make_corpus_sections(experiment, corpus, systems)
        rows += [_make_result_row(corpus, system, scores) for system, scores in systems.items()]
    for corpus in experiment.by_phone:
        errors = read_scores(Path(runs[0].scores[corpus]), table="phones")
        title = f"{corpus}, {runs[0].name}"
        if runs[0].grammar_scale is not None:
            title += _ACOUSTICS_ONLY
        sections += comparison.make_phone_sections(title, errors[errors["scale"].fillna(0) == 0])
    sections += published.BY_TARGET.get(target, [])
    if target.startswith("train_"):
        sections += [section for run in runs for section in make_token_sections(run)]
    if target == "compare" or not experiment.corpora:
        sections += make_sweep_sections(runs, all_scales=target == "sweep")
        sections += make_training_sections(runs)
    if target == "compare" and len(runs) > 1:
        sections.append(Section("Settings that differ", rows=make_setting_rows(runs)))
    save_document(output_directory, target, sections)
    columns = list(rows[0]) if rows else _KEY_COLUMNS
    write_tsv(output_directory / "results.tsv", columns, rows, guard=True)
    return {"sections": len(sections), "rows": len(rows)}


def _read_systems(run: Run, corpus: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """The run's scores, and for a GMM-HMM also those without the bigram."""
    scores = read_scores(Path(run.scores[corpus])).sort_values("utt")
    if scores.empty:
        raise SpeakrateError(
            f"no utterance of '{corpus}' has a reference. Give it transcripts, and put the "
            "words that CMUdict lacks in a `lexicon`."
        )
    if run.grammar_scale is None:
        yield run.name, scores
    else:
        yield run.name, scores[scores["scale"] == run.grammar_scale]
        yield run.name + _ACOUSTICS_ONLY, scores[scores["scale"] == 0]


def _make_corpus_sections(
    experiment: Experiment, corpus: str, systems: Systems
) -> Iterator[Section]:
    first_run = experiment.runs[0]
    counts = read_counts(first_run.scores[corpus])
    notes = [_describe_corpus(systems[first_run.name], counts, experiment.formats.get(corpus, ""))]
    if corpus == experiment.corpora[0]:
        notes.append(_METHOD_NOTE)
    notes += _describe_bigram_effect(systems)
    yield Section(corpus, notes, comparison.make_summary_rows(systems))
    main_systems = {run.name: systems[run.name] for run in experiment.runs}
    for trait in counts["traits"]:
        rows = list(comparison.make_trait_rows(main_systems, trait))
        yield Section(f"{corpus}: by {trait.replace('_', ' ')}", rows=rows)
    if experiment.target == "compare":
        if len(main_systems) > 1:
            rows = comparison.make_difference_rows(main_systems)
            yield Section(f"{corpus}: each run minus {first_run.name}, paired", rows=rows)
        rows = comparison.make_rate_band_rows(main_systems)
        yield Section(f"{corpus}: mean error by reference rate", rows=rows)
    yield Section(f"{corpus}: rates", figure=comparison.plot_rates(main_systems))


def _describe_corpus(scores: pd.DataFrame, counts: Counts, corpus_format: str) -> str:
    note = (
        f"Utterances: {len(scores)}. Speakers: {scores['speaker'].nunique()}. "
        f"Reference: {counts['reference']}."
    )
    if counts["unscored"]:
        note += f" Left out for unknown words or failed alignment: {counts['unscored']}."
    if counts["skipped"]:
        note += f" Left out for unusable audio or labels: {counts['skipped']}."
    paper_count = _PAPER_UTTERANCE_COUNTS.get(corpus_format, len(scores))
    if paper_count != len(scores):
        note += f" This is not the paper's test set, which has {paper_count:,} utterances."
    return note


def _describe_bigram_effect(systems: Systems) -> list[str]:
    """Whether the total error rises less for broad classes than monophones without the bigram."""
    increases = []
    resampled_increases = []
    for name in ("broadclass", "monophone"):
        if name + _ACOUSTICS_ONLY not in systems:
            return []
        without_bigram = systems[name + _ACOUSTICS_ONLY]
        increases.append(
            compute_score_metrics(without_bigram)["total_error"]
            - compute_score_metrics(systems[name])["total_error"]
        )
        resampled_increases.append(
            resample_scores(without_bigram)["total_error"]
            - resample_scores(systems[name])["total_error"]
        )
    if np.isnan(increases[0]):
        return []
    resampled_gaps = resampled_increases[1] - resampled_increases[0]
    gap = comparison.format_with_interval(increases[1] - increases[0], resampled_gaps, ".1f")
    low, high = compute_confidence_interval(resampled_gaps)
    verdict = "holds" if low > 0 else "does not hold" if high < 0 else "is not shown"
    return [
        f"Without the bigram, total error changes by {increases[0]:+.1f} points for broad classes "
        f"and {increases[1]:+.1f} for monophones, a gap of {gap}. The paper's claim that broad "
        f"classes lose less {verdict} here."
    ]


def _make_result_row(corpus: str, system: str, scores: pd.DataFrame) -> dict[str, Any]:
    keys = [corpus, system, len(scores), float(scores["scale"].iloc[0])]
    row = dict(zip(_KEY_COLUMNS, keys, strict=True))
    resamples = resample_scores(scores)
    for name, value in compute_score_metrics(scores).items():
        low, high = compute_confidence_interval(resamples[name])
        row |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return row
