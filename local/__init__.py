"""One module for each corpus layout. Each has `SOURCE`, which says where to get the corpus, and

    read(root: Path, options: Options) -> Iterator[Utterance | SkippedUtterance]

where `options` is the corpus's `options` in the config, plus `output`, a directory for audio that
the reader generates or unpacks.
"""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from speakrate.errors import SpeakrateError, suggest_name
from speakrate.formats.datadir import Utterance

Options = Mapping[str, Any]


class SkippedUtterance(NamedTuple):
    """An item that the corpus lists but that cannot be used."""

    id: str
    reason: str


def get_reader(name: str) -> ModuleType:
    known_names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known_names:
        raise SpeakrateError(f"'{name}' is not a corpus format. {suggest_name(name, known_names)}")
    return import_module(f"local.{name}")


def read_corpus(
    name: str, root: Path, options: Options
) -> tuple[list[Utterance], list[SkippedUtterance]]:
    """The usable and the skipped items of a corpus in the format `name`."""
    items = list(get_reader(name).read(root, options))
    utterances = [item for item in items if isinstance(item, Utterance)]
    return utterances, [item for item in items if isinstance(item, SkippedUtterance)]
