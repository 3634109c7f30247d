"""The artifacts in `exp/`, and which of them are in use."""

import shutil
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from speakrate.filesystem import find_files
from speakrate.formats.json_files import MANIFEST, read_json, write_json
from speakrate.reports.document import Section, render_markdown
from steps.links import LOG_LINKS, TARGET_RECORDS
from steps.versioning import (
    EXP,
    RESULTS,
    RULES,
    get_lock_path,
    get_log_path,
    get_work_directory,
    iterate_stored_keys,
)

LISTING = EXP / "unused.json"
_STAGES = list(dict.fromkeys(rule.stage for rule in RULES.values()))
_OBSOLETE_DIRECTORIES = (EXP / "plans", EXP / "digests")  # Written by speakrate 0.5.


class StoredArtifact(NamedTuple):
    stage: str
    key: str

    @property
    def manifest(self) -> Path:
        return EXP / self.stage / self.key / MANIFEST

    def list_directories(self) -> list[Path]:
        directories = (self.manifest.parent, get_work_directory(self.stage, self.key))
        return [directory for directory in directories if directory.is_dir()]

    def measure_megabytes(self) -> float:
        files = (file for directory in self.list_directories() for file in find_files(directory))
        return sum(file.lstat().st_size for file in files) / 1e6

    def get_finish_time(self) -> float:
        """0 if it is unfinished."""
        return self.manifest.stat().st_mtime if self.manifest.exists() else 0.0


def write_listing() -> str:
    """Record the unused artifacts in `LISTING`, and return a table of all of them."""
    stored = _find_stored_artifacts()
    unused = stored - _add_inputs(_find_requested_artifacts())
    megabytes = {artifact: artifact.measure_megabytes() for artifact in stored}
    rows = [
        {
            "artifact": "/".join(artifact),
            "made": _format_finish_time(artifact.get_finish_time()),
            "MB": f"{megabytes[artifact]:.1f}",
            "state": "unused" if artifact in unused else "in use",
        }
        for artifact in sorted(stored, key=lambda item: (_STAGES.index(item.stage), item.key))
    ]
    write_json(LISTING, sorted(unused))
    summary = (
        f"{len(unused)} of {len(stored)} artifacts are unused, with "
        f"{sum(megabytes[artifact] for artifact in unused):.1f} of {sum(megabytes.values()):.1f} "
        "MB. Nothing was removed; the target `remove_unused` does that."
    )
    return render_markdown("artifacts", [Section("", rows=rows), Section("", [summary])])


def remove_listed_artifacts() -> str:
    """Remove the artifacts in `LISTING` that are still unused, and return a summary."""
    stored = _find_stored_artifacts()
    listed = {StoredArtifact(*item) for item in read_json(LISTING)}
    unused = stored - _add_inputs(_find_requested_artifacts() | (stored - listed))
    megabytes = sum(artifact.measure_megabytes() for artifact in unused)
    # A directory without a manifest counts as unfinished, so an interruption here is harmless.
    for artifact in sorted(unused, key=StoredArtifact.get_finish_time, reverse=True):
        artifact.manifest.unlink(missing_ok=True)
    for artifact in unused:
        for directory in artifact.list_directories():
            shutil.rmtree(directory)
        get_lock_path(*artifact).unlink(missing_ok=True)
        get_log_path(*artifact).unlink(missing_ok=True)
    for directory in _OBSOLETE_DIRECTORIES:
        shutil.rmtree(directory, ignore_errors=True)
    for link in LOG_LINKS.rglob("*.log"):
        if link.is_symlink() and not link.exists():
            link.unlink()
    LISTING.unlink()
    return f"Removed {len(unused)} artifacts, {megabytes:.1f} MB."


def _find_stored_artifacts() -> set[StoredArtifact]:
    return {StoredArtifact(stage, key) for stage in _STAGES for key in iterate_stored_keys(stage)}


def _find_requested_artifacts() -> set[StoredArtifact]:
    """What `results/` links to, and what each target's latest run needs."""
    paths = [path for path in RESULTS.rglob("*") if path.is_symlink()]
    for record in TARGET_RECORDS.glob("*.artifacts"):
        paths += map(Path, record.read_text(encoding="utf-8").splitlines())
    return set(_find_containing_artifacts(paths))


def _add_inputs(artifacts: set[StoredArtifact]) -> set[StoredArtifact]:
    visited = set()
    pending = list(artifacts)
    while pending:
        artifact = pending.pop()
        if artifact in visited:
            continue
        visited.add(artifact)
        if artifact.manifest.is_file():
            manifest = read_json(artifact.manifest)
            paths = [directory for role in manifest["inputs"].values() for directory in role]
            pending += _find_containing_artifacts(map(Path, paths + manifest.get("sources", [])))
    return visited


def _find_containing_artifacts(paths: Iterable[Path]) -> list[StoredArtifact]:
    """`exp/` or a stage's directory may itself be a link."""
    stages_by_directory = {(EXP / stage).resolve(): stage for stage in _STAGES}
    return [
        StoredArtifact(stages_by_directory[directory.parent], directory.name)
        for path in map(Path.resolve, paths)
        for directory in (path, *path.parents)
        if directory.parent in stages_by_directory
    ]


def _format_finish_time(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}" if timestamp else "unfinished"
