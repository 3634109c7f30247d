"""A data directory's audio to a Kaldi feature archive."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from speakrate.corpus.shards import map_shards
from speakrate.features.frontend import Frontend, make_frontend
from speakrate.formats.datadir import Utterance, read_datadir
from speakrate.formats.json_files import Counts, read_manifest
from speakrate.formats.kaldi_archive import write_archive
from speakrate.speakers.utterances import load_utterance_audio


def compute_corpus_features(
    data_directory: Path, output_directory: Path, frontend: Frontend, *, jobs: int
) -> Counts:
    """Write `feats.ark` and `feats.scp`."""
    utterances = read_datadir(data_directory)
    shards = map_shards(partial(_compute_shard, frontend), utterances, jobs=jobs)
    frame_count = write_archive(output_directory / "feats", chain.from_iterable(shards))
    return {"utterances": len(utterances), "frames": frame_count}


def read_frontend(feature_directory: Path) -> Any:
    """The front end that computed the features, of the kind that their consumer expects."""
    return make_frontend(read_manifest(feature_directory)["settings"]["frontend"])


def _compute_shard(frontend: Frontend, utterances: list[Utterance]) -> list[tuple[str, np.ndarray]]:
    return [
        (utterance.id, frontend.compute_stored_features(channel))
        for utterance, channel in load_utterance_audio(utterances)
    ]
