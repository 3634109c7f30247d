"""The artifacts of the `estimate_corpus` target."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from steps.config import Config, locate_path
from steps.corpora import Corpora
from steps.targets import Results
from steps.versioning import RESULTS, Artifact, hash_model

_ESTIMATION_OPTIONS = ("min_pause", "window", "step", "allow_commands")


def define_corpus_rates(target: str, config: Config, _corpora: Corpora) -> Results:
    """A table of rates for each shard of the recordings, and their concatenation."""
    from speakrate.estimation.manifests import is_dataset

    section = config["estimate_corpus"]
    absolute_path = locate_path(section["path"], "estimate_corpus.path")
    # The `file` column has the path as it was given.
    path = Path(section["path"]) if Path(section["path"]).exists() else absolute_path
    settings = {
        "options": {key: section[key] for key in _ESTIMATION_OPTIONS},
        "model": hash_model(section["model"]),
        "nuclei": section["nuclei"],
    }
    define_shards = _define_manifest_shards if is_dataset(path) else _define_recording_shards
    shards = list(define_shards(path, settings, section["shard_megabytes"] * 1e6))
    merged = Artifact("merge_shards", "rates", {"nuclei": section["nuclei"]}, {"shards": shards})
    return {RESULTS / target: merged}


def _define_recording_shards(
    path: Path, settings: dict[str, Any], mean_bytes: float
) -> Iterator[Artifact]:
    from speakrate.estimation.inputs import find_sources
    from speakrate.estimation.shards import compute_shard_digest, split_sources

    sources = find_sources([path])
    has_intervals = any(source.intervals for source in sources)
    for shard in split_sources(sources, mean_bytes):
        yield Artifact(
            "estimate_shard",
            "shard",
            settings | {"intervals": has_intervals, "digest": compute_shard_digest(shard)},
            context={"corpus": path, "first": shard[0].name, "count": len(shard)},
        )


def _define_manifest_shards(
    path: Path, settings: dict[str, Any], mean_bytes: float
) -> Iterator[Artifact]:
    from speakrate.estimation.manifests import scan_dataset
    from speakrate.estimation.shards import split_manifest

    dataset = scan_dataset([path])
    item_number = 1
    for manifest in dataset.paths:
        for shard, digest in split_manifest(manifest, mean_bytes):
            items: dict[str, Any] = {"field_names": dataset.field_names}
            if settings["nuclei"]:  # Only then does an inserted item change the later shards.
                items["first_item_number"] = item_number
            yield Artifact(
                "estimate_shard",
                "shard",
                settings | {"items": items, "digest": digest},
                context={"corpus": manifest, "start": shard.start, "count": shard.item_count},
            )
            item_number += shard.item_count
