"""Writes the files in this directory with the real libraries, from the bundled sample.

    pip install datasets lhotse webdataset
    python tests/manifest_fixtures/generate.py

The committed files are from datasets 5.3.0, lhotse 2.0.1 and webdataset 1.0.2. Lhotse's paths are
relative to the repository root.
"""

import os
from pathlib import Path

import datasets
import lhotse
import webdataset

DIRECTORY = Path(__file__).resolve().parent
CLIP_DIRECTORY = Path("recipes/sample/audio/test/allison")
CLIPS = [CLIP_DIRECTORY / f"{name}.opus" for name in ("vm-helpexit", "vm-whichbox")]


def write_hugging_face_parquet():
    dataset = datasets.Dataset.from_dict(
        {
            "audio": [{"bytes": clip.read_bytes(), "path": clip.name} for clip in CLIPS],
            "duration": [1.23456789, None],
            "speaker_id": [7, 8],
            "words": [["a", "b"], []],
        }
    )
    dataset = dataset.cast_column("audio", datasets.Audio(decode=False))
    dataset.to_parquet(DIRECTORY / "hugging_face.parquet")


def write_webdataset_shard():
    with webdataset.TarWriter(str(DIRECTORY / "webdataset.tar.gz"), mtime=0) as writer:
        for index, clip in enumerate(CLIPS):
            sample = {
                "__key__": f"part.1/{clip.stem}",
                "opus": clip.read_bytes(),
                "txt": f"text {index}",
                "cls": index,
                "json": {"speaker": "allison", "status": "reviewed"},
            }
            writer.write(sample)


def write_lhotse_manifests():
    recordings = lhotse.RecordingSet.from_recordings(map(lhotse.Recording.from_file, CLIPS))
    recordings.to_file(DIRECTORY / "lhotse_recordings.jsonl.gz")
    supervisions = lhotse.SupervisionSet.from_segments(
        lhotse.SupervisionSegment(
            recording.id, recording.id, 0, recording.duration, speaker="allison"
        )
        for recording in recordings
    )
    supervisions.to_file(DIRECTORY / "lhotse_supervisions.jsonl")
    first, second = lhotse.CutSet.from_manifests(recordings, supervisions)
    cuts = {
        "whole": first,
        "span": second.truncate(offset=0.5, duration=1.5),
        "faster": first.perturb_speed(1.1),
        "padded": first.pad(duration=10),
    }
    cut_set = lhotse.CutSet.from_cuts(cut.with_id(name) for name, cut in cuts.items())
    cut_set.to_file(DIRECTORY / "lhotse_cuts.jsonl.gz")


if __name__ == "__main__":
    os.chdir(DIRECTORY.parents[1])
    write_hugging_face_parquet()
    write_webdataset_shard()
    write_lhotse_manifests()
