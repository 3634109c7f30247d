"""Dataset manifests, read in constant memory: JSON Lines, CSV, TSV, Parquet and tar shards."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    from speakrate.formats.manifests.records import Record

_FORMAT_BY_SUFFIX = {
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".manifest": "jsonl",
    ".csv": "table",
    ".tsv": "table",
    ".txt": "table",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".tar": "tar",
    ".tgz": "tar",
}


def get_manifest_format(path: str | Path) -> str | None:
    name = str(path).lower().removesuffix(".gz")
    return _FORMAT_BY_SUFFIX.get(name[name.rfind(".") :])


def read_records(
    path: Path, audio_suffixes: Container[str], *, load_audio: bool = True, start: int = 0
) -> Iterator["Record"]:
    """One record for each item, from the one whose index is `start`.

    `audio_suffixes` identify the audio members of a tar file. Without `load_audio`, embedded
    audio is not read.
    """
    if not path.is_file():
        cause = "it is not a regular file" if path.exists() else "no such file"
        raise SpeakrateError(f"{path}: {cause}. Check the path of the manifest.")
    match get_manifest_format(path):
        case "jsonl":
            from speakrate.formats.manifests.text import read_json_lines

            return read_json_lines(path, start)
        case "table":
            from speakrate.formats.manifests.text import read_delimited_table

            return read_delimited_table(path, start)
        case "parquet":
            from speakrate.formats.manifests.parquet import read_parquet

            return read_parquet(path, load_audio, start)
        case "tar":
            from speakrate.formats.manifests.webdataset import read_tar_shard

            return read_tar_shard(path, audio_suffixes, load_audio, start)
    raise SpeakrateError(
        f"{path}: unknown manifest format. The name must end in .jsonl, .json, .csv, .tsv or .tar, "
        "each with or without .gz, or in .parquet."
    )
