"""The training loop of every network, on a GPU if PyTorch finds one. It needs the `train` extra."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from speakrate.errors import SpeakrateError
from speakrate.formats.text import write_atomically
from speakrate.training.optimizer import Optimizer
from speakrate.training.torch_network import TrainableNetwork

_STEPS_PER_CHECKPOINT = {"cpu": 100, "cuda": 500}
_WARM_UP_STEPS = 50
_DECAY_SHARE = 2 / 3
_CPU_REPLICAS = 2


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    seed: int

    def get_learning_rate(self, step: int) -> float:
        """A linear warm-up, a plateau, and a linear decay to zero."""
        decay = (1 - step / self.steps) / _DECAY_SHARE
        return self.learning_rate * min((step + 1) / _WARM_UP_STEPS, 1, decay)


class Objective(NamedTuple):
    """What a network learns."""

    make_batch: Callable[[np.random.Generator, int], Sequence[np.ndarray]]
    """Arrays with one row for each clip: the network's inputs, and then the targets."""
    compute_losses: Callable[[Tensor, Sequence[Tensor]], dict[str, Tensor]]
    """By name, from the logits and the targets."""
    get_loss_weight: Callable[[str, float], float] = lambda _name, _progress: 1.0
    """From a loss's name, and the share of the steps that are done."""
    input_count: int = 1


def run_training(
    network: TrainableNetwork,
    objective: Objective,
    schedule: Schedule,
    *,
    checkpoint: Path,
    threads: int,
    last_step: int | None = None,
) -> list[float]:
    """Train `network` in place, and return its loss at each checkpoint.

    Training resumes from `checkpoint` if that exists, and stops early at `last_step`.
    """
    trainer = _Trainer(network, objective, schedule, threads)
    if checkpoint.exists():
        trainer.load_checkpoint(checkpoint)
    trainer.run_steps(last_step or schedule.steps, checkpoint)
    return trainer.history


class _Trainer:
    def __init__(
        self, network: TrainableNetwork, objective: Objective, schedule: Schedule, threads: int
    ) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = network.to(self._device)
        self._objective = objective
        self._schedule = schedule
        self._threads = threads
        # bfloat16 is half as fast again on a CPU that has it, and far slower on one that has not.
        self._in_bfloat16 = self._device.type == "cpu" and bool(
            torch.cpu.get_capabilities().get("avx512_bf16")
        )
        self._optimizer = Optimizer(network, torch.bfloat16 if self._in_bfloat16 else torch.float32)
        self._step = 0
        self.history: list[float] = []

    def load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, map_location=self._device, weights_only=True)
        self._network.load_state_dict(state["network"])
        self._optimizer.load_state(state["optimizer"])
        self._step = state["step"]
        self.history = state["history"]

    def run_steps(self, last_step: int, checkpoint: Path) -> None:
        replicas = self._make_replicas()
        batches = self._load_batches(last_step, len(replicas))
        losses: list[dict[str, Tensor]] = []
        start_time = time.monotonic()
        worker_count = min(self._threads, len(replicas))
        with ThreadPoolExecutor(worker_count, initializer=self._configure_thread) as pool:
            for shards in batches:
                results = list(pool.map(self._compute_gradients, replicas, shards))
                losses += [loss for loss, _ in results]
                pool.submit(self._update_weights, [gradients for _, gradients in results]).result()
                self._step += 1
                interval = _STEPS_PER_CHECKPOINT[self._device.type]
                if self._step == last_step or self._step % interval == 0:
                    self._record_losses(losses, time.monotonic() - start_time)
                    self._save_checkpoint(checkpoint)
                    losses = []

    def _make_replicas(self) -> list[TrainableNetwork]:
        """On a CPU, half a batch for each of two threads is faster than two threads on the whole.

        A replica shares the weights but not the running statistics, which both would update.
        """
        count = min(_CPU_REPLICAS, self._schedule.batch) if self._device.type == "cpu" else 1
        shared: dict[int, Any] = {id(weight): weight for weight in self._network.parameters()}
        return [self._network, *(deepcopy(self._network, dict(shared)) for _ in range(count - 1))]

    def _load_batches(self, last_step: int, shard_count: int) -> Iterable[list[list[np.ndarray]]]:
        """From other processes, since augmentation is mostly Python and would hold the GIL."""
        spare_cores = self._threads - 1
        return DataLoader(
            range(self._step, last_step),
            batch_size=None,
            collate_fn=partial(
                _draw_shards, self._objective.make_batch, self._schedule, shard_count
            ),
            num_workers=min(spare_cores, 1) if self._device.type == "cpu" else spare_cores,
        )

    def _configure_thread(self) -> None:
        torch.set_num_threads(max(self._threads // _CPU_REPLICAS, 1))
        torch.set_flush_denormal(True)  # Denormal gradients would slow a CPU many times over.

    def _compute_gradients(
        self, network: TrainableNetwork, batch: list[np.ndarray]
    ) -> tuple[dict[str, Tensor], tuple[Tensor, ...]]:
        objective = self._objective
        arrays = (torch.from_numpy(array).to(self._device) for array in batch)
        tensors = [array.float() if array.is_floating_point() else array.long() for array in arrays]
        with torch.autocast("cpu", torch.bfloat16, enabled=self._in_bfloat16):
            logits = network(*tensors[: objective.input_count]).float()
        losses = objective.compute_losses(logits, tensors[objective.input_count :])
        progress = self._step / self._schedule.steps
        total = sum(objective.get_loss_weight(name, progress) * x for name, x in losses.items())
        gradients = torch.autograd.grad(total, list(network.parameters()))
        return {name: loss.detach() for name, loss in losses.items()}, gradients

    def _update_weights(self, gradients: list[tuple[Tensor, ...]]) -> None:
        for parameter, *parts in zip(self._network.parameters(), *gradients, strict=True):
            parameter.grad = reduce(torch.add, parts)
        self._optimizer.apply_gradients(self._schedule.get_learning_rate(self._step))

    def _record_losses(self, losses: list[dict[str, Tensor]], seconds: float) -> None:
        means = {name: torch.stack([x[name] for x in losses]).mean().item() for name in losses[0]}
        if not np.isfinite(total := sum(means.values())):
            raise SpeakrateError(
                f"training diverged before step {self._step}. Lower `learning_rate` from "
                f"{self._schedule.learning_rate}."
            )
        self.history.append(total)
        summary = ", ".join(f"{name} loss {mean:.4f}" for name, mean in means.items())
        logging.info(
            "step %d: %s; %.0f%% done on %s, %.0f s",
            *(self._step, summary, 100 * self._step / self._schedule.steps, self._device, seconds),
        )

    def _save_checkpoint(self, path: Path) -> None:
        state = {
            "network": self._network.state_dict(),
            "optimizer": self._optimizer.get_state(),
            "step": self._step,
            "history": self.history,
        }
        with write_atomically(path) as temporary:
            torch.save(state, temporary)


def _draw_shards(
    make_batch: Callable[[np.random.Generator, int], Sequence[np.ndarray]],
    schedule: Schedule,
    shard_count: int,
    step: int,
) -> list[list[np.ndarray]]:
    """A step's batch depends only on the seed and the step."""
    batch = make_batch(np.random.default_rng([schedule.seed, step]), schedule.batch)
    return [
        [np.ascontiguousarray(array[shard::shard_count]) for array in batch]
        for shard in range(shard_count)
    ]
