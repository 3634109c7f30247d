"""Find each lattice's best path and its nuclei, at each grammar scale."""

from speakrate.corpus.gmm_models import merge_bands
from speakrate.corpus.lattices import rescore_corpus
from steps.runner import Counts, Input, Job, run_step


def rescore_lattices(
    job: Job, *, lattices: Input, bands: list[Input], scales: list[float]
) -> Counts:
    return rescore_corpus(lattices, job.output, merge_bands(bands), scales)


if __name__ == "__main__":
    run_step(rescore_lattices)
