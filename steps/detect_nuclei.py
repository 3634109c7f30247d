"""Detect nuclei in audio, with a trained --network or any ready --model."""

from speakrate.corpus.detection import detect_corpus_nuclei
from speakrate.defaults import DEFAULT_MODEL
from steps.runner import AudioInput, Counts, Input, Job, Model, run_step


def detect_nuclei(
    job: Job, *, data: AudioInput, network: Input | None = None, model: Model | None = None
) -> Counts:
    return detect_corpus_nuclei(
        data, job.output, network or model or DEFAULT_MODEL, jobs=job.threads
    )


if __name__ == "__main__":
    run_step(detect_nuclei)
