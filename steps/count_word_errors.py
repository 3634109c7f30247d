"""Rescore the lattices with each language weight and insertion penalty, and count word errors."""

from speakrate.compensation.band_tuning import write_error_counts
from speakrate.compensation.utterance_tables import GROUPS_FILE, load_table
from steps.runner import Counts, Input, Job, run_step


def count_word_errors(job: Job, *, groups: Input, lattices: Input) -> Counts:
    sample = load_table(groups / GROUPS_FILE)
    write_error_counts(job.output, sample, lattices, jobs=job.threads)
    return {"utterances": len(sample)}


if __name__ == "__main__":
    run_step(count_word_errors)
