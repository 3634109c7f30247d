"""Word error rates and their paired bootstrap intervals, from tables of utterances."""

import numpy as np
import pandas as pd

from speakrate.reports.comparison import format_with_interval, resample_scores

BOOTSTRAP_METHOD = (
    "Brackets hold 95% intervals, by paired bootstrap over speakers (over utterances, where there "
    "is one speaker)."
)


def compute_error_rate(table: pd.DataFrame, column: str = "errors") -> float:
    return 100 * table[column].sum() / table["words"].sum()


def format_change(table: pd.DataFrame, baseline: pd.DataFrame, *, relative: bool = False) -> str:
    """The change of word error rate from `baseline`: in points, or in per cent of its rate."""
    before, after = (
        np.append(compute_error_rate(system), _resample_error_rates(system))
        for system in (baseline, table)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        changes = 100 * (after / before - 1) if relative else after - before
    return format_with_interval(changes[0], changes[1:], "+.1f")


def describe_groups(table: pd.DataFrame) -> str:
    return "; ".join(
        f"{group}: {len(rows)} utterances, {rows['words'].sum()} words, "
        f"{rows['speaker'].nunique()} speakers"
        for group, rows in table.groupby("group")
    )


def _resample_error_rates(table: pd.DataFrame) -> np.ndarray:
    """Word errors take the place of nucleus deletions in the scorer's bootstrap."""
    words = table["words"]
    scores = table.assign(
        duration=1, reference=words, detected=words, deletions=table["errors"], insertions=0
    )
    return resample_scores(scores.sort_index())["total_error"]
