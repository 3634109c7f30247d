"""Trains the hybrid model's network. It needs the `train` extra."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from speakrate.acoustic.network import Architecture, Network
from speakrate.training.batches import Batch
from speakrate.training.losses import INITIAL_EVENT_BIAS, compute_losses, get_loss_weight
from speakrate.training.torch_network import TrainableNetwork
from speakrate.training.training_loop import Objective, Schedule, run_training

MakeBatch = Callable[[np.random.Generator, int], Batch]

_STATISTICS_CLIPS = 64


def train_network(
    make_batch: MakeBatch,
    architecture: Architecture,
    bands: int,
    output_counts: tuple[int, int],
    schedule: Schedule,
    *,
    checkpoint: Path,
    threads: int,
    last_step: int,
    initial_network: Network | None = None,
) -> tuple[Network, list[float]]:
    """The network after `last_step` steps, and its loss at each checkpoint.

    `output_counts` are the numbers of classes and of phones. Training resumes from `checkpoint` if
    that exists, and otherwise starts from `initial_network`, or from random weights.
    """
    class_count, phone_count = output_counts
    torch.manual_seed(schedule.seed)
    network = TrainableNetwork(architecture, bands, class_count + 2 + phone_count)
    network.bias.data[class_count : class_count + 2] = INITIAL_EVENT_BIAS
    if initial_network and not checkpoint.exists():
        sample = make_batch(np.random.default_rng(schedule.seed), _STATISTICS_CLIPS)
        network.load_weights(initial_network, torch.tensor(sample.features))
    objective = Objective(
        partial(_make_compact_batch, make_batch),
        partial(compute_losses, class_count=class_count),
        get_loss_weight,
    )
    history = run_training(
        network, objective, schedule, checkpoint=checkpoint, threads=threads, last_step=last_step
    )
    return network.export_network(), history


def _make_compact_batch(make_batch: MakeBatch, random: np.random.Generator, size: int) -> Batch:
    """16 bits a value halve the transfer from the worker processes."""
    batch = make_batch(random, size)
    arrays = (array.astype(np.float16 if array.dtype.kind == "f" else np.int16) for array in batch)
    return Batch(*arrays)._replace(preference=batch.preference.astype(np.float32))
