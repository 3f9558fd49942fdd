"""Tell talkers apart by their spectra, when their places no longer can. This project's addition.

It is a weak cue, mostly of pitch, and is asked only where there is nothing better.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.separation.iva.alignment import best_order
from bssgui.separation.iva.demixer import Adapter
from bssgui.separation.setup import Setup

EDGES_HZ = np.r_[np.geomspace(80, 400, 14, endpoint=False), np.geomspace(400, 3900, 11)]


def voiceprints(setup: Setup, adapter: Adapter, frames: Sequence[np.ndarray]) -> np.ndarray:
    """The long-term spectrum of each output in the (tiles, K) frames: (K, bands)."""
    bands = _bands(setup, (spatial.multiply(adapter.separate(x), adapter.gains) for x in frames))
    shares = bands / (bands.sum(1, keepdims=True) + 1e-30)  # so that leaks count little
    prints = np.log((np.sqrt(bands) * shares).sum(0) + 1e-20)
    return prints - prints.mean(1, keepdims=True)


def recognise(known: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Which of the voices heard is each of the known ones. In doubt, they stay in their order."""
    costs = ((known[:, None] - heard) ** 2).mean(-1)
    return best_order(0.1 * costs.mean() * np.eye(len(costs)) - costs)


def most_like(setup: Setup, known: Sequence[Sequence[np.ndarray]], heard: Sequence[np.ndarray]) -> int:
    """Which of the known voices is most like the one heard. Each talks alone in its (tiles, K) frames.

    Each frame that is heard is compared with the known one nearest to it, so a second of talk will do.
    """
    new = _shapes(setup, heard)
    return int(np.argmax([(new @ _shapes(setup, old).T).max(1).mean() if old else 0.0 for old in known]))


def _shapes(setup: Setup, frames: Sequence[np.ndarray]) -> np.ndarray:
    """Compressed spectra at unit norm: (frames, bands)."""
    shapes = (_bands(setup, frames).sum(1) + 1e-30) ** 0.2
    return shapes / np.linalg.norm(shapes, axis=1, keepdims=True)


def _bands(setup: Setup, frames: Iterable[np.ndarray]) -> np.ndarray:
    """The powers of (tiles, K) frames: (frames, K, bands)."""
    edges = np.unique(np.round(EDGES_HZ * setup.fft / setup.rate).astype(int))
    low = tiles.count(edges[-1])
    powers = np.array([spatial.powers(x[:low]).reshape(x.shape[1], -1)[:, : edges[-1]] for x in frames])
    return np.add.reduceat(powers, edges[:-1], 2, float)
