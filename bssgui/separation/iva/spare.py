"""Use every microphone when there are more than talkers. This project's addition.

K microphones say when and where in frequency each talker is active. All M then share out the reference
mic: filters g_k that sum to it, and minimise Σ_k g_kᴴ V_k g_k, where V_k counts most the moments in which
talker k is silent. That is g_k = V_k⁻¹ (Σ_j V_j⁻¹)⁻¹ e. The spare dimensions cancel reverberation of the
other talkers, and the constraint keeps each talker's own. It needs no marks, and so follows any move.
"""

from __future__ import annotations

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, as_complex, complexes, conj, maximum, power, reals, spread
from bssgui.dsp.linalg import TINY, add_inverse, cholesky, solve, trace
from bssgui.separation.setup import Setup

MEMORY_SECONDS = 3.0
REACH_HZ = 32
SHARPNESS_FLOOR = 1e-3
LOADING = 2e-6
HIGH_HZ, TURNS = 8000, 4  # above this, where speech is faint, the bins take turns to learn


class SpareMics:
    """Arrays are tiled, and the reference mic comes first."""

    def __init__(self, setup: Setup, talkers: int, mics: int) -> None:
        count = tiles.count(setup.bins)
        self.setup = setup
        self.filters = tiles.complex_zeros(count, talkers, mics)
        self.filters[:, :, 0, 0] = 1 / talkers
        self._V = tiles.complex_zeros(count, talkers, linalg.triangle(mics))
        self._reach = setup.band(0, REACH_HZ).stop
        self._age, self._turn = 0.0, 0
        self._edges = (
            np.linspace(tiles.count(setup.band(0, HIGH_HZ).stop + 1), count, TURNS + 1)
            .clip(0, count)
            .astype(int)
        )

    def update(self, x: np.ndarray, images: np.ndarray) -> None:
        """Learn from all the mics, (tiles, M), and the first estimates of the talkers, (tiles, K)."""
        self._age += self.setup.hop / self.setup.rate
        weights = spatial.smooth(_sharpened(images), self._reach)
        _invert(weights, SHARPNESS_FLOOR)
        forget = self.setup.decay(min(0.1 + self._age / 4, MEMORY_SECONDS))
        self._turn = (self._turn + 1) % TURNS
        high = slice(*self._edges[self._turn : self._turn + 2])
        for part, frames in (slice(self._edges[0]), 1), (high, TURNS):
            spatial.accumulate(self._V[part], x[part], np.ascontiguousarray(weights[:, part]), forget**frames)
            _share_out(self._V[part], self.filters[part], LOADING)

    def reorder(self, order: np.ndarray) -> None:
        tiles.reorder(order, self._V, self.filters)

    def hurry(self) -> None:
        """Forget quickly for a while, as after a move."""
        self._age = min(self._age, 2.0)


@kernel
def _sharpened(images: np.ndarray) -> np.ndarray:
    """Each talker's power times their share of the bin's, (K, tiles), which takes out most of the leaks."""
    result = np.empty((images.shape[1], len(images), LANES), np.float32)
    images, powers = complexes(images), reals(result)
    for t in range(len(images)):
        total = spread(TINY)
        for k in range(len(powers)):
            total += power(images[t, k])
        for k in range(len(powers)):
            powers[k, t] = power(images[t, k]) * (power(images[t, k]) / total)
    return result


@kernel
def _invert(variances: np.ndarray, floor: float) -> None:
    variances = reals(variances)
    for t in range(variances.shape[1]):
        total = spread(0.0)
        for k in range(len(variances)):
            total += variances[k, t]
        for k in range(len(variances)):
            variances[k, t] = 1.0 / (variances[k, t] + floor / len(variances) * total + TINY)


@kernel
def _share_out(V: np.ndarray, filters: np.ndarray, loading: float) -> None:
    _, talkers, mics = filters.shape[:3]
    factors = complexes(np.empty((talkers + 2, V.shape[2], 2, LANES), np.float32))
    column, shared = complexes(np.empty((2, mics, 2, LANES), np.float32))
    V, filters, total = complexes(V), complexes(filters), factors[talkers + 1]
    for t in range(len(V)):
        for entry in range(len(total)):
            total[entry] = as_complex(0.0)
        for k in range(talkers):
            cholesky(V[t, k], mics, maximum(loading * trace(V[t, k], mics), 1e-12), factors[k])
            add_inverse(factors[k], column, total)
        cholesky(total, mics, 2e-7 * trace(total, mics), factors[talkers])
        for m in range(mics):
            shared[m] = as_complex(1.0 if m == 0 else 0.0)
        solve(factors[talkers], shared)
        for k in range(talkers):
            for m in range(mics):
                column[m] = shared[m]
            solve(factors[k], column)
            for m in range(mics):
                filters[t, k, m] = conj(column[m])
