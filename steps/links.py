"""The symbolic links in `results/`, and the records in `exp/targets/` that go with them."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from steps.versioning import EXP, RESULTS, Artifact, list_dependencies

TARGET_RECORDS = EXP / "targets"
LOG_LINKS = RESULTS / "logs"


def list_links(target: str, results: Mapping[Path, Artifact]) -> dict[Path, Path]:
    """Each link's destination: the results, and in `logs/` the logs of the jobs behind them.

    Logs are grouped by run where a link names one, and otherwise by target.
    """
    artifacts_by_owner = defaultdict(list)
    for link, artifact in results.items():
        if link != RESULTS / target:
            artifacts_by_owner[link.relative_to(RESULTS).parts[1]].append(artifact)
    jobs_by_owner = {name: list_dependencies(own) for name, own in artifacts_by_owner.items()}
    listed_hashes = {job.hash for jobs in jobs_by_owner.values() for job in jobs}
    jobs_by_owner.setdefault(target, []).extend(
        job
        for job in list_dependencies([results[RESULTS / target]])
        if job.hash not in listed_hashes
    )
    links = {link: artifact.directory for link, artifact in results.items()}
    for owner, jobs in jobs_by_owner.items():
        name_counts: Counter[str] = Counter()
        for job in reversed(jobs):
            name = f"{job.rule}.{job.name}"
            name_counts[name] += 1
            suffix = f".{name_counts[name]}" if name_counts[name] > 1 else ""
            links[LOG_LINKS / owner / f"{name}{suffix}.log"] = job.log
    return links


def get_link_text(link: Path, destination: Path) -> str:
    """Relative, so that the working directory can be moved."""
    return os.path.relpath(destination.resolve(), link.parent.resolve())


def is_linked(link: Path, destination: Path) -> bool:
    return link.is_symlink() and str(link.readlink()) == get_link_text(link, destination)


def get_marker_path(target: str, *, is_current: bool) -> Path:
    """The output of `link_results`: the existing marker if the links are current, else the next.

    Going back to an earlier setting makes no new artifact, but must still move the links.
    """
    markers = TARGET_RECORDS.glob(f"{target}.*.linked")
    serial = max((int(marker.name.split(".")[1]) for marker in markers), default=0)
    return TARGET_RECORDS / f"{target}.{serial if serial and is_current else serial + 1}.linked"
