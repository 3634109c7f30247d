"""Word errors of a recognizer."""

from collections import Counter
from collections.abc import Iterable, Sequence

import jiwer

ERRORS = ["substitutions", "deletions", "insertions"]
Words = Sequence[str]


def count_errors(reference: Words, hypothesis: Words) -> dict[str, int]:
    alignment = jiwer.process_words(" ".join(reference), " ".join(hypothesis))
    return {"words": len(reference)} | {kind: getattr(alignment, kind) for kind in ERRORS}


def find_frequent_deletions(pairs: Iterable[tuple[Words, Words]]) -> list[str]:
    """The words, or phones, that hypotheses delete more often than the average."""
    occurrences: Counter[str] = Counter()
    deletions: Counter[str] = Counter()
    for reference, hypothesis in pairs:
        occurrences.update(reference)
        for chunk in jiwer.process_words(" ".join(reference), " ".join(hypothesis)).alignments[0]:
            if chunk.type == "delete":
                deletions.update(reference[chunk.ref_start_idx : chunk.ref_end_idx])
    return sorted(
        w
        for w in deletions
        if deletions[w] * occurrences.total() > deletions.total() * occurrences[w]
    )
