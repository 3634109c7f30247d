"""Estimate the class bigram of the training speakers, and add --vowel-bonus nats to each vowel."""

from speakrate.training.corpus_labels import train_class_bigram
from steps.runner import Counts, Input, Job, run_step


def train_bigram(job: Job, *, labels: list[Input], vowel_bonus: float = 0.0) -> Counts:
    return train_class_bigram(labels, job.output / "bigram.arpa", vowel_bonus=vowel_bonus)


if __name__ == "__main__":
    run_step(train_bigram)
