"""Recognise the rate groups with one variant, and count its word errors.

A variant that changes the frame rate needs --rates and --adaptation-rates.
"""

from speakrate.compensation.recognition import recognize_groups
from speakrate.compensation.utterance_tables import RATES_FILE, load_table, read_grouped_utterances
from steps.runner import AudioInput, Counts, Input, Job, run_step


def run_trial(
    job: Job,
    *,
    data: AudioInput,
    groups: Input,
    variant: Input,
    rates: Input | None = None,
    adaptation_rates: Input | None = None,
) -> Counts:
    table, utterances = read_grouped_utterances(groups, data)
    trial = recognize_groups(
        utterances,
        table,
        variant,
        rates=load_table(rates / RATES_FILE) if rates else None,
        adaptation_rates=load_table(adaptation_rates / RATES_FILE) if adaptation_rates else None,
        work_directory=job.work,
        jobs=job.threads,
    )
    trial.save(job.output)
    return {column: int(trial.table[column].sum()) for column in ("words", "errors")}


if __name__ == "__main__":
    run_step(run_trial)
