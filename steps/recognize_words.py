"""Recognise a corpus, or a random --minutes of it, into a Kaldi `text` file."""

from speakrate.compensation.recognition import recognize_utterances
from speakrate.compensation.sampling import shuffle_utterances, take_minutes
from speakrate.formats.datadir import read_datadir, write_table
from steps.runner import AudioInput, Counts, Job, run_step


def recognize_words(job: Job, *, data: AudioInput, minutes: float | None = None) -> Counts:
    utterances = take_minutes(shuffle_utterances(read_datadir(data)), minutes)
    hypotheses = recognize_utterances(utterances, work_directory=job.work, jobs=job.threads)
    write_table(job.output / "text", hypotheses)
    return {"utterances": len(utterances), "hours": sum(u.duration or 0 for u in utterances) / 3600}


if __name__ == "__main__":
    run_step(recognize_words)
