"""The tables and figures of Siegler's chapter 4."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from speakrate.measures.siegler import compute_scatter_ratio, fit_modified_exponential
from speakrate.measures.word_errors import ERRORS
from speakrate.reports.document import Section, plot_panels
from speakrate.segments import Segment

METRICS = {
    "word_rate": "word rate",
    "phone_rate": "phone rate",
    "percentile_3": "duration percentile",
}
WINDOWS = {"percentile_1": "1 phone", "percentile_3": "3 phones", "percentile_word": "word"}
_THESIS_SCATTER = ("0.016", "1.3", "1.7")
_THESIS_AGREEMENT = ("0.97", "0.93", "0.92")
_GROUP_COUNT = 6


def make_distribution_sections(table: pd.DataFrame) -> Iterator[Section]:
    """`table` has a row an utterance, with its `speaker` and each metric."""
    rows = []
    for (metric, name), published in zip(METRICS.items(), _THESIS_SCATTER, strict=True):
        subset = table.dropna(subset=metric)
        ratio = compute_scatter_ratio(
            subset[metric].to_numpy(float), subset["speaker"].to_numpy(str)
        )
        values = {
            "mean": subset[metric].mean(),
            "deviation": subset[metric].std(),
            "scatter ratio": ratio,
        }
        rows.append(
            {"metric": name} | _format_cells(values, ".3g") | {"thesis's ratio, on WSJ": published}
        )
    yield Section("The metrics, and their between-speaker over within-speaker scatter", rows=rows)
    rows = []
    for metric, name in WINDOWS.items():
        means, variances = (
            table.groupby("speaker")[metric].agg(statistic) for statistic in ("mean", "var")
        )
        values = {
            "mean": table[metric].mean(),
            "variance": table[metric].var(),
            "speakers' means: mean": means.mean(),
            "speakers' means: variance": means.var(),
            "speakers' variances: mean": variances.mean(),
            "speakers' variances: variance": variances.var(),
        }
        rows.append({"window": name} | _format_cells(values, ".2g"))
    yield Section("Sentence-average duration percentile (the thesis's Table 4-1)", rows=rows)


def make_exponential_sections(windows: Mapping[str, Sequence[float]]) -> Iterator[Section]:
    """From each speaker's three-phone percentiles: the slowest, the median and the fastest."""
    shapes = {
        speaker: fit_modified_exponential(values) for speaker, values in windows.items() if values
    }
    ranked = sorted(shapes, key=shapes.__getitem__)
    panels = {}
    for speaker in dict.fromkeys(ranked[i] for i in (0, len(ranked) // 2, -1)):
        heights, edges = np.histogram(windows[speaker], 10, (0, 1), density=True)
        x = (edges[1:] + edges[:-1]) / 2
        fitted = np.exp(shapes[speaker] * x)
        panels[f"{speaker}: L = {shapes[speaker]:.2f}"] = {
            "observed": (x, heights),
            "fit": (x, fitted / fitted.mean()),
        }
    note = f"L runs from {shapes[ranked[0]]:.2f} to {shapes[ranked[-1]]:.2f} over the speakers."
    yield Section("Modified exponential fit", [note])
    yield Section(
        "Fits for three speakers", figure=plot_panels(panels, "duration percentile", "density")
    )


def plot_words(utterance: str, words: Sequence[tuple[Segment, float]]) -> Section:
    points = ([word.end for word, _ in words], [percentile for _, percentile in words])
    names = [word.label for word, _ in words]
    figure = plot_panels(
        {utterance: {"word": points}}, "seconds", "duration percentile", names=names
    )
    return Section("Word by word (the thesis's Figure 4-8)", figure=figure)


def make_error_sections(recognizer: str, table: pd.DataFrame) -> Iterator[Section]:
    """Word errors in equal groups of utterances, ranked by each metric."""
    rows = []
    panels = {}
    for metric, name in METRICS.items():
        ranked = table.dropna(subset=metric).sort_values(metric)
        groups = ranked.groupby(np.arange(len(ranked)) * _GROUP_COUNT // max(len(ranked), 1))
        rates = 100 * groups[ERRORS].sum().div(groups["words"].sum(), axis=0)
        rates["all"] = rates.sum(axis=1)
        centres = groups[metric].mean()
        panels[name] = {kind: (centres, rates[kind]) for kind in rates}
        for group, centre in centres.items():
            rows.append(
                {"metric": name, "group's mean": f"{centre:.3g}"}
                | _format_cells(rates.loc[group], ".1f")
            )
    overall = 100 * table[ERRORS].sum().sum() / table["words"].sum()
    note = f"{overall:.1f}% over {len(table)} utterances and {table['words'].sum()} words."
    yield Section(
        f"{recognizer}: word error rate, %",
        [note],
        rows,
        plot_panels(panels, "metric", "errors, %"),
    )


def make_agreement_row(
    name: str, reference: pd.Series, estimate: pd.Series, speed: float
) -> dict[str, str]:
    published = dict(zip(METRICS.values(), _THESIS_AGREEMENT, strict=True)).get(name, "")
    correlation = reference.corr(estimate) if (reference + estimate).count() > 2 else np.nan
    cells = _format_cells({"r": correlation}, ".3f") | {"thesis's r, on WSJ": published}
    return {"rate": name} | cells | {"seconds of audio a CPU second": f"{speed:.0f}"}


def _format_cells(values: Mapping[str, float], format_spec: str) -> dict[str, str]:
    return {
        name: format(value, format_spec) if np.isfinite(value) else ""
        for name, value in values.items()
    }
