"""Convert TextGrid, MLF or CTM alignments, or without --source the corpus's own time marks."""

from speakrate.corpus.imported_alignment import import_corpus_alignments
from steps.runner import Counts, Input, Job, Source, run_step


def import_alignments(job: Job, *, data: Input, source: Source | None = None) -> Counts:
    return import_corpus_alignments(data, job.output, source=source, work_directory=job.work)


if __name__ == "__main__":
    run_step(import_alignments)
