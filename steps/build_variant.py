"""Apply one technique to PocketSphinx's models, such as --settings '{"schwa": 2}'.

`speakrate.compensation.techniques` lists each technique's settings.
"""

from speakrate.compensation.trials import Trial
from speakrate.compensation.variants import write_variant
from speakrate.formats.datadir import read_datadir
from steps.runner import Counts, Input, Job, run_step


def build_variant(
    job: Job, *, data: Input, statistics: Input, settings: dict, baseline: Input | None = None
) -> Counts:
    transcripts = (utterance.text for utterance in read_datadir(data))
    trial = Trial.load(baseline) if baseline else None
    return vars(write_variant(job.output, settings, statistics, transcripts, trial))


if __name__ == "__main__":
    run_step(build_variant)
