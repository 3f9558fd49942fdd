"""Notice from the outputs that someone has moved, when, and who. This project's addition.

*That*: a mover leaks into every output, so the outputs keep the same phases to each other from frame to
frame. What this coherence has over its usual value is summed (CUSUM). Loudness has no part in it.

*Who*: a still talker keeps turning up alone in bins of their own output, and the mover no longer does.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from bssgui.dsp import linalg, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj, maximum, power, reals, spread
from bssgui.dsp.linalg import TINY
from bssgui.separation.setup import Setup

BAND_HZ = (125, 4000)
PHASE_SECONDS = 0.36  # memory of the outputs' phases
USUAL_SECONDS = 6.4  # memory of the usual coherence
DRIFT = 0.015  # coherence above the usual that is not yet evidence
ALARM = 0.025  # the sum, in coherence times seconds
EVIDENCE_SECONDS = 5.0
BEFORE_SECONDS = 2.0  # before a move, in which a talker must have been heard to count as talking
STILL = 2.5  # times the purity of the least pure output, for an output to count as still
DOUBT_SECONDS = 2.5  # how long to wait for silent talkers to speak up


class Motion:
    """Watches the outputs of filters that have not adapted to the frame, nor to the last few."""

    def __init__(self, setup: Setup, size: int, stride: int) -> None:
        """Frames `stride` apart overlap little enough to be compared."""
        band = setup.band(*BAND_HZ)
        self.tiles = slice(band.start // LANES, tiles.count(band.stop))  # the part of a frame that it needs
        self.frames = 0  # since the sum began to rise
        self._step = setup.hop / setup.rate
        self._forget = setup.decay(PHASE_SECONDS / stride)
        self._phases = tiles.complex_zeros(
            stride, self.tiles.stop - self.tiles.start, linalg.triangle(size - 1)
        )
        self._purities: deque[np.ndarray] = deque(maxlen=setup.frames(EVIDENCE_SECONDS + BEFORE_SECONDS))
        self._longest = setup.frames(EVIDENCE_SECONDS)
        self._usual = self._sum = 0.0
        self._seen = 0

    @property
    def alarmed(self) -> bool:
        return self._sum > ALARM

    def observe(self, y: np.ndarray, calm: bool) -> None:
        """`y` is (tiles, K). While the filters are not `calm`, nothing is evidence, and all is usual."""
        purity = np.empty(y.shape[1])
        self._seen += 1
        excess = (
            _coherence(y, self._phases[self._seen % len(self._phases)], self._forget, purity) - self._usual
        )
        self._purities.append(purity)
        self._usual += excess * self._step / (USUAL_SECONDS if calm else 1 + self._step) * (not self.alarmed)
        self._sum = min(max(self._sum + max(excess - DRIFT, -0.03) * self._step, 0), 2 * ALARM) if calm else 0
        self.frames = min(self.frames + 1, self._longest) if self._sum else 0

    def suspects(self, among: Sequence[int]) -> list[int]:
        """Who has moved: those not heard in their old place since, the likeliest first.

        Empty until only one is left, or the others have had their time to speak up. Then a talker who was
        silent before the move too is let off, unless all were.
        """
        if not self.alarmed or not among:
            return []
        purities = np.array(self._purities) + 1e-4
        since = purities[-self.frames :].mean(0)
        unheard = sorted((k for k in among if since[k] < STILL * since[among].min()), key=lambda k: since[k])
        if len(unheard) == 1 and len(among) > 1:
            return unheard
        if self.frames * self._step < DOUBT_SECONDS:
            return []
        before = purities[: -self.frames][-math.ceil(BEFORE_SECONDS / self._step) :]
        talking = [k for k in unheard if len(before) and before[:, k].mean() > STILL * since[k]]
        if len(among) < len(since):
            return talking
        return talking or unheard[:1]

    def clear(self) -> None:
        self._phases[:] = self._sum = self.frames = 0


@kernel
def _coherence(y: np.ndarray, phases: np.ndarray, forget: float, purity: np.ndarray) -> float:
    """How well each pair of outputs agrees with `phases`, their running cross-spectra, which then learn.

    Fills in each output's purity: the mean over bins of its share of the power, to the 32nd.
    """
    size = y.shape[1]
    sums = np.zeros((size + 1, LANES), np.float32)
    y, phases, totals = complexes(y), complexes(phases), reals(sums)
    for t in range(len(y)):
        total = spread(TINY)
        for k in range(size):
            total += power(y[t, k])
        scale, pair = 1.0 / total, 0
        for k in range(size):
            share = maximum(power(y[t, k]) * scale, 0.1)  # smaller powers would be denormal, and slow
            totals[k] += power(power(power(power(power(share)))))
            for j in range(k):
                cross = y[t, k] * conj(y[t, j]) * scale
                totals[size] += (cross * conj(phases[t, pair])).real
                phases[t, pair] = forget * phases[t, pair] + (1 - forget) * cross
                pair += 1
    for k in range(size):
        purity[k] = sums[k].sum() / (len(y) * LANES)
    return sums[size].sum() * size * size / (len(y) * LANES * max(phases.shape[1], 1))


@kernel
def lead(fresh: np.ndarray, stale: np.ndarray, still: np.ndarray) -> float:
    """How much quieter new filters leave the outputs `still` than old ones do, from -1 to 1.

    `fresh` and `stale` are the same frame through both, (tiles, K).
    """
    sums = np.zeros((1, LANES), np.float32)
    fresh, stale, total = complexes(fresh), complexes(stale), reals(sums)
    for t in range(len(fresh)):
        for k in still:
            old, new = power(stale[t, k]), power(fresh[t, k])
            total[0] += (old - new) / (old + new + TINY)
    return sums.sum() / (len(fresh) * LANES * max(len(still), 1))
