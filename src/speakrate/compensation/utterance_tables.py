"""Tables with one row an utterance, indexed by its id, as the experiments' stages exchange them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from speakrate.errors import SpeakrateError
from speakrate.formats.datadir import Utterance, read_datadir

GROUPS_FILE = "groups.json"
RATES_FILE = "rates.json"


def make_table(rows: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(dict(rows), orient="index").rename_axis("utt")


def save_table(path: Path, table: pd.DataFrame) -> None:
    """Write JSON with a schema, so that ids such as `001` load as text."""
    table.to_json(path, orient="table", double_precision=15)


def load_table(path: Path) -> pd.DataFrame:
    return pd.read_json(path, orient="table")


def read_grouped_utterances(groups: Path, data: Path) -> tuple[pd.DataFrame, list[Utterance]]:
    """The table in the directory `groups`, and its utterances in the data directory `data`."""
    table = load_table(groups / GROUPS_FILE)
    utterances = {utterance.id: utterance for utterance in read_datadir(data)}
    if missing := sorted(set(table.index) - utterances.keys()):
        raise SpeakrateError(
            f"{data} lacks {len(missing)} of the utterances in {groups}, such as '{missing[0]}'. "
            "Give the data directory that they were sampled from."
        )
    return table, [utterances[key] for key in table.index]
