"""A corpus's audio to nuclei, with a detector that has no lattices."""

from functools import partial
from itertools import chain
from pathlib import Path

from speakrate.corpus.nuclei import Nuclei, write_nuclei
from speakrate.corpus.shards import map_shards
from speakrate.detectors.registry import get_detector
from speakrate.formats.datadir import Utterance, read_datadir
from speakrate.formats.json_files import Counts
from speakrate.speakers.utterances import load_utterance_audio


def detect_corpus_nuclei(
    data_directory: Path, output_directory: Path, model: str | Path, *, jobs: int
) -> Counts:
    utterances = read_datadir(data_directory)
    shards = map_shards(partial(_detect_shard, model), utterances, jobs=jobs)
    write_nuclei(output_directory, chain.from_iterable(shards))
    return {"utterances": len(utterances)}


def _detect_shard(model: str | Path, utterances: list[Utterance]) -> list[Nuclei]:
    detector = get_detector(model)
    return [
        (utterance.id, None, detector.detect(channel).nuclei)
        for utterance, channel in load_utterance_audio(utterances)
    ]
