"""Write each technique's word error rates. --test and --tune map names to --trials."""

from pathlib import Path

from speakrate.compensation.trials import Trial
from speakrate.compensation.utterance_tables import RATES_FILE, load_table
from speakrate.reports.fast_speech import write_fast_speech_report
from steps.runner import Counts, Input, Job, run_step


def write_fast_report(
    job: Job,
    *,
    trials: list[Input],
    test: dict,
    tune: dict,
    test_rates: Input,
    tune_rates: Input,
    corpus: str,
    note: str = "",
) -> Counts:
    loaded = {directory: Trial.load(directory) for directory in trials}
    count = write_fast_speech_report(
        job.output,
        corpus=corpus,
        note=note,
        test={name: loaded[Path(directory)] for name, directory in test.items()},
        tune={name: loaded[Path(directory)] for name, directory in tune.items()},
        test_rates=load_table(test_rates / RATES_FILE)["articulation_rate"],
        tune_rates=load_table(tune_rates / RATES_FILE)["articulation_rate"],
    )
    return {"systems": count}


if __name__ == "__main__":
    run_step(write_fast_report)
