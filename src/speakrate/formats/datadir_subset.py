"""Subsets of a Kaldi data directory. Lines are filtered by key, and never rewritten."""

import shutil
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from speakrate.formats.datadir import Utterance, make_spk2utt, read_datadir, read_table, write_table
from speakrate.formats.text import read_numbered_lines, write_lines

# File name patterns, by what the first field of a line identifies.
_UTTERANCE_TABLES = ("utt2*", "text", "text.*", "segments", "feats.scp", "vad.scp")
_SPEAKER_TABLES = ("spk2*", "cmvn.scp")
_RECORDING_TABLES = ("reco2*", "wav.scp")
# Kaldi's fix_data_dir.sh drops an utterance that one of these lacks.
_COMPLETE_TABLES = ("text", "feats.scp", "vad.scp", "utt2dur", "utt2num_frames", "utt2lang")


def find_complete_utterances(directory: Path) -> list[Utterance]:
    """The utterances that have audio, a speaker, and a line in each table that needs one."""
    utterances = read_datadir(directory, skip_incomplete=True)
    for name in _COMPLETE_TABLES:
        if (directory / name).exists() and (table := read_table(directory / name)):
            utterances = [utterance for utterance in utterances if utterance.id in table]
    return utterances


def write_subset(source: Path, utterances: Sequence[Utterance], output_directory: Path) -> None:
    """Copy the files of `source`, with each known table sorted and restricted to `utterances`.

    Other files, such as `frame_shift` and `glm`, are copied whole. Subdirectories and archives,
    which the scp files refer to by path, are not copied.
    """
    keys_by_patterns: dict[tuple[str, ...], set[str | None]] = {
        _UTTERANCE_TABLES: {utterance.id for utterance in utterances},
        _SPEAKER_TABLES: {utterance.speaker for utterance in utterances},
        _RECORDING_TABLES: {utterance.recording for utterance in utterances},
    }
    output_directory.mkdir(parents=True, exist_ok=True)
    for path in _list_metadata_files(source):
        for patterns, keys in keys_by_patterns.items():
            if any(fnmatchcase(path.name, pattern) for pattern in patterns):
                _filter_table(path, keys, output_directory / path.name)
                break
        else:
            shutil.copyfile(path, output_directory / path.name)
    write_table(output_directory / "utt2spk", {u.id: u.speaker for u in utterances})
    write_table(output_directory / "spk2utt", make_spk2utt(utterances))


def _list_metadata_files(directory: Path) -> Iterator[Path]:
    audio_names = {Path(entry).name for entry in read_table(directory / "wav.scp").values()}
    for path in sorted(directory.iterdir()):
        is_data = path.suffix == ".ark" or path.name in audio_names
        if path.is_file() and not is_data and not path.name.startswith("."):
            yield path


def _filter_table(path: Path, keys: set[str | None], output_path: Path) -> None:
    lines = dict.fromkeys(line for _, line in read_numbered_lines(path) if _get_key(line) in keys)
    write_lines(output_path, sorted(lines, key=_get_key))


def _get_key(line: str) -> str:
    return line.split(maxsplit=1)[0]
