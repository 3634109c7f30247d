"""Which file of turns, and which recording id in it, belongs to each recording."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from speakrate.audio.files import AUDIO_SUFFIXES
from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import IgnoredOptionError, Interval
from speakrate.formats.turns import TIER_SUFFIXES, TURN_SUFFIXES, detect_format, read_turns

_ARBITRARY_ID_FORMATS = ("RTTM", "STM")  # Diarizers write an id such as "waveform".


class TurnFile:
    """A parsed file of turns, indexed by the names of its recordings."""

    def __init__(self, path: Path, tiers: Sequence[str], labels_are_speakers: bool) -> None:
        self.path = path
        self.recordings = read_turns(path, tiers, labels_are_speakers)
        self.format = detect_format(path)
        self._ids_by_stem = defaultdict(list)
        for recording_id in self.recordings:
            self._ids_by_stem[_split_path(recording_id)[-1]].append(recording_id)

    @property
    def has_speakers(self) -> bool:
        return any(turn.speaker for turns in self.recordings.values() for turn in turns)

    def select_turns(
        self, name: str, relative: str, *, is_only_recording: bool, is_stem_unique: bool
    ) -> list[Interval]:
        """The turns of the recording with this `name` and `relative` path."""
        if turns := self.recordings.get("") or self.recordings.get(name):
            return turns
        if list(self.recordings) == [""]:
            return []
        stem = Path(relative).stem
        ids = self._ids_by_stem.get(stem.casefold(), [])
        if len(ids) > 1 or not is_stem_unique:
            parts = _split_path(str(Path(name).absolute()))
            ids = [key for key in ids if parts[-len(_split_path(key)) :] == _split_path(key)]
            suffixes = ("", Path(relative).suffix.lower())
            ids = [key for key in ids if _get_audio_suffix(key) in suffixes]
            if not is_stem_unique and any(len(_split_path(key)) == 1 for key in ids):
                raise make_duplicate_name_error(self.path, stem)
        elif not ids and is_only_recording and self.format in _ARBITRARY_ID_FORMATS:
            ids = list(self.recordings) if len(self.recordings) == 1 else []
        if not ids:
            raise SpeakrateError(
                f"{self.path}: no intervals for '{stem}'; its first recording is "
                f"'{next(iter(self.recordings), '')}'. Use the audio file's name there."
            )
        return [turn for key in ids for turn in self.recordings[key]]


class TurnFinder:
    """Finds turns in `path`, a file or a directory; for None, beside each recording."""

    def __init__(
        self,
        relative_paths: Sequence[str],
        path: Path | None,
        tiers: Sequence[str],
        labels_are_speakers: bool,
    ) -> None:
        self._path = path
        self._tiers = tiers
        self._labels_are_speakers = labels_are_speakers
        self._stem_counts = Counter(Path(name).stem.casefold() for name in relative_paths)
        self._listings: dict[Path, dict[str, Path]] = {}
        self._shared_file: TurnFile | SpeakrateError | None = None
        if path is None or path.is_dir():
            return
        try:
            self._shared_file = TurnFile(path, tiers, labels_are_speakers)
        except IgnoredOptionError:
            raise
        except SpeakrateError as error:
            self._shared_file = error
            return
        if "" in self._shared_file.recordings and len(relative_paths) > 1:
            raise SpeakrateError(
                f"{path} describes one recording, and there are {len(relative_paths)}. Give a "
                "directory with a file for each, or a table with a 'file' column."
            )

    def find_files(self, audio: str, relative: str) -> list[Path]:
        """The files that may have a recording's turns, in order of priority."""
        if self._path is not None and self._shared_file is not None:
            is_kaldi = (
                isinstance(self._shared_file, TurnFile) and self._shared_file.format == "segments"
            )
            return [self._path, self._path.with_name("utt2spk")] if is_kaldi else [self._path]
        relative_path = Path(relative)
        if self._path is None:
            directories = [Path(audio).parent]
        else:
            directories = [self._path / relative_path.parent, self._path]
        names = [
            f"{prefix}{suffix}".casefold()
            for suffix in (TIER_SUFFIXES if self._tiers else TURN_SUFFIXES)
            for prefix in (relative_path.name, relative_path.stem)
        ]
        for directory in directories:
            listing = self._list_directory(directory)
            if files := [listing[name] for name in names if name in listing]:
                return files
        expected = "TextGrid or .eaf" if self._tiers else "rttm, .csv, .vtt or other file of turns"
        raise SpeakrateError(f"{directories[0]}: no {relative_path.stem}.{expected}. Add it.")

    def read_turns(self, files: Sequence[Path], name: str, relative: str) -> list[Interval]:
        """A recording's turns, from the `files` that `find_files` gave."""
        stem = Path(relative).stem
        is_stem_unique = self._stem_counts[stem.casefold()] == 1
        if isinstance(self._shared_file, SpeakrateError):
            raise SpeakrateError(str(self._shared_file))
        if self._shared_file is not None:
            is_only_recording = self._stem_counts.total() == 1
            return self._shared_file.select_turns(
                name, relative, is_only_recording=is_only_recording, is_stem_unique=is_stem_unique
            )
        if files[0].parent == self._path and not is_stem_unique:
            raise make_duplicate_name_error(files[0], stem)
        turn_file = self._read_best_file(files)
        return turn_file.select_turns(name, relative, is_only_recording=True, is_stem_unique=True)

    def _read_best_file(self, files: Sequence[Path]) -> TurnFile:
        """The first file, unless only a later one has speakers: WhisperX's TSV has none."""
        first = TurnFile(files[0], self._tiers, self._labels_are_speakers)
        for path in () if first.has_speakers else files[1:]:
            try:
                other = TurnFile(path, self._tiers, self._labels_are_speakers)
            except SpeakrateError:
                continue
            if other.has_speakers:
                return other
        return first

    def _list_directory(self, directory: Path) -> dict[str, Path]:
        if directory not in self._listings:
            try:
                files = list(directory.iterdir()) if directory.is_dir() else []
            except OSError as error:
                raise SpeakrateError(
                    f"{directory}: {error.strerror}. Check the directory."
                ) from None
            self._listings[directory] = {file.name.casefold(): file for file in files}
        return self._listings[directory]


def make_duplicate_name_error(path: Path, stem: str) -> SpeakrateError:
    return SpeakrateError(f"{path}: several recordings are named '{stem}'. Rename them.")


def _get_audio_suffix(recording_id: str) -> str:
    suffix = PurePosixPath(recording_id).suffix.lower()
    return suffix if suffix in AUDIO_SUFFIXES else ""


def _split_path(recording_id: str) -> tuple[str, ...]:
    """The case-folded components of a POSIX or Windows path, without an audio extension."""
    name = recording_id.casefold().removesuffix(_get_audio_suffix(recording_id))
    return PurePosixPath(name.replace("\\", "/")).parts or ("",)
