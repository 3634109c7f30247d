"""A score directory's tables: `utterances.tsv` and `phones.tsv`."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    import pandas as pd

_NUMERIC_COLUMNS = ["scale", "duration", "reference", "detected", "deletions", "insertions"]
UTTERANCE_COLUMNS = ["utt", "speaker", *_NUMERIC_COLUMNS]
PHONE_COUNT_COLUMNS = ["total", "deletions", "inside_insertions", "outside_insertions"]


def read_scores(directory: Path, table: str = "utterances") -> "pd.DataFrame":
    import pandas as pd

    frame = pd.read_csv(directory / f"{table}.tsv", sep="\t", dtype=str, keep_default_na=False)
    numeric = [column for column in frame if column in (*_NUMERIC_COLUMNS, *PHONE_COUNT_COLUMNS)]
    return frame.assign(**{column: pd.to_numeric(frame[column], "coerce") for column in numeric})


def select_grammar_scale(score_directories: Iterable[Path]) -> float:
    """The scale with the fewest deletions and insertions; of several, the smallest."""
    error_counts: Counter[str] = Counter()
    for directory in score_directories:
        with (directory / "utterances.tsv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                error_counts[row["scale"]] += int(row["deletions"]) + int(row["insertions"])
    if not error_counts:
        raise SpeakrateError(
            "no held-out speech to choose the grammar scale on. Raise a training corpus's "
            "`held_out`, or set `decode.grammar_scale` (the paper's is 2.5)."
        )
    return min((count, float(scale)) for scale, count in error_counts.items())[1]
