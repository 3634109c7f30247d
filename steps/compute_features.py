"""Compute PLP or mel features as a Kaldi archive.

--frontend '{"kind": "plp", "rate": 16000, "bands": 23, "low": 60, "high": 7600}'
"""

from speakrate.corpus.features import compute_corpus_features
from speakrate.features.frontend import make_frontend
from steps.runner import AudioInput, Counts, Job, run_step


def compute_features(job: Job, *, data: AudioInput, frontend: dict) -> Counts:
    return compute_corpus_features(data, job.output, make_frontend(frontend), jobs=job.threads)


if __name__ == "__main__":
    run_step(compute_features)
