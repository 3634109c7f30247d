"""Tune by band of blind rate, and compare with one setting for all rates."""

from speakrate.compensation.band_tuning import RescoredSample
from speakrate.formats.json_files import read_manifest
from speakrate.reports.rate_bands import write_band_comparison
from steps.runner import Counts, Input, Job, run_step


def write_band_report(
    job: Job,
    *,
    tune_errors: Input,
    tune_rates: Input,
    test_errors: Input,
    test_rates: Input,
    corpus: str,
    tune_corpus: str,
    note: str = "",
) -> Counts:
    test = RescoredSample.load(test_errors, test_rates)
    write_band_comparison(
        job.output,
        tune=RescoredSample.load(tune_errors, tune_rates),
        test=test,
        tune_corpus=tune_corpus,
        test_corpus=corpus,
        model=read_manifest(test_rates)["settings"]["model"],
        note=note,
    )
    return {"utterances": len(test.utterances)}


if __name__ == "__main__":
    run_step(write_band_report)
