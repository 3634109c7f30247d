"""Trains the network that tells English from other languages. It needs the `train` extra."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from speakrate.acoustic.network import Network
from speakrate.detectors.hybrid import HybridRecognizer
from speakrate.hmm.classes import Labels
from speakrate.training.augmentation.reverberation import ReverbBabbleAugmenter
from speakrate.training.augmentation.tempo import Clip, TempoPerturber
from speakrate.training.statistics import Example
from speakrate.training.torch_network import TrainableNetwork
from speakrate.training.training_loop import Objective, Schedule, run_training

_BABBLE_CLIPS = 200
_STATISTICS_CLIPS = 64
_LOG_TEMPO_DEVIATION = 0.15
_BANDWIDTH_EXTENSION_PROBABILITY = 0.5
_FRAME_LOSS_WEIGHT = 0.3


class LanguageCorpus(NamedTuple):
    examples: Sequence[Example]
    """Mel power, with broad class labels."""
    is_english: bool


class LanguageBatchMaker:
    """Half the clips are English. A corpus is drawn in proportion to the root of its size."""

    def __init__(self, corpora: Sequence[LanguageCorpus], model: HybridRecognizer) -> None:
        self._corpora = corpora
        self._model = model
        is_english = np.array([corpus.is_english for corpus in corpora], int)
        weights = np.sqrt([len(corpus.examples) for corpus in corpora])
        self._probabilities = weights / np.bincount(is_english, weights)[is_english]
        self._is_english = is_english
        self._cutter = TempoPerturber(model.classes, (), ())
        random = np.random.default_rng(0)
        self._voices = np.stack(
            [self._draw_clip(random, None, index % 2).power for index in range(_BABBLE_CLIPS)]
        )
        self._augmenter = ReverbBabbleAugmenter(model.frontend, self._voices)

    def __call__(self, random: np.random.Generator, size: int) -> list[np.ndarray]:
        """The features, the vowel frames, and whether each clip is English."""
        features = []
        vowel_masks = []
        labels = random.integers(2, size=size)
        for is_english in labels:
            clip = self._draw_clip(random, self._augmenter, is_english)
            is_vowel = self._model.classes.is_vowel[clip.units]
            draw_background = partial(self._draw_background, random)
            features.append(self._augmenter(random, clip.power, is_vowel, draw_background, False))
            vowel_masks.append(is_vowel)
        return [np.stack(features), np.stack(vowel_masks), labels]

    def _draw_background(self, random: np.random.Generator) -> np.ndarray:
        return self._voices[random.integers(len(self._voices), size=3)].mean(axis=0)

    def _draw_clip(
        self, random: np.random.Generator, augmenter: ReverbBabbleAugmenter | None, is_english: int
    ) -> Clip:
        probabilities = self._probabilities * (self._is_english == is_english)

        def draw_example() -> Example:
            examples = self._corpora[random.choice(len(probabilities), p=probabilities)].examples
            power, labels = examples[int(random.integers(len(examples)))]
            if augmenter and random.random() < _BANDWIDTH_EXTENSION_PROBABILITY:
                power = augmenter.channels.extend_bandwidth(random, power)
            return _change_tempo(power, labels, np.exp(random.normal(0, _LOG_TEMPO_DEVIATION)))

        bands = self._model.frontend.bands
        return self._cutter.make_clip(random, draw_example, bands, perturbed=False)


def _change_tempo(power: np.ndarray, labels: Labels, tempo: float) -> Example:
    bounds = np.ceil(labels.bounds / tempo).astype(int)
    frames = (np.arange(bounds[-1]) * tempo).astype(int)
    return power.take(frames, axis=0, mode="clip"), Labels(labels.units, bounds)


def train_language_network(
    corpora: Sequence[LanguageCorpus],
    initial_model: HybridRecognizer,
    schedule: Schedule,
    *,
    checkpoint: Path,
    threads: int,
) -> Network:
    """`initial_model`'s network, fine-tuned to one output: the log odds of English."""
    make_batch = LanguageBatchMaker(corpora, initial_model)
    initial_network = initial_model.network.append_output(0.0).select_outputs([-1])
    network = TrainableNetwork(initial_network.architecture, initial_model.frontend.bands, 1)
    features, *_ = make_batch(np.random.default_rng(schedule.seed), _STATISTICS_CLIPS)
    network.load_weights(initial_network, torch.tensor(features))
    objective = Objective(make_batch, _compute_losses)
    run_training(network, objective, schedule, checkpoint=checkpoint, threads=threads)
    return network.export_network()


def _compute_losses(logits: Tensor, targets: Sequence[Tensor]) -> dict[str, Tensor]:
    is_vowel, is_english = (target.float() for target in targets)
    weights = is_vowel / is_vowel.sum(dim=1, keepdim=True).clamp(min=1)
    frame_logits = logits[..., 0]
    frame_losses = functional.binary_cross_entropy_with_logits(
        frame_logits, is_english[:, None].expand_as(frame_logits), reduction="none"
    )
    clip_logits = (weights * frame_logits).sum(dim=1)
    return {
        "clip": functional.binary_cross_entropy_with_logits(clip_logits, is_english),
        "frame": _FRAME_LOSS_WEIGHT * (weights * frame_losses).sum(dim=1).mean(),
    }
