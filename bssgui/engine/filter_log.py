"""The filters and their beampatterns over time, as arrays for other programs."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.dsp.beampattern import band_patterns
from bssgui.separation.setup import Setup

BUDGET = 256 << 20  # bytes of filters; a long recording is sampled less often
OCTAVES = ((354, 707), (707, 1414), (1414, 2828), (2828, 5657))  # Hz


class FilterLog:
    def __init__(self, setup: Setup, offers: int) -> None:
        """`offers` is how often `offer` will be called."""
        shape = (setup.outputs, len(setup.mics), setup.bins)
        self._setup = setup
        self._stride = math.ceil(offers / max(1, BUDGET // (8 * math.prod(shape))))
        self._filters = np.zeros((math.ceil(offers / self._stride), *shape), np.complex64)
        self._times: list[float] = []
        self._offered = 0

    def offer(self, time: float, filters: np.ndarray) -> None:
        """`filters` are (outputs, mics, bins)."""
        if self._offered % self._stride == 0:
            self._filters[len(self._times)] = filters
            self._times.append(time)
        self._offered += 1

    def save(self, path: Path, outputs: Sequence[int]) -> None:
        """Only these outputs are kept."""
        setup, filters = self._setup, self._filters[: len(self._times), list(outputs)]
        arrays: dict[str, Any] = {
            "times": self._times,
            "sources": np.array(outputs, int) + 1,
            "channels": np.array(setup.mics) + 1,
            "frequencies": setup.frequencies,
            "filters": filters,
        }
        if setup.settings.array and outputs:
            bands = [(low, min(high, setup.rate / 2)) for low, high in OCTAVES]
            positions = setup.settings.array.positions
            drawn = [
                [band_patterns(one, positions, setup.frequencies, *band) for band in bands] for one in filters
            ]
            patterns = np.array([[decibels for _, decibels in moment] for moment in drawn], np.float32)
            arrays |= {"bands": bands, "azimuths": drawn[0][0][0], "patterns": patterns.swapaxes(1, 2)}
        np.savez(path, **arrays)
