"""Estimate the syllable rates of the utterances in --groups, with no transcript."""

from speakrate.compensation.blind_rates import estimate_rates
from speakrate.compensation.utterance_tables import RATES_FILE, read_grouped_utterances, save_table
from steps.runner import AudioInput, Counts, Input, Job, Model, run_step


def estimate_blind_rates(job: Job, *, data: AudioInput, groups: Input, model: Model) -> Counts:
    table, utterances = read_grouped_utterances(groups, data)
    save_table(job.output / RATES_FILE, table[["group"]].join(estimate_rates(utterances, model)))
    return {"utterances": len(utterances)}


if __name__ == "__main__":
    run_step(estimate_blind_rates)
