"""Decibels and smooth random gains."""

import numpy as np


def db_to_power(decibels: float) -> float:
    return 10 ** (decibels / 10)


def sample_power_ratio(random: np.random.Generator, decibel_range: tuple[float, float]) -> float:
    return db_to_power(random.uniform(*decibel_range))


def sample_gain_curve(
    random: np.random.Generator, length: int, knot_count: int, decibels: float
) -> np.ndarray:
    """Power gains, interpolated between knots with a standard deviation of `decibels`."""
    knots = random.normal(0, decibels, knot_count)
    curve = np.interp(np.linspace(0, knot_count - 1, length), np.arange(knot_count), knots)
    return (10 ** (curve / 10)).astype(np.float32)
