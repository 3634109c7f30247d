"""Fits the language check's weights on held-out speakers and languages of its training corpora.

usage: python -m benchmarks.tune_language_check recipes/english/corpora.yaml
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import expit

from speakrate.asr.aligner import SAMPLE_RATE
from speakrate.asr.language_check import (
    MIN_ENGLISH_PROBABILITY,
    MIN_NUCLEUS_COUNT,
    LanguageFeatures,
    recognize_and_score,
)
from speakrate.asr.pieces import detect_speech
from speakrate.audio.recording import Channel
from speakrate.formats.datadir import Utterance
from speakrate.speakers.utterances import load_utterance_audio
from utils.train_english_classifier import read_split_corpora

CLIPS_PER_CORPUS = {True: 40, False: 24}  # By `is_english`.
MAX_SECONDS = 5
CONDITIONS = "as recorded", "noise", "as recorded", "telephone"
TELEPHONE_SAMPLE_RATE = 8000
SNR_DB = 10, 20
WEIGHT_PENALTY = 0.002


def apply_condition(samples: np.ndarray, condition: str, seed: int) -> np.ndarray:
    if condition == "telephone":
        narrowband = soxr.resample(samples, SAMPLE_RATE, TELEPHONE_SAMPLE_RATE)
        return soxr.resample(narrowband, TELEPHONE_SAMPLE_RATE, SAMPLE_RATE)
    if condition == "noise":
        generator = np.random.default_rng(seed)
        noise = lfilter([1], [1, -0.9], generator.normal(size=len(samples)))
        gain = samples.std() / noise.std() / 10 ** (generator.uniform(*SNR_DB) / 20)
        return (samples + gain * noise).astype(np.float32)
    return samples


def iterate_clips(utterances: list[Utterance]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """In random order, the samples and nuclei of those that are long enough to be judged."""
    for index, utterance in enumerate(random.Random(0).sample(utterances, len(utterances))):
        ((_, channel),) = load_utterance_audio([replace(utterance, channel=0)])
        samples = channel.samples(SAMPLE_RATE)[: MAX_SECONDS * SAMPLE_RATE]
        samples = apply_condition(samples, CONDITIONS[index % len(CONDITIONS)], index)
        nuclei = detect_speech(Channel.from_array(samples, SAMPLE_RATE)).nuclei
        if len(nuclei) >= MIN_NUCLEUS_COUNT:
            yield samples, nuclei


def fit_logistic_regression(features: np.ndarray, is_english: np.ndarray) -> np.ndarray:
    """The weights and then the bias, with the two classes weighted equally."""
    inputs = np.column_stack([features, np.ones(len(features))])
    weights = 0.5 / np.bincount(is_english)[is_english.astype(int)]

    def compute_loss(parameters: np.ndarray) -> float:
        losses = np.logaddexp(0, np.where(is_english, -1, 1) * (inputs @ parameters))
        return weights @ losses + WEIGHT_PENALTY * parameters[:-1] @ parameters[:-1]

    return minimize(compute_loss, np.zeros(inputs.shape[1])).x


def main(corpora_path: str) -> None:
    rows = [
        (corpus.path, corpus.is_english, *recognize_and_score(*clip, None)[1].features)
        for corpus in read_split_corpora(Path(corpora_path))
        for clip in islice(iterate_clips(corpus.held_out), CLIPS_PER_CORPUS[corpus.is_english])
    ]
    table = pd.DataFrame(rows, columns=["corpus", "is_english", *LanguageFeatures._fields])
    features = table[list(LanguageFeatures._fields)].to_numpy()
    *weights, bias = fit_logistic_regression(features, table["is_english"].to_numpy()).round(2)
    table["refused"] = expit(features @ weights + bias) < MIN_ENGLISH_PROBABILITY
    print(LanguageFeatures(*map(float, weights)), f"bias {bias}")
    print(table.groupby(["is_english", "corpus"]).mean().round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
