"""Feature archives to and from HTK's files: `python utils/htk_features.py export|import ...`."""

import sys
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import click

from speakrate.errors import SpeakrateError
from speakrate.formats.htk_features import HtkFeatures, read_htk_features, write_htk_features
from speakrate.formats.kaldi_archive import read_archive, write_archive

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def cli() -> None:
    """Convert between Kaldi archives and HTK feature files."""


@cli.command("export")
@click.argument("archive", type=INPUT_FILE)
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
def export_features(archive: Path, directory: Path) -> None:
    """Write each matrix of ARCHIVE as DIRECTORY/UTTERANCE.htk."""
    directory.mkdir(parents=True, exist_ok=True)
    for key, matrix in read_archive(archive):
        write_htk_features(directory / f"{quote(key, safe='')}.htk", HtkFeatures(matrix))


@cli.command("import")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@click.option("-o", "--archive", required=True, type=click.Path(dir_okay=False, path_type=Path))
def import_features(files: tuple[Path, ...], archive: Path) -> None:
    """Combine FILES into one archive, with its scp file beside it."""
    key, count = Counter(file.stem for file in files).most_common(1)[0]
    if count > 1:
        raise SpeakrateError(
            f"{count} files have the name '{key}', which is their key. Rename them."
        )
    write_archive(archive, ((file.stem, read_htk_features(file).values) for file in files))


if __name__ == "__main__":
    try:
        cli()
    except SpeakrateError as error:
        sys.exit(f"Error: {error}")
