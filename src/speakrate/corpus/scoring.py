"""Nuclei against a corpus's reference: a row for each utterance and scale, and errors by phone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from speakrate.corpus.nuclei import read_nuclei
from speakrate.corpus.score_tables import PHONE_COUNT_COLUMNS, UTTERANCE_COLUMNS
from speakrate.formats.ctm import StoredCtm
from speakrate.formats.datadir import Utterance, read_datadir, read_table
from speakrate.formats.json_files import Counts, read_json
from speakrate.formats.table_writer import open_table_file, write_tsv
from speakrate.formats.text import write_lines
from speakrate.hmm.classes import read_class_table, select_class_table
from speakrate.measures.scoring import NucleusErrors, mark_nuclei, score_nuclei
from speakrate.segments import Segment

MarkFinder = Callable[[str], list[Segment] | None]
PhoneErrors = dict[tuple[float | None, str], Counter[str]]
"""Counts of each kind of error, by grammar scale and phone."""


def score_corpus(
    data_directory: Path,
    nuclei_directory: Path,
    output_directory: Path,
    *,
    alignment_directory: Path | None = None,
    class_table_paths: Sequence[Path] = (),
    lexicon_path: Path | None = None,
) -> Counts:
    """Score against the first reference that exists.

    These are the corpus's time marks, the alignments, the corpus's syllable counts, and the
    dictionary's count for the transcript. The first class table that covers the alignments' phones
    says which are vowels.
    """
    utterances = {utterance.id: utterance for utterance in read_datadir(data_directory)}
    groups = read_json(data_directory / "groups.json")
    traits = sorted({trait for values in groups.values() for trait in values})
    syllable_counts = read_table(data_directory / "utt2syllables")
    find_marks: MarkFinder | None = None
    if own_marks := StoredCtm(data_directory / "marks.ctm"):
        find_marks = own_marks.get
        reference = "the corpus's time marks"
    elif alignment_directory:
        find_marks = _load_aligned_marks(alignment_directory, class_table_paths)
        reference = "forced alignments (model-labelled)"
    else:
        reference = "the corpus's syllable counts" if syllable_counts else "dictionary syllables"
    if find_marks:
        find_marks = lru_cache(maxsize=1)(find_marks)  # An utterance's scales are consecutive.

    scored_ids = set()
    unscored_ids = set()
    phone_errors: PhoneErrors = defaultdict(Counter)
    table_path = output_directory / "utterances.tsv"
    with open_table_file(table_path, UTTERANCE_COLUMNS + traits, guard=False) as table:
        for key, scale, times in read_nuclei(nuclei_directory):
            utterance = utterances.get(key)
            if utterance is None:  # It has audio, but its labels were unusable.
                continue
            row: dict[str, Any] = {"utt": key, "speaker": utterance.speaker, "scale": scale}
            row |= {"duration": utterance.duration, "detected": len(times)} | groups.get(key, {})
            if find_marks is None:
                row["reference"] = syllable_counts.get(key) or _count_in_text(
                    utterance, lexicon_path
                )
            elif marks := find_marks(key):
                errors = score_nuclei(times, marks)
                row |= _summarize_errors(errors, len(times))
                _add_phone_errors(phone_errors, scale, errors)
            if row.get("reference") is None:
                unscored_ids.add(key)
            else:
                scored_ids.add(key)
                table.write(row)
    _write_phone_errors(output_directory / "phones.tsv", phone_errors)
    write_lines(output_directory / "unscored", sorted(unscored_ids))
    return {
        "reference": reference,
        "scored": len(scored_ids),
        "unscored": len(unscored_ids),
        "skipped": len(read_table(data_directory / "skipped")),
        "traits": traits,
    }


def _load_aligned_marks(directory: Path, class_table_paths: Sequence[Path]) -> MarkFinder:
    path = directory / "phones.ctm"
    with path.open(encoding="utf-8") as file:
        phone_labels = {line.split()[-1] for line in file}
    table = select_class_table(phone_labels, map(read_class_table, class_table_paths), str(path))
    phones = StoredCtm(path)
    return lambda key: mark_nuclei(phones.get(key, []), table, f"'{key}'")


def _count_in_text(utterance: Utterance, lexicon_path: Path | None) -> int | None:
    from speakrate.asr.lexicon import count_syllables, load_lexicon  # Slow, and seldom needed.

    return count_syllables(utterance.text, load_lexicon(lexicon_path)) if utterance.text else None


def _summarize_errors(errors: NucleusErrors, detected_count: int) -> dict[str, int]:
    reference_count = errors.total.total()
    deletion_count = errors.deletions.total()
    return {
        "reference": reference_count,
        "deletions": deletion_count,
        "insertions": detected_count - (reference_count - deletion_count),
    }


def _add_phone_errors(totals: PhoneErrors, scale: float | None, errors: NucleusErrors) -> None:
    for column in PHONE_COUNT_COLUMNS:
        for phone, count in getattr(errors, column).items():
            totals[scale, phone][column] += count


def _write_phone_errors(path: Path, totals: PhoneErrors) -> None:
    rows = (
        {"scale": scale, "phone": phone}
        | {column: counts[column] for column in PHONE_COUNT_COLUMNS}
        for (scale, phone), counts in totals.items()
    )
    write_tsv(path, ["scale", "phone", *PHONE_COUNT_COLUMNS], rows)
