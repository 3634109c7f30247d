"""Artifact hashes and paths. An artifact is reused exactly when its hash is the same."""

import ast
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from speakrate.filesystem import find_files
from speakrate.fingerprints import FileVersions, compute_digest, hash_files
from speakrate.formats.json_files import MANIFEST, read_json, write_json

ROOT = Path(__file__).parents[1]
EXP = Path("exp")
RESULTS = Path("results")
HASH_PATTERN = "[0-9a-f]{12}"
_CACHE_DIRECTORY = Path(".snakemake/digests")


class Rule(NamedTuple):
    stage: str
    """Its artifacts are in `exp/<stage>/`."""
    version: int
    """Raise it when a change to the step, or to the library under it, changes its results."""


RULES = {
    "download_corpus": Rule("download", 1),
    "prepare_data": Rule("prepare", 2),
    "import_alignments": Rule("align", 2),
    "align_transcripts": Rule("align", 2),
    "map_labels": Rule("labels", 2),
    "compute_features": Rule("features", 1),
    "train_bigram": Rule("bigram", 1),
    "train_gmm": Rule("gmm", 1),
    "train_network": Rule("network", 8),
    "decode_lattices": Rule("lattices", 1),
    "rescore_lattices": Rule("rescore", 1),
    "detect_nuclei": Rule("detect", 6),
    "score_nuclei": Rule("score", 2),
    "export_model": Rule("model", 1),
    "write_report": Rule("report", 2),
    "estimate_shard": Rule("estimate", 4),
    "merge_shards": Rule("merge", 1),
    "fit_durations": Rule("durations", 1),
    "recognize_words": Rule("recognize", 1),
    "write_rate_report": Rule("rate_report", 1),
    "select_rate_groups": Rule("rate_groups", 2),
    "estimate_blind_rates": Rule("blind_rates", 3),
    "accumulate_statistics": Rule("evidence", 3),
    "build_variant": Rule("variant", 2),
    "combine_variants": Rule("combined_variant", 1),
    "run_trial": Rule("trial", 1),
    "write_fast_report": Rule("fast_report", 3),
    "sample_by_rate": Rule("rate_sample", 1),
    "decode_word_lattices": Rule("word_lattices", 1),
    "count_word_errors": Rule("word_errors", 1),
    "write_band_report": Rule("band_report", 1),
}

ARTIFACTS: dict[str, "Artifact"] = {}
"""By hash, every artifact defined so far. The rules look up their `{key}` here."""


@dataclass(frozen=True)
class HashedSource:
    """A file, directory or model from outside the workflow. Only its digest enters a hash."""

    location: str
    digest: str

    def __str__(self) -> str:
        return f"{self.location}@{self.digest}"


@dataclass(frozen=True, eq=False)
class Artifact:
    """The output directory of one job. Constructing it adds it to `ARTIFACTS`."""

    rule: str
    name: str
    """For people; it is not hashed."""
    settings: Mapping[str, Any]
    """JSON values, `HashedSource`s, and references to artifacts that are also in `inputs`."""
    inputs: Mapping[str, Sequence["Artifact"]] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)
    """Options that do not affect the result, such as a corpus's path. They are not hashed."""

    def __post_init__(self) -> None:
        ARTIFACTS.setdefault(self.hash, self)

    @cached_property
    def hash(self) -> str:
        identity = [self.rule, RULES[self.rule].version, self.settings, self.inputs]
        return compute_digest(json.dumps(identity, sort_keys=True, default=_get_identity))

    @property
    def stage(self) -> str:
        return RULES[self.rule].stage

    @property
    def key(self) -> str:
        """`NAME-HASH`. An artifact that two runs share keeps the name it was first given."""
        stored_key = _list_stored_keys(self.stage).get(self.hash)
        return stored_key or f"{ARTIFACTS[self.hash].name}-{self.hash}"

    @property
    def directory(self) -> Path:
        return EXP / self.stage / self.key

    @property
    def manifest(self) -> Path:
        return self.directory / MANIFEST

    @property
    def log(self) -> Path:
        return get_log_path(self.stage, self.key)


def _get_identity(value: Artifact | HashedSource) -> str:
    return value.hash if isinstance(value, Artifact) else value.digest


def list_dependencies(artifacts: Sequence[Artifact]) -> list[Artifact]:
    """`artifacts` and everything that they are made from, each once."""
    visited: dict[str, Artifact] = {}
    pending = list(artifacts)
    while pending:
        artifact = pending.pop()
        if artifact.hash not in visited:
            visited[artifact.hash] = artifact
            pending += (dependency for role in artifact.inputs.values() for dependency in role)
    return list(visited.values())


def get_log_path(stage: str, key: str) -> Path:
    return EXP / "log" / stage / f"{key}.log"


def get_work_directory(stage: str, key: str) -> Path:
    """For checkpoints, which outlive a failed job."""
    return EXP / "work" / stage / key


def get_lock_path(stage: str, key: str) -> Path:
    return EXP / "locks" / stage / f"{key}.lock"


def parse_hash(key: str) -> str | None:
    match = re.fullmatch(f".+-({HASH_PATTERN})", key)
    return match[1] if match else None


def iterate_stored_keys(stage: str) -> Iterator[str]:
    """The keys of a stage's artifacts on disk, finished or not."""
    for parent in (get_work_directory(stage, ""), EXP / stage):
        if parent.is_dir():
            for entry in os.scandir(parent):
                if parse_hash(entry.name) and entry.is_dir():
                    yield entry.name


@cache
def _list_stored_keys(stage: str) -> dict[str | None, str]:
    return {parse_hash(key): key for key in iterate_stored_keys(stage)}


def list_files(path: Path) -> list[str]:
    """`path` itself, or the files below it other than the recipe's own outputs."""
    if not path.is_dir():
        return [str(path)]
    output_directories = [directory.absolute() for directory in (EXP, RESULTS)]
    excluded = tuple(f"{d}{os.sep}" for d in output_directories if path.absolute() in d.parents)
    return [file for file in map(str, find_files(path.absolute())) if not file.startswith(excluded)]


def get_cache_path(key: Any) -> Path:
    """A file that saves reading unchanged inputs again. Deleting it changes no hash."""
    return _CACHE_DIRECTORY / f"{compute_digest(key)}.json"


def hash_contents(path: Path) -> tuple[str, FileVersions]:
    """A digest of a file or directory that does not depend on its location, and of its files."""
    path = path.absolute()
    cache_path = get_cache_path(str(path))
    cached = read_json(cache_path) if cache_path.exists() else {}
    versions = hash_files(list_files(path), cached)
    if cached != {file: list(version) for file, version in versions.items()}:
        write_json(cache_path, versions)
    prefix_length = len(str(path))
    digests = sorted((file[prefix_length:], version.digest) for file, version in versions.items())
    return compute_digest(digests), versions


@cache
def hash_source(path: Path) -> HashedSource:
    """A setting for a step's `Source` parameter."""
    return HashedSource(str(path), hash_contents(path)[0])


def hash_python_files(paths: Sequence[Path]) -> str:
    """A digest of source code that ignores formatting and comments."""
    return compute_digest([ast.unparse(ast.parse(path.read_bytes())) for path in paths])


def hash_model_contents(model: str) -> tuple[str, FileVersions]:
    """Like `hash_contents`, for a model's name or directory."""
    from speakrate.detectors.registry import BASELINES, locate_model

    location = locate_model(model)
    if model in BASELINES:
        return compute_digest([model, hash_python_files(sorted(location.parent.glob("*.py")))]), {}
    return hash_contents(location)


@cache
def hash_model(model: str) -> HashedSource:
    """A setting for a step's `Model` parameter."""
    return HashedSource(model, hash_model_contents(model)[0])
