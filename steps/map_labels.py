"""Map aligned phones to classes by frame, and hold out a share of the speakers."""

from speakrate.training.corpus_labels import map_corpus_labels
from steps.runner import Counts, Input, Job, Source, run_step


def map_labels(
    job: Job, *, data: Input, alignments: Input, classes: Source, held_out: float
) -> Counts:
    return map_corpus_labels(
        data, alignments, job.output, class_table_path=classes, held_out_share=held_out
    )


if __name__ == "__main__":
    run_step(map_labels)
