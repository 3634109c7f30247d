"""Tools for Kaldi data directories: `python utils/data_dir.py validate|fix|subset|split ...`."""

import filecmp
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import click

from speakrate.errors import SpeakrateError, format_error
from speakrate.formats.datadir import Utterance, find_problems, read_datadir, read_table
from speakrate.formats.datadir_subset import find_complete_utterances, write_subset

INPUT_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.group()
def cli() -> None:
    """Tools for Kaldi data directories."""


@cli.command("validate")
@click.argument("directory", type=INPUT_DIRECTORY)
def validate_directory(directory: Path) -> None:
    """List the problems of DIRECTORY, changing nothing."""
    if problems := find_problems(directory):
        raise SpeakrateError("\n".join([*problems, "`fix` repairs order and missing entries."]))
    print(f"{directory} is valid.")


@cli.command("fix")
@click.argument("directory", type=INPUT_DIRECTORY)
def fix_directory(directory: Path) -> None:
    """Sort the tables, rebuild spk2utt and drop incomplete utterances, after making a backup."""
    utterances = find_complete_utterances(directory)
    if not utterances:
        raise SpeakrateError(f"{directory}: no utterance is in every file. Check that ids agree.")
    with tempfile.TemporaryDirectory(prefix=".fix-", dir=directory) as temporary_name:
        write_subset(directory, utterances, Path(temporary_name))
        fixed_files = list(Path(temporary_name).iterdir())
        backup_directory = Path(tempfile.mkdtemp(prefix=".backup-", dir=directory))
        for fixed_file in fixed_files:
            if (original := directory / fixed_file.name).exists():
                shutil.copy2(original, backup_directory)
                shutil.copymode(original, fixed_file)
        for fixed_file in fixed_files:
            original = directory / fixed_file.name
            if not original.exists() or not filecmp.cmp(original, fixed_file, shallow=False):
                fixed_file.replace(original)
    print(f"Kept {len(utterances)} utterances. The previous files are in {backup_directory}.")


@cli.command("subset")
@click.argument("directory", type=INPUT_DIRECTORY)
@click.argument("id_list", type=click.Path(path_type=Path))
@click.argument("output", type=OUTPUT_DIRECTORY)
def subset_directory(directory: Path, id_list: Path, output: Path) -> None:
    """Copy the utterances or speakers that the file ID_LIST names, one on each line."""
    ids = read_table(id_list).keys()
    if not ids:
        raise SpeakrateError(f"{id_list}: empty. List one utterance or speaker id on each line.")
    utterances = read_datadir(directory)
    if unknown_ids := sorted(ids - {key for u in utterances for key in (u.id, u.speaker)}):
        raise SpeakrateError(f"{id_list}: '{unknown_ids[0]}' is not in {directory}. Remove it.")
    _check_empty(output)
    write_subset(directory, [u for u in utterances if u.id in ids or u.speaker in ids], output)


@cli.command("split")
@click.argument("directory", type=INPUT_DIRECTORY)
@click.argument("part_count", type=click.IntRange(min=1))
@click.argument("output", type=OUTPUT_DIRECTORY)
def split_directory(directory: Path, part_count: int, output: Path) -> None:
    """Divide whole speakers evenly among OUTPUT/1 to OUTPUT/PART_COUNT."""
    by_speaker = defaultdict(list)
    for utterance in read_datadir(directory):
        by_speaker[utterance.speaker].append(utterance)
    if part_count > len(by_speaker):
        raise SpeakrateError(
            f"{directory}: PART_COUNT must be at most its {len(by_speaker)} speakers, got "
            f"{part_count}."
        )
    parts: dict[Path, list[Utterance]] = {output / str(n + 1): [] for n in range(part_count)}
    for part_directory in parts:
        _check_empty(part_directory)
    for utterances in sorted(by_speaker.values(), key=len, reverse=True):
        min(parts.values(), key=len).extend(utterances)
    for part_directory, utterances in parts.items():
        write_subset(directory, utterances, part_directory)


def _check_empty(directory: Path) -> None:
    if directory.exists() and any(directory.iterdir()):
        raise SpeakrateError(f"{directory} is not empty. Choose a new directory.")


if __name__ == "__main__":
    try:
        cli()
    except (SpeakrateError, OSError) as error:
        sys.exit(f"Error: {format_error(error)}")
