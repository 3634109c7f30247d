"""Files, directories and Kaldi data directories to recordings, each with its intervals."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from speakrate.audio.files import detect_audio
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.fingerprints import get_stat_signature
from speakrate.formats.datadir import read_datadir, split_archive_offset
from speakrate.formats.intervals import Interval

_KALDI_FILES = (
    "wav.scp",
    "segments",
    "utt2spk",
    "spk2utt",
    "text",
    "utt2dur",
    "reco2file_and_channel",
)


@dataclass(frozen=True, slots=True)
class Source:
    """One recording to analyse."""

    name: str
    """For the `file` column: its path as given, or its id in a data directory."""
    audio: str
    relative: str
    """Its path below the directory that it was found in, which outputs mirror."""
    is_command: bool = False
    speaker: str = ""
    channel: int | None = None
    intervals: Sequence[Interval] | None = None
    error: str | None = None
    """Why it cannot be analysed, where that is known before it is opened."""
    textgrid: Path | None = None
    corrections: Path | None = None
    """The edited TextGrid whose marks replace the detected ones."""
    input_files: tuple[str, ...] = ()
    """The files other than audio that it was read from, which no output may replace."""

    @property
    def files(self) -> list[str]:
        """Where its audio may be: any word of a command could name a file."""
        if self.is_command:
            return self.audio.split()
        archive, offset = split_archive_offset(self.audio) if ":" in self.audio else (None, None)
        return [self.audio if offset is None else str(archive)]

    @property
    def stat_signatures(self) -> list[str]:
        return list(map(get_stat_signature, self.files))


def find_sources(
    paths: Iterable[str | os.PathLike[str]], skipped_files: list[Path] | None = None
) -> list[Source]:
    """Every recording once, in the order given. A path that holds none still gives a source.

    The files that a directory scan finds not to be audio are appended to `skipped_files`.
    """
    sources: dict[tuple[str, str, int | None], Source] = {}
    working_directory = os.getcwd()  # noqa: PTH109
    for path in map(Path, paths):
        try:
            found = _expand_path(path, [] if skipped_files is None else skipped_files)
            if not found:
                raise SpeakrateError(f"{path}: no audio files in it. Check the directory.")
        except OSError as error:
            found = [_make_failed_source(path, f"{path}: {error.strerror}. Check the path.")]
        except SpeakrateError as error:
            found = [_make_failed_source(path, str(error))]
        for source in found:
            recording_id = source.name if source.name != source.audio else ""
            location = os.path.normpath(os.path.join(working_directory, source.audio))  # noqa: PTH118
            sources.setdefault((location, recording_id, source.channel), source)
    return list(sources.values())


def _make_failed_source(path: Path, error: str) -> Source:
    return Source(str(path), str(path), path.name, error=error)


def _expand_path(path: Path, skipped_files: list[Path]) -> list[Source]:
    if path.name == "wav.scp" or (path / "wav.scp").is_file():
        return list(_read_kaldi_sources(path if path.is_dir() else path.parent))
    if not path.is_dir():
        return [Source(str(path), str(path), path.name, speaker=str(path.parent))]
    sources = []

    def add_failed_source(directory: Path, error: SpeakrateError) -> None:
        sources.append(_make_failed_source(directory, str(error)))

    prefix_length = len(str(path / "_")) - 1
    for file in find_files(path, add_failed_source):
        if detect_audio(file):
            name = str(file)
            directory = sys.intern(os.path.dirname(name) or ".")  # noqa: PTH120  Paths are slow.
            sources.append(Source(name, name, name[prefix_length:], speaker=directory))
        else:
            skipped_files.append(file)
    return sources


def _read_kaldi_sources(directory: Path) -> Iterator[Source]:
    input_files = tuple(
        str(directory / name) for name in _KALDI_FILES if (directory / name).exists()
    )
    by_channel = defaultdict(list)
    for utterance in read_datadir(directory, find_audio=True):
        by_channel[str(utterance.recording), utterance.channel].append(utterance)
    for (name, channel), utterances in by_channel.items():
        first = utterances[0]
        intervals = [
            Interval(*utterance.span, utterance.speaker, utterance.id, local_name=False)
            for utterance in utterances
            if utterance.span
        ]
        yield Source(
            name=name,
            audio=first.audio.removesuffix("|"),
            relative=f"{name.replace('/', '_')}.wav",
            is_command=first.audio.endswith("|"),
            speaker=first.speaker,
            channel=channel,
            intervals=intervals or None,
            input_files=input_files,
        )


def attach_intervals(
    sources: list[Source], path: Path | None, tiers: Sequence[str], labels_are_speakers: bool
) -> list[Source]:
    """Give each source its intervals: from a file, a directory, or the annotation beside it."""
    if path is None and not tiers:
        if labels_are_speakers:
            raise SpeakrateError(
                "--labels-are-speakers needs labels. Add --tier or --intervals, or remove it."
            )
        return sources
    if path is not None and not path.exists():
        raise SpeakrateError(f"{path} does not exist. Check the path of the intervals.")
    from speakrate.estimation.turn_files import TurnFinder

    relative_paths = [source.relative for source in sources]
    finder = TurnFinder(relative_paths, path, tiers, labels_are_speakers)

    def attach_turns(source: Source) -> Source:
        try:
            files = finder.find_files(source.audio, source.relative)
            source = replace(source, input_files=(*source.input_files, *map(str, files)))
            if source.error:
                return source
            return replace(source, intervals=finder.read_turns(files, source.name, source.relative))
        except SpeakrateError as error:
            return replace(source, error=source.error or str(error))

    return list(map(attach_turns, sources))
