"""The paths given to `metrics`, as independent tasks."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from speakrate.audio.files import is_audio
from speakrate.errors import SpeakrateError
from speakrate.filesystem import find_files
from speakrate.formats.alignments import ALIGNMENT_SUFFIXES
from speakrate.formats.datadir import Utterance, read_datadir
from speakrate.formats.transcripts import TranscriptFiles, TranscriptIndex

TIMED_TEXT_SUFFIXES = (".eaf", ".cha", ".json", ".vtt", ".srt")
"""In order of precedence, where a directory has several of one name."""
_TURN_TABLE_SUFFIXES = (".csv", ".tsv", ".stm", ".txt")
"""Read as timed text when named, and ignored in directories."""
_TIER_SUFFIXES = (".textgrid", ".eaf")
_DATADIR_TABLES = ("wav.scp", "text", "segments", "utt2spk", "spk2utt", "reco2file_and_channel")
_JSON_PREFIX_BYTES = 1 << 20
_WHISPER_KEYS = (b'"segments"', b'"transcription"')


@dataclass(frozen=True, slots=True)
class Task:
    file: str
    relative: str
    """Its path below the directory that it was found in, which its TextGrid copies."""
    kind: Literal["alignment", "timed_text", "audio", "error"]
    transcript: TranscriptFiles = field(default_factory=TranscriptFiles)
    utterances: tuple[Utterance, ...] = ()
    """Of a recording in a Kaldi data directory."""
    tiers: Sequence[str] = ()
    """Of a TextGrid or ELAN file that is read as timed text."""
    error: str = ""


def find_tasks(paths: Iterable[Path], tiers: Sequence[str] = ()) -> list[Task]:
    transcripts = TranscriptIndex()
    tasks: list[Task] = []
    for path in paths:
        try:
            if (path / "wav.scp").is_file():
                found = _find_datadir_tasks(path)
            elif path.is_dir():
                found = _find_directory_tasks(path, transcripts)
            else:
                found = [_make_file_task(path, path.name, transcripts)]
            if not found:
                raise SpeakrateError(
                    "no alignments, subtitles or audio in it. Check the directory."
                )
            tasks += found
        except SpeakrateError as error:
            tasks.append(Task(str(path), path.name, "error", error=str(error)))
    if not tiers:
        return tasks
    has_tiers = [task.file.lower().endswith(_TIER_SUFFIXES) for task in tasks]
    if not any(has_tiers):
        raise SpeakrateError(
            "No input is a TextGrid or ELAN file, so none has tiers. Remove --tier."
        )
    return [
        replace(task, kind="timed_text", tiers=tiers) if is_tiered else task
        for task, is_tiered in zip(tasks, has_tiers, strict=True)
    ]


def list_input_files(paths: Iterable[Path], tasks: Iterable[Task]) -> Iterator[Path | str]:
    """Every file that the tasks read, and the tables of data directories."""
    for path in paths:
        if (path / "wav.scp").is_file():
            yield from (path / name for name in _DATADIR_TABLES)
    for task in tasks:
        yield task.file
        yield from task.transcript.tables
        if task.transcript.own:
            yield task.transcript.own


def _find_datadir_tasks(directory: Path) -> list[Task]:
    by_audio = defaultdict(list)
    for utterance in read_datadir(directory, find_audio=True):
        by_audio[utterance.audio].append(utterance)
    return [
        Task(audio, Path(audio).name, "audio", utterances=tuple(utterances))
        for audio, utterances in sorted(by_audio.items())
    ]


def _find_directory_tasks(directory: Path, transcripts: TranscriptIndex) -> list[Task]:
    """For one name: alignments, else audio with a transcript, else timed text, else audio."""
    by_name: dict[Path, list[Path]] = defaultdict(list)
    for file in find_files(directory):
        name = file.with_suffix("")
        by_name[name.with_suffix("") if is_audio(name) else name].append(file)
    alignments = []
    others = []
    for files in by_name.values():
        if aligned := [file for file in files if file.suffix.lower() in ALIGNMENT_SUFFIXES]:
            alignments += aligned
            continue
        recordings = [file for file in files if is_audio(file)]
        timed_texts = sorted(
            filter(_is_timed_text, files), key=lambda f: TIMED_TEXT_SUFFIXES.index(f.suffix.lower())
        )
        has_transcript = any(transcripts.find_files(file).own for file in recordings)
        others += recordings if has_transcript or not timed_texts else timed_texts[:1]
    return [
        _make_file_task(file, os.path.relpath(file, directory), transcripts)
        for file in (*alignments, *others)
    ]


def _is_timed_text(path: Path) -> bool:
    """Directories hold other JSON files too, such as duration histograms."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in TIMED_TEXT_SUFFIXES
    try:
        with path.open("rb") as file:
            prefix = file.read(_JSON_PREFIX_BYTES)
    except OSError:
        return True  # Its task reports the error.
    return any(key in prefix for key in _WHISPER_KEYS)


def _make_file_task(path: Path, relative: str, transcripts: TranscriptIndex) -> Task:
    suffix = path.suffix.lower()
    if suffix in ALIGNMENT_SUFFIXES:
        return Task(str(path), relative, "alignment")
    if suffix in (*TIMED_TEXT_SUFFIXES, *_TURN_TABLE_SUFFIXES):
        return Task(str(path), relative, "timed_text")
    return Task(str(path), relative, "audio", transcripts.find_files(path))
