"""The head over a frozen encoder in PyTorch, and its training."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from speakrate.acoustic.encoder import PROJECTED_SIZE
from speakrate.acoustic.network import Architecture, Network
from speakrate.training.encoded_examples import draw_clips
from speakrate.training.losses import INITIAL_EVENT_BIAS, compute_losses, get_loss_weight
from speakrate.training.torch_network import TrainableNetwork
from speakrate.training.training_loop import Objective, Schedule, run_training

_ARCHITECTURE = Architecture(channels=96, before=(1,), coarse=(1, 2), after=(1,))
_CHANNEL_DROPOUT = 0.15
_STATISTICS_CLIPS = 128
_MIN_DEVIATION = 1e-3


class _Head(TrainableNetwork):
    def __init__(self, sample: Tensor, bands: int, outputs: int) -> None:
        """`sample` has typical encoder outputs, by which the projection's input is standardised."""
        super().__init__(_ARCHITECTURE, bands + PROJECTED_SIZE, outputs)
        deviation, mean = torch.std_mean(sample, dim=(0, 1))
        self.mean = nn.Buffer(mean)
        self.scale = nn.Buffer(1 / deviation.clamp(min=_MIN_DEVIATION))
        self.projection = nn.Linear(len(mean), 2 * PROJECTED_SIZE)

    def forward(self, *inputs: Tensor) -> Tensor:
        """`inputs` are the encoder's outputs, each clip's dropout mask and the mel features."""
        encoded, channel_mask, features = inputs
        projected = self.projection((encoded - self.mean) * (self.scale * channel_mask))
        by_frame = projected.view(len(encoded), -1, PROJECTED_SIZE)
        return super().forward(torch.cat([features, by_frame], dim=2))

    @torch.no_grad()
    def export_projection(self) -> np.ndarray:
        weights = self.projection.weight.T * self.scale[:, None]
        bias = self.projection.bias - self.mean @ weights
        return torch.vstack([weights, bias]).cpu().numpy()


def train_head(
    shards: Sequence[np.ndarray],
    output_counts: tuple[int, int],
    schedule: Schedule,
    *,
    checkpoint: Path,
    threads: int,
) -> tuple[Network, np.ndarray, list[float]]:
    """The head, its projection and its losses. `output_counts` are of classes and of phones."""
    class_count, phone_count = output_counts
    torch.manual_seed(schedule.seed)
    sample, batch = draw_clips(shards, np.random.default_rng(schedule.seed), _STATISTICS_CLIPS)
    bands = batch.features.shape[2]
    head = _Head(torch.from_numpy(sample).float(), bands, class_count + 2 + phone_count)
    head.bias.data[class_count : class_count + 2] = INITIAL_EVENT_BIAS
    objective = Objective(
        partial(_make_batch, shards),
        partial(compute_losses, class_count=class_count),
        get_loss_weight,
        input_count=3,
    )
    history = run_training(head, objective, schedule, checkpoint=checkpoint, threads=threads)
    return head.export_network(), head.export_projection(), history


def _make_batch(
    shards: Sequence[np.ndarray], random: np.random.Generator, size: int
) -> list[np.ndarray]:
    """Dropout is drawn here, since PyTorch's generator is neither resumed nor thread-ordered."""
    encoded, batch = draw_clips(shards, random, size)
    is_kept = random.random((size, 1, encoded.shape[2])) >= _CHANNEL_DROPOUT
    return [encoded, is_kept / np.float32(1 - _CHANNEL_DROPOUT), *batch]
