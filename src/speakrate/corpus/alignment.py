"""Directories of phone and word times: `phones.ctm`, `words.ctm` and `failed.tsv`."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from speakrate.errors import SpeakrateError
from speakrate.formats.ctm import StoredCtm, write_ctm
from speakrate.formats.datadir import Utterance, write_table
from speakrate.formats.json_files import Counts, read_json
from speakrate.formats.table_writer import write_tsv
from speakrate.measures.siegler import AlignedUtterance

Outcomes = dict[str, dict[str, Any]]
"""By utterance id: its `phones`, `words` and `unknown` words, or why it `failed`."""


def write_alignments(shard_paths: list[Path], output_directory: Path) -> Counts:
    """Merge JSON files of `Outcomes`. At least one utterance must be aligned."""

    def iterate_field(field: str) -> Iterator[tuple[str, Any]]:
        for path in shard_paths:
            for utterance_id, outcome in read_json(path).items():
                if field in outcome:
                    yield utterance_id, outcome[field]

    for tier in ("phones", "words"):
        write_ctm(output_directory / f"{tier}.ctm", iterate_field(tier))
    unknown_words = Counter(word for _, words in iterate_field("unknown") for word in words)
    write_table(output_directory / "unknown_words", unknown_words)
    failures = [{"utt": key, "reason": reason} for key, reason in iterate_field("failed")]
    failure_path = output_directory / "failed.tsv"
    write_tsv(failure_path, ["utt", "reason"], failures, guard=True)
    aligned_count = len(StoredCtm(output_directory / "phones.ctm"))
    if failures and not aligned_count:
        raise SpeakrateError(
            f"none of the {len(failures)} utterances could be aligned; for '{failures[0]['utt']}': "
            f"{failures[0]['reason']}. Check the corpus's transcripts or alignments."
        )
    if failures:
        total = aligned_count + len(failures)
        logging.warning("%d of %d not aligned; see %s", len(failures), total, failure_path)
    return {
        "aligned": aligned_count,
        "failed": len(failures),
        "unknown_words": unknown_words.total(),
    }


class AlignedCorpus(Mapping[str, AlignedUtterance]):
    """An alignment directory, read one utterance at a time."""

    def __init__(self, directory: Path, utterances: Mapping[str, Utterance]) -> None:
        self._phones = StoredCtm(directory / "phones.ctm")
        self._words = StoredCtm(directory / "words.ctm")
        self._utterances = utterances

    def __getitem__(self, key: str) -> AlignedUtterance:
        duration = self._utterances[key].duration or 0
        return AlignedUtterance(duration, self._phones[key], self._words.get(key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._phones)

    def __len__(self) -> int:
        return len(self._phones)
