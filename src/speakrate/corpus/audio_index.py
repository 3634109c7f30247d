"""A prepared data directory's `audio.json`: the file and the digest of each recording."""

from collections import defaultdict
from os.path import commonprefix
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.fingerprints import FileVersions, hash_files
from speakrate.formats.datadir import read_table, split_archive_offset, write_table
from speakrate.formats.json_files import read_json, write_json
from speakrate.formats.text import write_atomically

_INDEX = "audio.json"


def get_audio_file(audio: str) -> str:
    """The file of a `wav.scp` entry, without any archive offset."""
    return str(split_archive_offset(audio)[0]) if ":" in audio else audio


def write_audio_index(directory: Path, versions: FileVersions) -> None:
    """Record the version of each file in the directory's `wav.scp`."""
    index = {}
    for recording, audio in read_table(directory / "wav.scp").items():
        file = get_audio_file(audio)
        index[recording] = [file, audio.removeprefix(file), *versions[file]]
    write_json(directory / _INDEX, index)


def verify_audio(directory: Path) -> FileVersions:
    """The current versions of the audio files, which must have their recorded contents.

    A data directory from elsewhere has no index, and nothing to verify.
    """
    if not (directory / _INDEX).exists():
        return {}
    recorded = {file: version for file, _, *version in read_json(directory / _INDEX).values()}
    versions = hash_files(recorded, recorded)
    changed_files = [file for file in recorded if versions[file].digest != recorded[file][1]]
    if changed_files:
        raise SpeakrateError(
            f"{len(changed_files)} audio files, such as {changed_files[0]}, changed or moved after "
            f"{directory} was prepared. Run the recipe again."
        )
    return versions


def update_audio_locations(directory: Path, versions: FileVersions) -> None:
    """Point `wav.scp` at the files in `versions`, after a corpus was moved, copied or touched."""
    files_by_digest = defaultdict(list)
    for file, version in versions.items():
        files_by_digest[version.digest].append(file)
    recorded_index = read_json(directory / _INDEX)
    index = {}
    for recording, (file, offset, signature, digest) in recorded_index.items():
        if digest in files_by_digest:  # Otherwise the reader generated or unpacked the file.
            if file not in versions or versions[file].digest != digest:
                file = _select_closest_path(file, files_by_digest[digest])
            signature = versions[file].stat_signature
        index[recording] = [file, offset, signature, digest]
    if index != recorded_index:
        with write_atomically(directory / "wav.scp") as temporary_path:
            write_table(temporary_path, {key: entry[0] + entry[1] for key, entry in index.items()})
        write_json(directory / _INDEX, index)


def _select_closest_path(old_path: str, candidates: list[str]) -> str:
    """Of files with equal contents, the one whose path has the longest suffix of `old_path`."""
    return max(candidates, key=lambda path: len(commonprefix([path[::-1], old_path[::-1]])))  # noqa: RUF071
