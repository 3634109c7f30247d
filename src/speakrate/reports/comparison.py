"""Sections that compare systems on one corpus."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from speakrate.measures.scoring import (
    bootstrap_metrics,
    compute_confidence_interval,
    compute_metrics,
    compute_sufficient_statistics,
)
from speakrate.reports.document import Section, plot_panels

Systems = Mapping[str, pd.DataFrame]
"""Each system's scores, one row an utterance, for the same utterances in the same order."""

_COLUMNS = {
    "deletions": ("del. %", ".1f"),
    "insertions": ("ins. %", ".1f"),
    "total_error": ("total %", ".1f"),
    "correlation": ("rate r", ".3f"),
    "mean_error": ("mean error", "+.3f"),
    "deviation": ("deviation", ".3f"),
    "rmse": ("RMSE", ".3f"),
}
_HEADLINE_METRICS = ("total_error", "rmse")
_RATE_BANDS = (0, 2, 3, 4, 5, np.inf)


def sum_scores(scores: pd.DataFrame) -> np.ndarray:
    names = ("duration", "reference", "detected", "deletions", "insertions")
    return compute_sufficient_statistics(*(scores[name].to_numpy(float) for name in names))


def compute_score_metrics(scores: pd.DataFrame) -> dict[str, float]:
    return {
        name: float(value)
        for name, value in compute_metrics(sum_scores(scores).sum(axis=0)).items()
    }


def resample_scores(scores: pd.DataFrame) -> dict[str, np.ndarray]:
    return bootstrap_metrics(sum_scores(scores), scores["speaker"].to_numpy(str))


def format_metrics(values: Mapping[str, float]) -> dict[str, str]:
    return {
        title: _format_number(values.get(name, np.nan), format_spec)
        for name, (title, format_spec) in _COLUMNS.items()
    }


def make_summary_rows(systems: Systems) -> list[dict[str, str]]:
    """Each system's metrics, with 95% intervals for the total error and the RMSE."""
    rows = []
    for system, scores in systems.items():
        values = compute_score_metrics(scores)
        resamples = resample_scores(scores)
        row = {"system": system} | format_metrics(values)
        for name in _HEADLINE_METRICS:
            title, format_spec = _COLUMNS[name]
            row[title] = format_with_interval(values[name], resamples[name], format_spec)
        rows.append(row)
    return rows


def make_difference_rows(systems: Systems) -> list[dict[str, str]]:
    """Each system minus the first, on the same resamples."""
    (_, base), *others = systems.items()
    base_resamples = resample_scores(base)
    rows = []
    for system, scores in others:
        row = {"system": system}
        resamples = resample_scores(scores)
        for name in _HEADLINE_METRICS:
            title, format_spec = _COLUMNS[name]
            change = compute_score_metrics(scores)[name] - compute_score_metrics(base)[name]
            changes = resamples[name] - base_resamples[name]
            if cell := format_with_interval(change, changes, f"+{format_spec}"):
                low, high = compute_confidence_interval(changes)
                row[title] = f"{cell} {'better' if high < 0 else 'worse' if low > 0 else 'unclear'}"
        rows.append(row)
    return rows


def make_rate_band_rows(systems: Systems) -> list[dict[str, str]]:
    """The mean error by the reference rate."""
    rows = []
    for system, scores in systems.items():
        rate = scores["reference"] / scores["duration"]
        row = {"system": system}
        for low, high in pairwise(_RATE_BANDS):
            if len(band := scores[(rate >= low) & (rate < high)]):
                name = f"{low} to {high}" if high < np.inf else f"{low} and over"
                row[f"{name} (n={len(band)})"] = _format_number(
                    compute_score_metrics(band)["mean_error"], "+.2f"
                )
        rows.append(row)
    return rows


def make_trait_rows(systems: Systems, trait: str) -> Iterator[dict[str, str]]:
    for system, scores in systems.items():
        for value, group in scores.groupby(trait):
            keys = {trait.replace("_", " "): str(value) or "unknown", "system": system}
            yield (
                keys
                | {"utterances": str(len(group))}
                | format_metrics(compute_score_metrics(group))
            )


def plot_rates(systems: Systems) -> str:
    panels = {
        system: {system: (s["reference"] / s["duration"], s["detected"] / s["duration"])}
        for system, s in systems.items()
    }
    return plot_panels(panels, "reference rate", "detected rate", scatter=True)


def make_phone_sections(title: str, errors: pd.DataFrame) -> Iterator[Section]:
    """The paper's Table III, from counts by phone."""

    def format_share(count: int, total: int) -> str:
        return f"{count} ({count / total:.2f})"

    vowels = errors[errors["total"] > 0].sort_values("phone").itertuples()
    rows = [
        {
            "vowel": v.phone,
            "total": str(v.total),
            "deletions": format_share(v.deletions, v.total),
            "inside insertions": format_share(v.inside_insertions, v.total),
        }
        for v in vowels
    ]
    yield Section(f"{title}: deletions and inside insertions", rows=rows)
    outside = errors[errors["outside_insertions"] > 0]
    outside = outside.sort_values(["outside_insertions", "phone"], ascending=[False, True])
    total = outside["outside_insertions"].sum()
    rows = [
        {"phone": o.phone, "outside insertions": format_share(o.outside_insertions, total)}
        for o in outside.itertuples()
    ]
    yield Section(f"{title}: outside insertions", [f"{total} in all."], rows)


def format_with_interval(value: float, resamples: np.ndarray, format_spec: str) -> str:
    low, high = compute_confidence_interval(resamples)
    if np.isnan(low):
        return _format_number(value, format_spec)
    return f"{value:{format_spec}} [{low:{format_spec}}, {high:{format_spec}}]"


def _format_number(value: float, format_spec: str) -> str:
    return format(value, format_spec) if np.isfinite(value) else ""
