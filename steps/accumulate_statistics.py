"""Accumulate adaptation statistics of fast speech, normal speech and fast words."""

from speakrate.compensation.corpus_statistics import write_statistics
from speakrate.compensation.utterance_tables import GROUPS_FILE, load_table
from speakrate.corpus.alignment import AlignedCorpus
from speakrate.formats.datadir import read_datadir
from speakrate.measures.durations import DurationModel
from steps.runner import AudioInput, Counts, Input, Job, run_step


def accumulate_statistics(
    job: Job, *, data: AudioInput, alignments: Input, durations: Input, groups: Input
) -> Counts:
    utterances = {utterance.id: utterance for utterance in read_datadir(data)}
    frame_counts = write_statistics(
        job.output,
        utterances,
        AlignedCorpus(alignments, utterances),
        load_table(groups / GROUPS_FILE),
        DurationModel.load(durations / "durations.json"),
        jobs=job.threads,
    )
    return {"frames": frame_counts}


if __name__ == "__main__":
    run_step(accumulate_statistics)
