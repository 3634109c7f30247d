"""Apply the technique of every trial that beat --baseline on --group, `fast` or `normal`."""

from speakrate.compensation.trials import Trial, combine_settings
from speakrate.compensation.variants import write_variant
from speakrate.formats.datadir import read_datadir
from steps.runner import Counts, Input, Job, run_step


def combine_variants(
    job: Job, *, data: Input, statistics: Input, baseline: Input, trials: list[Input], group: str
) -> Counts:
    transcripts = (utterance.text for utterance in read_datadir(data))
    baseline_trial = Trial.load(baseline)
    settings = combine_settings(baseline_trial, list(map(Trial.load, trials)), group)
    return vars(write_variant(job.output, settings, statistics, transcripts, baseline_trial))


if __name__ == "__main__":
    run_step(combine_variants)
