"""A run's directories, and the report sections about its training."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from speakrate.corpus.score_tables import read_scores, select_grammar_scale
from speakrate.formats.json_files import Counts, read_manifest
from speakrate.reports.comparison import compute_score_metrics, format_metrics
from speakrate.reports.document import Section, plot_panels

_MIN_TUNING_UTTERANCES = 30
"""With fewer, the report warns that the grammar scale is unreliable."""
_TRAINING_CURVES = (
    ("log_likelihood", "pass", "log likelihood a frame"),
    ("loss", "hundreds of steps", "loss"),
)


@dataclass(frozen=True)
class Run:
    """One system's settings and output directories."""

    name: str
    settings: dict[str, Any]
    scores: Mapping[str, str] = field(default_factory=dict)
    """By corpus."""
    model: str | None = None
    labels: Sequence[str] = ()
    training: Mapping[str, str] = field(default_factory=dict)
    """The directory of each acoustic model, by the name of its training curve."""
    tuning: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By training corpus, each band's scores on the held-out utterances."""

    @cached_property
    def grammar_scale(self) -> float | None:
        """That of the exported model, if it is a GMM-HMM."""
        return read_counts(self.model).get("grammar_scale") if self.model else None


def read_counts(directory: str) -> Counts:
    return read_manifest(Path(directory))["counts"]


def make_token_sections(run: Run) -> Iterator[Section]:
    """The paper's Table I."""
    corpus_counts = list(map(read_counts, run.labels))
    if not corpus_counts:
        return
    token_counts: Counter[str] = Counter()
    for counts in corpus_counts:
        token_counts.update(counts["tokens"])
    hours = sum(counts["train_hours"] for counts in corpus_counts)
    note = f"{hours:.2f} hours of {', '.join(run.settings['train'])}, less the held-out part."
    if unaligned_count := sum(counts["unaligned_utterances"] for counts in corpus_counts):
        note += f" Utterances left out for failed alignment: {unaligned_count}."
    rows = [{"class": name, "tokens": f"{count:,}"} for name, count in token_counts.items()]
    yield Section("Classes in the training data", [note], rows)
    yield Section("", [f"The model: speakrate estimate --model results/models/{run.name}"])


def make_sweep_sections(runs: Sequence[Run], *, all_scales: bool) -> Iterator[Section]:
    """Errors by grammar scale. Without `all_scales`, the table has only 0 and the model's."""
    curves = {}
    for run in runs:
        directories = [Path(directory) for bands in run.tuning.values() for directory in bands]
        tables = [table for table in map(read_scores, directories) if len(table)]
        if not tables:
            continue
        metrics_by_scale = {
            scale: compute_score_metrics(group)
            for scale, group in pd.concat(tables).groupby("scale")
        }
        total_errors = [metrics["total_error"] for metrics in metrics_by_scale.values()]
        curves[run.name] = (list(metrics_by_scale), total_errors)
        rows = [
            {"grammar scale": f"{scale:g}"} | format_metrics(metrics)
            for scale, metrics in metrics_by_scale.items()
            if all_scales or scale in (0, run.grammar_scale)
        ]
        notes = _describe_tuning(run, select_grammar_scale(directories))
        yield Section(f"{run.name}: grammar scale, on held-out training speech", notes, rows)
    if curves:
        panels = {"held-out training speech": curves}
        yield Section("Sweep", figure=plot_panels(panels, "grammar scale", "total error, %"))


def _describe_tuning(run: Run, best_scale: float) -> list[str]:
    corpus_counts = [read_counts(bands[0]) for bands in run.tuning.values()]
    scored_count = sum(counts["scored"] for counts in corpus_counts)
    unscored_count = sum(counts["unscored"] for counts in corpus_counts)
    note = (
        f"Held-out utterances: {scored_count} scored, and {unscored_count} left out for having no "
        "reference (an unknown word). All bands pooled, against forced alignments. "
        f"The fewest errors are at {best_scale:g}."
    )
    if run.grammar_scale is not None:
        note += f" The model uses {run.grammar_scale:g}."
    if scored_count >= _MIN_TUNING_UTTERANCES:
        return [note]
    return [
        note,
        f"A scale chosen on under {_MIN_TUNING_UTTERANCES} utterances is unreliable. Raise the "
        "corpus's `held_out`, add unknown words to a `lexicon`, or set `decode.grammar_scale`.",
    ]


def make_training_sections(runs: Sequence[Run]) -> Iterator[Section]:
    for count_name, x_label, y_label in _TRAINING_CURVES:
        series = {
            f"{run.name} {curve_name}": (range(1, len(values) + 1), values)
            for run in runs
            for curve_name, directory in run.training.items()
            if (values := read_counts(directory).get(count_name))
        }
        if series:
            figure = plot_panels({"": series}, x_label, y_label)
            yield Section(f"Training: {y_label}", figure=figure)


def make_setting_rows(runs: Sequence[Run]) -> list[dict[str, str]]:
    """A row for each setting that differs between the runs."""
    flat_settings = {run.name: pd.json_normalize(run.settings).iloc[0].to_dict() for run in runs}
    rows = []
    for key in dict.fromkeys(key for settings in flat_settings.values() for key in settings):
        values = {name: str(flat[key]) for name, flat in flat_settings.items() if key in flat}
        is_missing_from_a_run = "." not in key and len(values) < len(runs)
        if len(set(values.values())) > 1 or is_missing_from_a_run:
            rows.append({"setting": key} | values)
    return rows
