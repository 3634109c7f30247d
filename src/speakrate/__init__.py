"""Measure how fast people speak, from audio alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    from speakrate.estimation.api import estimate, estimate_batch
    from speakrate.estimation.metrics import RateMetrics, metrics
    from speakrate.estimation.results import Estimate, Estimates
    from speakrate.estimation.streaming import StreamingEstimator

__version__ = "0.6.0"

__all__ = [
    "Estimate",
    "Estimates",
    "RateMetrics",
    "SpeakrateError",
    "StreamingEstimator",
    "estimate",
    "estimate_batch",
    "metrics",
]

_MODULE_BY_NAME = {
    "estimate": "estimation.api",
    "estimate_batch": "estimation.api",
    "metrics": "estimation.metrics",
    "RateMetrics": "estimation.metrics",
    "StreamingEstimator": "estimation.streaming",
    "Estimate": "estimation.results",
    "Estimates": "estimation.results",
}


def __getattr__(name: str) -> Any:
    """Import lazily, so that `import speakrate` does not load NumPy."""
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'speakrate' has no attribute '{name}'")
    return getattr(import_module(f"speakrate.{_MODULE_BY_NAME[name]}"), name)
