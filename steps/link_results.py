"""Point a target's links in `results/` at its artifacts and logs, and print its report."""

import argparse
import logging
from pathlib import Path

from speakrate.errors import SpeakrateError
from steps.job_log import open_log
from steps.links import get_link_text
from steps.versioning import RESULTS, get_log_path


def create_links(destinations: dict[Path, Path]) -> None:
    for link in destinations:
        if link.exists() and not link.is_symlink():
            raise SpeakrateError(f"{link} exists and is not a link. Move it elsewhere.")
    for link, destination in destinations.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(get_link_text(link, destination))
    logging.info("wrote %d links", len(destinations))


def replace_marker(target: str, marker: Path) -> None:
    for old_marker in marker.parent.glob(f"{target}.*.linked"):
        old_marker.unlink()
        get_log_path("targets", old_marker.stem).unlink(missing_ok=True)
    marker.touch()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m steps.link_results", description=__doc__)
    parser.add_argument("--target", required=True)
    parser.add_argument("--links", nargs="+", required=True, metavar="LINK=DESTINATION")
    parser.add_argument("--log", type=Path, metavar="FILE")
    parser.add_argument("--marker", type=Path, metavar="FILE", help="created after the links")
    arguments = parser.parse_args()
    with open_log(f"link_results {arguments.target}", arguments.log):
        pairs = (argument.split("=", 1) for argument in arguments.links)
        create_links({Path(link): Path(destination) for link, destination in pairs})
        if arguments.marker:
            replace_marker(arguments.target, arguments.marker)
        print((RESULTS / arguments.target / "results.md").read_text(encoding="utf-8"), flush=True)


if __name__ == "__main__":
    main()
