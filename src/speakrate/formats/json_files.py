"""JSON files that one stage writes and another reads."""

import json
from pathlib import Path
from typing import Any

from speakrate.formats.text import write_atomically

MANIFEST = "manifest.json"

Counts = dict[str, Any]
"""A stage's summary of its output, which its manifest records."""


def write_json(path: Path, value: Any) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_manifest(directory: Path) -> dict[str, Any]:
    """The `settings`, `inputs` and `counts` of the stage that wrote `directory`."""
    return read_json(directory / MANIFEST)
