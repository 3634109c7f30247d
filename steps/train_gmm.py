"""Train one band's GMM-HMM. --features and --labels have a directory for each corpus.

--gmm '{"mixtures": 8}' overrides the `gmm` section of config/config.yaml.
"""

from speakrate.corpus.features import read_frontend
from speakrate.training.gmm_bands import train_gmm_band
from speakrate.training.gmm_trainer import GmmSettings
from steps.config import merge_with_defaults
from steps.runner import Counts, Input, Job, run_step


def train_gmm(
    job: Job, *, features: list[Input], labels: list[Input], bigram: Input, gmm: dict | None = None
) -> Counts:
    return train_gmm_band(
        features,
        labels,
        job.output,
        bigram_path=bigram / "bigram.arpa",
        frontend=read_frontend(features[0]),
        settings=GmmSettings(**merge_with_defaults("gmm", gmm)),
        work_directory=job.work,
        jobs=job.threads,
    )


if __name__ == "__main__":
    run_step(train_gmm)
