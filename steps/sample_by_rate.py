"""Sample --words words at random or, with --extremes, each of the fastest and slowest speech."""

from speakrate.asr.lexicon import load_lexicon
from speakrate.compensation.sampling import sample_by_syllable_rate
from speakrate.compensation.utterance_tables import GROUPS_FILE, save_table
from speakrate.formats.datadir import read_datadir
from steps.runner import Counts, Input, Job, Source, run_step


def sample_by_rate(
    job: Job, *, data: Input, words: int, extremes: bool = False, lexicon: Source | None = None
) -> Counts:
    sample = sample_by_syllable_rate(
        read_datadir(data), load_lexicon(lexicon), words, extremes=extremes
    )
    save_table(job.output / GROUPS_FILE, sample)
    return {"words": sample.groupby("group")["words"].sum().to_dict()}


if __name__ == "__main__":
    run_step(sample_by_rate)
