"""How each output's talker reaches the microphones, for showing their direction."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, conj, power, spread
from bssgui.dsp.linalg import TINY
from bssgui.separation.setup import Setup

MEMORY_SECONDS = 0.5  # of a talker having a bin to themselves


class Steering:
    """The microphones' cross-spectra with each output, learnt in the bins that it rules.

    A bin that an output has no share in keeps what it had, so a direction outlasts a pause.
    """

    def __init__(self, setup: Setup, outputs: int, mics: int) -> None:
        self.vectors = tiles.complex_zeros(tiles.count(setup.bins), outputs, mics)
        self._rate = 1 - setup.decay(MEMORY_SECONDS)

    def update(self, x: np.ndarray, images: np.ndarray) -> None:
        """`x` is (tiles, mics) and `images` (tiles, outputs)."""
        _learn(self.vectors, x, images, self._rate)


@kernel
def _learn(vectors: np.ndarray, x: np.ndarray, images: np.ndarray, rate: float) -> None:
    vectors, x, images = complexes(vectors), complexes(x), complexes(images)
    for t in range(len(x)):
        total = spread(TINY)
        for k in range(images.shape[1]):
            total += power(images[t, k])
        for k in range(vectors.shape[1]):
            step = rate * power(power(images[t, k]) / total)
            for m in range(x.shape[1]):
                vectors[t, k, m] += step * (x[t, m] * conj(images[t, k]) - vectors[t, k, m])
