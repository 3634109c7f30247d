"""Write a target's tables and plots.

--runs '{"name": "mine", "settings": {}, "scores": {"CORPUS": "DIR"}}' has the fields of
speakrate.reports.runs.Run. --inputs lists the directories that the runs name, for the manifest.
"""

from speakrate.reports.experiment import Experiment, write_experiment_report
from speakrate.reports.runs import Run
from steps.runner import Counts, Input, Job, run_step


def write_report(
    job: Job,
    *,
    target: str,
    runs: list[dict],
    corpora: list[str],
    by_phone: list[str] | None = None,
    formats: dict | None = None,
    notes: list[str] | None = None,
    inputs: list[Input] | None = None,
) -> Counts:
    experiment = Experiment(
        target, [Run(**run) for run in runs], corpora, by_phone or [], formats or {}, notes or []
    )
    return write_experiment_report(experiment, job.output)


if __name__ == "__main__":
    run_step(write_report)
