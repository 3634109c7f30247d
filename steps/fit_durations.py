"""Fit a duration histogram for each phone. --alignments has a directory for each corpus."""

from speakrate.formats.ctm import StoredCtm
from speakrate.measures.durations import DurationModel
from steps.runner import Counts, Input, Job, run_step


def fit_durations(job: Job, *, alignments: list[Input]) -> Counts:
    corpora = (StoredCtm(directory / "phones.ctm") for directory in alignments)
    model = DurationModel.fit(
        phone for corpus in corpora for phones in corpus.values() for phone in phones
    )
    model.save(job.output / "durations.json")
    return {"phones": len(model.counts), "tokens": sum(map(sum, model.counts.values()))}


if __name__ == "__main__":
    run_step(fit_durations)
