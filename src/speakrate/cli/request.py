"""The arguments of `speakrate estimate`, and the sources that they name."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source, attach_intervals, find_sources
from speakrate.estimation.items import make_memory_item
from speakrate.formats.manifests import get_manifest_format
from speakrate.formats.table_writer import get_table_style

if TYPE_CHECKING:
    from speakrate.estimation.manifests import Dataset

_STDIN_PATH = "-"


@dataclass(frozen=True)
class Request:
    paths: tuple[str, ...]
    manifests: tuple[Path, ...]
    output: Path | None
    model: str
    nuclei: Path | None
    pauses: Path | None
    textgrid: Path | None
    corrections: Path | None
    overwrite: bool
    report: Path | None
    min_pause: float
    keep_background: bool
    window: float | None
    step: float | None
    intervals: Path | None
    tiers: tuple[str, ...]
    labels_are_speakers: bool
    by_speaker: bool
    across_files: bool
    allow_commands: bool
    jobs: int | None

    def __post_init__(self) -> None:
        if self.across_files and not self.by_speaker:
            raise SpeakrateError("--across-files changes how speakers pool. Add --by-speaker.")
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise SpeakrateError(f"{self.report}: the report is a web page. End its name in .html.")
        if self.manifests and (self.intervals or self.tiers or self.labels_are_speakers):
            raise SpeakrateError(
                "A manifest gives each item's span and speaker itself. Omit --intervals, --tier "
                "and --labels-are-speakers."
            )
        for path in filter(None, (self.output, self.nuclei, self.pauses)):
            get_table_style(path)


@dataclass
class Inputs:
    sources: list[Source]
    """For a dataset, these have no embedded audio, and are listed only if an option needs them."""
    dataset: "Dataset | None" = None
    skipped_files: list[Path] = field(default_factory=list)

    @property
    def source_count(self) -> int:
        return self.dataset.item_count if self.dataset else len(self.sources)

    def read_sources(self) -> Iterable[Source]:
        if self.dataset is None:
            return self.sources
        if not self.sources:
            return self.dataset.read_items()
        return (
            replace(item, textgrid=listed.textgrid, corrections=listed.corrections)
            for item, listed in zip(self.dataset.read_items(), self.sources, strict=True)
        )

    def iterate_files(self) -> Iterator[str | Path | None]:
        """Every file that the sources are read from."""
        sources: Iterable[Source] = self.sources
        if self.dataset:
            yield from self.dataset.paths
            sources = self.sources or self.dataset.read_items(load_audio=False)
        for source in sources:
            yield from source.files
            yield from source.input_files
            yield source.corrections


def load_inputs(request: Request) -> Inputs:
    inputs = _scan_manifests(request) if request.manifests else _scan_paths(request)
    if request.corrections:
        from speakrate.estimation.textgrids import attach_corrections

        inputs.sources = attach_corrections(inputs.sources, request.corrections)
    if request.textgrid:
        from speakrate.estimation.textgrids import assign_textgrids

        inputs.sources = assign_textgrids(inputs.sources, request.textgrid)
    return inputs


def _scan_manifests(request: Request) -> Inputs:
    from speakrate.estimation.manifests import scan_dataset

    # The shell expands `--manifest shard-*.tar` to one option and further arguments.
    dataset = scan_dataset([*request.manifests, *map(Path, request.paths)])
    if request.textgrid or request.corrections or request.report:
        return Inputs(list(dataset.read_items(load_audio=False)), dataset)
    return Inputs([], dataset)


def _scan_paths(request: Request) -> Inputs:
    skipped_files: list[Path] = []
    sources = find_sources(request.paths, skipped_files)
    named_paths = {str(Path(path)) for path in request.paths}
    for index, source in enumerate(sources):
        if source.audio not in named_paths or source.error:
            continue
        if source.audio == _STDIN_PATH and _STDIN_PATH in request.paths:
            sources[index] = _make_stdin_source(is_only_source=len(sources) == 1)
        elif get_manifest_format(source.audio) and Path(source.audio).is_file():
            message = "not audio. If it lists or contains audio files, give it with --manifest."
            sources[index] = replace(source, error=message)
    sources = attach_intervals(
        sources, request.intervals, request.tiers, request.labels_are_speakers
    )
    return Inputs(sources, skipped_files=skipped_files)


def _make_stdin_source(is_only_source: bool) -> Source:
    if sys.stdin is None or sys.stdin.isatty():
        raise SpeakrateError("'-' reads standard input, which is not a pipe. Pipe audio into it.")
    # A stream cannot be sent to a worker process.
    data = sys.stdin.buffer if is_only_source else sys.stdin.buffer.read()
    return make_memory_item("stdin", data, is_single_row=False)
