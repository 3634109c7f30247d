"""Sample a corpus's fast and normal speech, by duration percentile."""

from speakrate.compensation.sampling import sample_by_percentile
from speakrate.compensation.utterance_tables import GROUPS_FILE, save_table
from speakrate.corpus.alignment import AlignedCorpus
from speakrate.formats.datadir import read_datadir
from speakrate.measures.durations import DurationModel
from steps.runner import Counts, Input, Job, run_step


def select_rate_groups(
    job: Job,
    *,
    data: Input,
    alignments: Input,
    durations: Input,
    fast_minutes: float | None = None,
    normal_minutes: float | None = None,
    fastest_first: bool = False,
) -> Counts:
    utterances = {utterance.id: utterance for utterance in read_datadir(data)}
    model = DurationModel.load(durations / "durations.json")
    percentiles = {
        key: percentile
        for key, alignment in AlignedCorpus(alignments, utterances).items()
        if (percentile := alignment.compute_duration_percentile(model)) is not None
    }
    minutes = {"fast": fast_minutes, "normal": normal_minutes}
    groups = sample_by_percentile(
        utterances.values(), percentiles, minutes, fastest_first=fastest_first
    )
    save_table(job.output / GROUPS_FILE, groups)
    return {"utterances": groups["group"].value_counts().to_dict()}


if __name__ == "__main__":
    run_step(select_rate_groups)
