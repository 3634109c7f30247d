"""The network's losses. Its outputs are the classes, a nucleus, a filled pause and the phones."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from speakrate.hmm.classes import IGNORED
from speakrate.training.targets import NO_VOWEL, STRAY_PREFERENCE

INITIAL_EVENT_BIAS = -3.0
"""Of the nucleus and filled-pause outputs, which are rarely on."""

_INITIAL_PHONE_WEIGHT = 0.6
_NUCLEUS_WEIGHT = 12.0
_PLACEMENT_WEIGHT = 0.3
_FILLED_PAUSE_WEIGHT = 8.0
_LOGIT_RANGE = -30, 15


def compute_losses(
    logits: Tensor, targets: Sequence[Tensor], class_count: int
) -> dict[str, Tensor]:
    """The losses by name, per frame. `targets` are a `Batch`'s other fields."""
    classes, phones, filled_pauses, owner, preference = targets
    is_unlabelled = (classes == IGNORED) & (owner == NO_VOWEL)
    nucleus_logits = logits[..., class_count].masked_fill(is_unlabelled, _LOGIT_RANGE[0])
    nucleus_loss = compute_nucleus_loss(nucleus_logits, owner, preference)
    placement_loss = compute_placement_loss(nucleus_logits, owner, preference)
    filled_pause_loss = functional.binary_cross_entropy_with_logits(
        logits[..., class_count + 1],
        (filled_pauses == 1).float(),
        weight=(filled_pauses != IGNORED).float(),
        reduction="sum",
    )
    losses = {
        "class": _compute_cross_entropy(logits[..., :class_count], classes),
        "phone": _compute_cross_entropy(logits[..., class_count + 2 :], phones),
        "nucleus": _NUCLEUS_WEIGHT * (nucleus_loss + _PLACEMENT_WEIGHT * placement_loss),
        "filled pause": _FILLED_PAUSE_WEIGHT * filled_pause_loss,
    }
    return {name: loss / classes.numel() for name, loss in losses.items()}


def get_loss_weight(name: str, progress: float) -> float:
    """The phone loss decays to zero, since the final model has no phone outputs."""
    return _INITIAL_PHONE_WEIGHT * (1 - progress) if name == "phone" else 1.0


def compute_nucleus_loss(logits: Tensor, owner: Tensor, preference: Tensor) -> Tensor:
    """The negative log probability of one nucleus frame in each vowel and none elsewhere.

    Frames are independent. Which frame of a vowel is the nucleus is marginalised, weighted by
    `preference`, so the network need not copy the aligner's timing errors.
    """
    is_owned = owner != NO_VOWEL
    odds = logits.clamp(*_LOGIT_RANGE).exp() * preference
    is_vowel = _sum_by_vowel(is_owned.to(odds.dtype), owner) > 0
    vowel_odds = torch.where(is_vowel, _sum_by_vowel(odds, owner), 1)
    return functional.softplus(logits).sum() - vowel_odds.log().sum()


def compute_placement_loss(logits: Tensor, owner: Tensor, preference: Tensor) -> Tensor:
    """The cross-entropy of the nucleus's position in each vowel, against `preference`.

    Too high a weight flattens the posteriors, and weak ones in noise then sum to false nuclei.
    """

    def normalise_by_vowel(values: Tensor) -> Tensor:
        totals = _sum_by_vowel(values, owner).gather(1, owner.clamp(min=0))
        return values * (owner != NO_VOWEL) / (totals + 1e-15)

    expected = normalise_by_vowel((preference - STRAY_PREFERENCE).clamp(min=0))
    predicted = normalise_by_vowel(logits.clamp(*_LOGIT_RANGE).exp())
    return -(expected * (predicted + 1e-9).log()).sum()


def _sum_by_vowel(values: Tensor, owner: Tensor) -> Tensor:
    """Column `k` is the sum over the frames of vowel `k`."""
    return torch.zeros_like(values).scatter_add(1, owner.clamp(min=0), values * (owner != NO_VOWEL))


def _compute_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    if not logits.numel():
        return logits.new_zeros(())
    return functional.cross_entropy(
        logits.flatten(0, 1), labels.flatten(), ignore_index=IGNORED, reduction="sum"
    )
