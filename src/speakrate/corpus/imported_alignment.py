"""Alignments that already exist: a corpus's own time marks, or another aligner's files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from speakrate.corpus.alignment import Outcomes, write_alignments
from speakrate.corpus.shards import map_resumable_shards
from speakrate.errors import SpeakrateError
from speakrate.formats.alignments import Alignment, ImportedAlignments
from speakrate.formats.ctm import StoredCtm
from speakrate.formats.datadir import Utterance, read_datadir
from speakrate.formats.json_files import Counts, read_json
from speakrate.segments import MAX_OVERHANG_SECONDS

AlignmentFinder = Callable[[Utterance], Alignment | None]

_MAX_OVERHANGING_SHARE = 0.5
"""With more, the alignments belong to other audio, and those that fit do so by chance."""


def import_corpus_alignments(
    data_directory: Path, output_directory: Path, *, source: Path | None, work_directory: Path
) -> Counts:
    """Convert the files at `source`, or else the data directory's own `phones.ctm`."""
    utterances = read_datadir(data_directory)
    find_alignment: AlignmentFinder
    if source:
        imported = ImportedAlignments(source)
        find_alignment = imported.find_alignment
        utterances.sort(key=imported.get_source_file)
    else:
        find_alignment = partial(_find_own_alignment, StoredCtm(data_directory / "phones.ctm"))
    shard_paths = map_resumable_shards(
        partial(_import_shard, find_alignment), utterances, work_directory=work_directory, jobs=1
    )
    counts = write_alignments(shard_paths, output_directory)
    if counts["failed"]:
        _check_overhang(shard_paths, counts["aligned"])
    return counts | {"method": "import" if source else "corpus"}


def _find_own_alignment(phones: StoredCtm, utterance: Utterance) -> Alignment | None:
    return Alignment(phones[utterance.id], None) if utterance.id in phones else None


def _import_shard(find_alignment: AlignmentFinder, utterances: list[Utterance]) -> Outcomes:
    outcomes: Outcomes = {}
    for utterance in utterances:
        alignment = find_alignment(utterance)
        duration = utterance.duration or 0
        if not alignment or not alignment.phones:
            outcomes[utterance.id] = {"failed": "it has no alignment"}
        elif (end := alignment.phones[-1].end) > duration + MAX_OVERHANG_SECONDS:
            reason = f"it is aligned up to {end:.2f} s, but its audio lasts {duration:.2f} s"
            outcomes[utterance.id] = {"failed": reason, "overhangs": True}
        else:
            outcomes[utterance.id] = {"phones": alignment.phones, "words": alignment.words or []}
    return outcomes


def _check_overhang(shard_paths: list[Path], aligned_count: int) -> None:
    reasons = [
        f"'{utterance_id}': {outcome['failed']}"
        for path in shard_paths
        for utterance_id, outcome in read_json(path).items()
        if "overhangs" in outcome
    ]
    total = len(reasons) + aligned_count
    if len(reasons) > _MAX_OVERHANGING_SHARE * total:
        raise SpeakrateError(
            f"{len(reasons)} of {total} alignments end after their audio; for {reasons[0]}. "
            "Use alignments that were made from this audio."
        )
