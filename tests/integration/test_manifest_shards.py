"""`estimate_corpus` on manifests."""

import json
import os
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cli_runner import invoke_cli
from helpers import CLIPS, write_file
from recipe_runner import Recipe
from speakrate.estimation.manifests import is_dataset, scan_dataset
from speakrate.estimation.shards import split_manifest

ITEM_COUNT = 40


def write_json_lines(directory, indices=range(ITEM_COUNT)):
    lines = (json.dumps({"audio_filepath": str(CLIPS[0]), "id": index}) for index in indices)
    return write_file(directory / "m.jsonl", "\n\n".join(lines))


def write_table(directory):
    rows = "".join(f'{index}.wav,"a\nb"\n' for index in range(ITEM_COUNT))
    return write_file(directory / "m.csv", f"path,text\n{rows}")


def write_parquet(directory):
    audio = [{"bytes": os.urandom(10), "path": None} for _ in range(ITEM_COUNT)]
    pq.write_table(pa.table({"audio": audio}), directory / "m.parquet", row_group_size=7)
    return directory / "m.parquet"


def write_tar(directory):
    """Its samples have no, one or two audio members."""
    with tarfile.open(directory / "m.tar", "w") as archive:
        for index in range(ITEM_COUNT):
            for extension in ["txt", "a.opus", "b.opus"][: 1 + index % 3]:
                archive.add(CLIPS[index % len(CLIPS)], f"{index}.{extension}")
    return directory / "m.tar"


def describe_item(item):
    return item.name, item.fields, [source.data for source in item.clip.sources]


@pytest.mark.parametrize("write", [write_json_lines, write_table, write_parquet, write_tar])
def test_the_shards_hold_each_item_once(tmp_path, write):
    manifest = write(tmp_path)
    assert is_dataset(manifest) and is_dataset(tmp_path) == (write in (write_parquet, write_tar))
    shards = dict(split_manifest(manifest, 120_000))
    assert 3 < len(shards) < ITEM_COUNT and len(set(shards.values())) == len(shards)
    assert [describe_item(item) for shard in shards for item in shard.read_items()] == [
        describe_item(item) for item in scan_dataset([manifest]).read_items()
    ]
    assert all(shard.compute_digest() == digest for shard, digest in shards.items())


def test_an_inserted_item_leaves_the_other_shards(tmp_path):
    before = dict(split_manifest(write_json_lines(tmp_path), 120_000))
    after = dict(split_manifest(write_json_lines(tmp_path, range(-1, ITEM_COUNT)), 120_000))
    assert len(set(after.values()) - set(before.values())) == 1


def test_the_recipe_gives_the_commands_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json_lines(tmp_path, range(2))
    section = {"path": "m.jsonl", "shard_megabytes": 0.01, "nuclei": True}
    recipe = Recipe(tmp_path)
    recipe("estimate_corpus", estimate_corpus=section)
    assert len(list(tmp_path.glob("exp/estimate/*"))) == 2
    invoke_cli("estimate", "--manifest", "m.jsonl", "-o", "rates.tsv", "--nuclei", "nuclei.tsv")
    for name in ("rates.tsv", "nuclei.tsv"):
        assert recipe.read_result(f"estimate_corpus/{name}") == (tmp_path / name).read_text()
