"""Tell talkers apart by their long-term spectra, when their places no longer can. This project's addition.

It is a weak cue, mostly of pitch, and is asked only where there is nothing better.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.alignment import best_order
from bssgui.separation.iva.demixer import Adapter
from bssgui.separation.setup import Setup

EDGES_HZ = np.r_[np.geomspace(80, 400, 14, endpoint=False), np.geomspace(400, 3900, 11)]


def voiceprints(setup: Setup, adapter: Adapter, frames: Sequence[np.ndarray]) -> np.ndarray:
    """Of each output in the (tiles, K) frames, and last of their mixture: (K + 1, bands)."""
    edges = np.unique(np.round(EDGES_HZ * setup.fft / setup.rate).astype(int))
    total = np.full((adapter.gains.shape[1] + 1, len(edges) - 1), 1e-20)
    for x in frames:
        powers = spatial.powers(spatial.multiply(adapter.separate(x), adapter.gains)).reshape(
            len(total) - 1, -1
        )
        bands = np.add.reduceat(powers[:, : edges[-1]], edges[:-1], 1)
        mixture = bands.sum(0)
        total[:-1] += (
            np.sqrt(bands) * bands / (mixture + 1e-30)
        )  # a share's worth, so that leaks count little
        total[-1] += np.sqrt(mixture)
    prints = np.log(total)
    return prints - prints.mean(1, keepdims=True)


def distances(known: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """(known, heard), from two lists of voiceprints."""
    return ((known[:, None] - heard) ** 2).mean(-1)


def recognise(known: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Which of the voices heard is each of the known ones. In doubt, they stay in their order."""
    costs = distances(known, heard)
    return best_order(0.1 * costs.mean() * np.eye(len(costs)) - costs)
