"""Decode each utterance in --groups to a word lattice, `UTTERANCE.npz`."""

import shutil

from speakrate.compensation.recognition import write_lattices
from speakrate.compensation.utterance_tables import read_grouped_utterances
from steps.runner import AudioInput, Counts, Input, Job, run_step


def decode_word_lattices(job: Job, *, data: AudioInput, groups: Input) -> Counts:
    _, utterances = read_grouped_utterances(groups, data)
    checkpoints = job.work / "lattices"
    write_lattices(checkpoints, utterances, jobs=job.threads)
    shutil.copytree(checkpoints, job.output, dirs_exist_ok=True)
    return {"utterances": len(utterances)}


if __name__ == "__main__":
    run_step(decode_word_lattices)
