"""Score nuclei against a corpus's reference.

With --alignments, the first of the --classes tables that covers their phones defines the vowels.
"""

from speakrate.corpus.scoring import score_corpus
from steps.runner import Counts, Input, Job, Source, run_step
from steps.versioning import ROOT


def score_nuclei(
    job: Job,
    *,
    data: Input,
    nuclei: Input,
    alignments: Input | None = None,
    classes: list[Source] | None = None,
    lexicon: Source | None = None,
) -> Counts:
    return score_corpus(
        data,
        nuclei,
        job.output,
        alignment_directory=alignments,
        class_table_paths=classes or [ROOT / "config/classes/broad.yaml"],
        lexicon_path=lexicon,
    )


if __name__ == "__main__":
    run_step(score_nuclei)
