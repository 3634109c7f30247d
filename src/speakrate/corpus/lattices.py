"""Decoding of a corpus into lattices, and their rescoring at any grammar scale."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np

from speakrate.corpus.nuclei import Nuclei, write_nuclei
from speakrate.corpus.shards import map_shards
from speakrate.detectors.gmm import GmmRecognizer
from speakrate.formats.datadir import Utterance, read_datadir, read_table
from speakrate.formats.json_files import Counts
from speakrate.formats.kaldi_archive import read_archive, write_archive
from speakrate.hmm.lattice import Lattice
from speakrate.hmm.slf import write_slf
from speakrate.progress import log_progress
from speakrate.speakers.utterances import load_utterance_audio


def decode_corpus(
    data_directory: Path,
    output_directory: Path,
    model: GmmRecognizer,
    *,
    utterance_ids: Collection[str] | None = None,
    beam: float,
    with_slf: bool = False,
    jobs: int,
) -> Counts:
    """Write `lattices.ark`, with a row (start, end, unit, acoustic score) for each segment."""
    utterances = read_datadir(data_directory)
    if utterance_ids is not None:
        utterances = [utterance for utterance in utterances if utterance.id in utterance_ids]
    decode_shard = partial(_decode_shard, model, beam, output_directory if with_slf else None)
    shards = map_shards(decode_shard, utterances, jobs=jobs)
    segment_count = write_archive(output_directory / "lattices", chain.from_iterable(shards))
    return {"utterances": len(utterances), "segments": segment_count}


def read_lattices(directory: Path) -> Iterator[tuple[str, Lattice]]:
    for utterance_id, matrix in read_archive(directory / "lattices.ark"):
        start, end, unit = matrix[:, :3].T.astype(np.int32, order="C")
        yield utterance_id, Lattice(start, end, unit, matrix[:, 3].copy())


def rescore_corpus(
    lattice_directory: Path, output_directory: Path, model: GmmRecognizer, scales: Sequence[float]
) -> Counts:
    """Write the nuclei of each lattice's best path at each grammar scale."""
    lattice_count = len(read_table(lattice_directory / "lattices.scp"))

    def iterate_nuclei() -> Iterator[Nuclei]:
        lattices = log_progress(read_lattices(lattice_directory), lattice_count, "lattices")
        for utterance_id, lattice in lattices:
            for scale in scales:
                best_path = lattice.find_best_path(scale * model.bigram)
                yield utterance_id, scale, best_path.get_midpoints(model.classes.is_vowel)

    write_nuclei(output_directory, iterate_nuclei())
    return {"utterances": lattice_count, "scales": len(scales)}


def _decode_shard(
    model: GmmRecognizer, beam: float, slf_directory: Path | None, utterances: list[Utterance]
) -> list[tuple[str, np.ndarray]]:
    matrices = []
    for utterance, channel in load_utterance_audio(utterances):
        lattice = model.decode_lattice(channel, beam=beam)
        if slf_directory:
            path = slf_directory / f"{quote(utterance.id, safe='')}.slf"
            write_slf(path, utterance.id, lattice, model.bigram, model.classes.names)
        columns = [lattice.start, lattice.end, lattice.unit, lattice.acoustic]
        matrices.append((utterance.id, np.stack(columns, axis=1)))
    return matrices
