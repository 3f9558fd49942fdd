"""A mean over rooms, and how far it can be trusted."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """The interval is `mean` ± `margin`. The margin is NaN for fewer than two values."""

    mean: float
    margin: float
    size: int


def intervals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rooms, ...) -> the mean and Student's margin, each (...), of what is not NaN."""
    count = np.isfinite(values).sum(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, 0) / count
        variance = np.nansum((values - mean) ** 2, 0) / (count - 1)
        return mean, stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.sqrt(variance / count)


def estimate(values: np.ndarray) -> Estimate:
    mean, margin = intervals(values)
    return Estimate(float(mean), float(margin), int(np.isfinite(values).sum()))
