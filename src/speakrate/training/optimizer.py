"""Muon for the hidden layers' weights, and Adam for the other parameters."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from speakrate.training.torch_network import TrainableNetwork

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
_UPDATE_RMS = 0.2  # About that of Adam's updates, so that the two share a learning rate.


class Optimizer:
    """PyTorch's own Muon always computes in bfloat16, which most CPUs only emulate."""

    def __init__(self, network: TrainableNetwork, dtype: torch.dtype) -> None:
        self._dtype = dtype
        hidden = [layer.conv.weight for layer in network.layers[:-1]]
        others = [p for p in network.parameters() if all(p is not weight for weight in hidden)]
        self._adam = torch.optim.Adam(others)
        # Weights of one shape are orthogonalised together, which saves kernel launches on a GPU.
        by_shape = defaultdict(list)
        for weight in hidden:
            by_shape[weight.shape].append(weight)
        self._groups = list(by_shape.values())
        self._momenta = [torch.zeros_like(torch.stack(group).flatten(2)) for group in self._groups]

    @torch.no_grad()
    def apply_gradients(self, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        for weights, momentum in zip(self._groups, self._momenta, strict=True):
            gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
            momentum.mul_(_MOMENTUM).add_(gradients)
            updates = _orthogonalise(gradients + _MOMENTUM * momentum, self._dtype)
            step_size = _UPDATE_RMS * learning_rate * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - learning_rate * _WEIGHT_DECAY)
                weight.sub_(update.view_as(weight), alpha=step_size)

    def get_state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def load_state(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._momenta = state["momenta"]


def _orthogonalise(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        factor = gram.baddbmm(gram, gram, beta=cubic, alpha=quintic)
        matrices = matrices.baddbmm(factor, matrices, beta=linear)
    return matrices
