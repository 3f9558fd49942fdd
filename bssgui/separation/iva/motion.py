"""Notice from the outputs that someone has moved, when, and who. This project's addition.

*That*: a mover leaks into every output, so the outputs keep the same phases to each other from frame to
frame. What this coherence has over its usual value is summed (CUSUM).

*Who*: a still talker keeps turning up alone in bins of their own output, and the mover no longer does.
How much an output does so is its purity, and a talker whose purity is well above chance is *heard*.

A fan is coherent and pure too, so a tile counts only while it is well above its own recent floor.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from bssgui.dsp import linalg, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj, maximum, power, reals, spread
from bssgui.dsp.linalg import TINY
from bssgui.separation.setup import Setup

BAND_HZ = (125, 4000)
COHERENT_HZ = 2100  # above this, phases are too unsteady to add anything
PHASE_SECONDS = 0.2  # memory of the outputs' phases
USUAL_SECONDS = 6.4  # memory of the usual coherence
FLOOR_SECONDS = 1.5  # in which a tile's lowest power is its floor
ABOVE_FLOOR = 3.0  # times that, where it starts to count; at twice as much it counts fully
FEW = 0.3  # the share of tiles below which too few count to stand for the frame
DRIFT = 0.004  # coherence above the usual that is not yet evidence
PURE = 0.07  # and more for each unit of purity, since a clear talker's echoes are coherent too
ALARM = 0.0025  # the sum, in coherence times seconds
MATURE_SECONDS = 25.0  # the alarm is higher until then, while the filters still have leaks of their own
RENEWED_SECONDS = 8.0  # their age after hand-back
FALL = 0.02  # the most that a frame counts against a move
MOST = 0.02  # that the sum holds, so that it falls soon after the cause is gone
EVIDENCE_SECONDS = 5.0
BEFORE_SECONDS = 6  # before a move, in which it is noted who was talking
KNOWN_SECONDS = 1.5  # of being heard without leaks, for an output to have a talker
LEAKY = 0.05  # the coherence that counts as a leak there
ABSENCE_SECONDS = 8.0  # after which the filters may need a moment with a talker who speaks again
WELCOME_SECONDS = 3.0  # that moment, in which nothing is evidence
STILL = 2.5  # times the purity of the least pure output, for an output to count as still


class Leak(NamedTuple):
    """What one frame's outputs show."""

    coherence: float  # above the usual
    purity: np.ndarray  # per output
    heard: np.ndarray  # per output


class Motion:
    """Watches outputs whose filters have not adapted to the frame."""

    def __init__(self, setup: Setup, size: int) -> None:
        stride = max(1, setup.fft // setup.hop // 4)  # nearer frames overlap too much to be compared
        band = setup.band(*BAND_HZ)
        self.setup = setup
        self.tiles = slice(band.start // LANES, tiles.count(band.stop))  # the part of a frame that it needs
        self.frames = 0  # since the sum began to rise
        self.usual = 0.0
        self._step = setup.hop / setup.rate
        self._forget = setup.decay(PHASE_SECONDS / stride)
        low = max(tiles.count(setup.band(0, COHERENT_HZ).stop) - self.tiles.start, 1)
        self._phases = tiles.complex_zeros(stride, low, linalg.triangle(size - 1))
        self._levels = np.zeros((self.tiles.stop - self.tiles.start, setup.frames(FLOOR_SECONDS)), np.float32)
        self._purities: deque[np.ndarray] = deque(maxlen=setup.frames(EVIDENCE_SECONDS + BEFORE_SECONDS))
        self._longest = setup.frames(EVIDENCE_SECONDS)
        self._heard_above = 2.5 / math.comb(31 + size, 32) + 0.004  # the first term is 2.5 times chance
        self._heard_seconds = np.zeros(size)
        self._absence = np.zeros(size)  # seconds since each was heard
        self._sum = self._welcome = self._age = 0.0
        self._seen = 0

    @property
    def alarmed(self) -> bool:
        return self._sum * min(1, self._age / MATURE_SECONDS) ** 2 > ALARM

    @property
    def seconds(self) -> float:
        """Since the move."""
        return self.frames * self._step

    @property
    def known(self) -> np.ndarray:
        """Whether each output has had a talker."""
        return self._heard_seconds >= KNOWN_SECONDS

    def measure(self, x: np.ndarray, y: np.ndarray, frames: int = 1) -> Leak:
        """The microphones and the outputs, each (tiles, K), `frames` after the last."""
        purity = np.empty(y.shape[1])
        self._seen += frames
        phases = self._phases[self._seen % len(self._phases)]
        coherence = _coherence(y, _counts(x, self._levels, self._seen), phases, self._forget, purity)
        return Leak(coherence - self.usual, purity, purity > self._heard_above)

    def weigh(self, leak: Leak, calm: bool) -> None:
        """Take a frame's measures as evidence. While the filters are not `calm`, there is none."""
        excess, purity, heard = leak
        self._purities.append(purity)
        self._age += self._step
        returned = (self._absence[heard] > ABSENCE_SECONDS).any()
        self._absence = (self._absence + self._step) * ~heard
        self._welcome = WELCOME_SECONDS if returned and not self.alarmed else self._welcome - self._step
        calm = calm and self._welcome <= 0
        self._heard_seconds += self._step * heard * (excess + self.usual < LEAKY)
        if not self.alarmed and (calm or excess < LEAKY / 2):
            self.usual += excess * self._step / (USUAL_SECONDS if calm else 1 + self._step)
        evidence = max(excess - PURE * float(purity.sum()) - DRIFT, -FALL) * self._step
        self._sum = min(max(self._sum + evidence, 0), MOST) if calm else 0
        self.frames = min(self.frames + 1, self._longest) if self._sum else 0

    def purity(self, frames: int) -> np.ndarray:
        """Each output's mean over the last `frames`."""
        return np.array(self._purities)[-frames:].mean(0) + 1e-4

    def heard(self, frames: int) -> np.ndarray:
        """Whether each talker has been heard in the last `frames`."""
        return self.purity(frames) > self._heard_above

    def spoke(self, frames: int) -> np.ndarray:
        """Whether each talker has been heard in any two of the last `frames`."""
        return (np.array(self._purities)[-frames:] > self._heard_above).sum(0) >= 2

    def presence(self) -> np.ndarray:
        """The share of the last few seconds before the move in which each talker was heard."""
        heard = np.array(self._purities)[: -self.frames][::-1] > self._heard_above
        second = self.setup.frames(1)
        return np.mean([heard[n * second : (n + 1) * second].any(0) for n in range(BEFORE_SECONDS)], 0)

    def renew(self) -> None:
        """The filters have been handed back, and are a little young again."""
        self._age = min(self._age, RENEWED_SECONDS)

    def clear(self) -> None:
        self._phases[:] = self._sum = self.frames = 0


def unheard(purity: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Which of the outputs where `among` is true are about as impure as the least pure of them."""
    return among & (purity < STILL * purity.min(where=among, initial=np.inf))


@kernel
def _counts(x: np.ndarray, levels: np.ndarray, frame: int) -> np.ndarray:
    """How much each tile counts, from 0 to 1. Notes its power in `levels`, a ring of (tiles, frames)."""
    counts = np.empty(len(x), np.float32)
    for t in range(len(x)):
        level = 0.0
        for value in x[t, 0].flat:
            level += value * value
        levels[t, frame % levels.shape[1]] = floor = level
        for earlier in levels[t]:
            floor = min(floor, earlier)
        counts[t] = min(max(level / (ABOVE_FLOOR * floor + TINY) - 1, 0), 1)
    return counts


@kernel
def _coherence(
    y: np.ndarray, counts: np.ndarray, phases: np.ndarray, forget: float, purity: np.ndarray
) -> float:
    """How well each pair of outputs agrees with `phases`, their running cross-spectra, which then learn.

    Bins count the less the more one output rules them, as its own talker would.
    Fills in each output's purity: the mean over bins of its share of the power, to the 32nd.
    """
    size = y.shape[1]
    sums = np.zeros((size + 1, LANES), np.float32)
    y, phases, totals = complexes(y), complexes(phases), reals(sums)
    for t in range(len(y)):
        total, most = spread(TINY), spread(0.0)
        for k in range(size):
            total, most = total + power(y[t, k]), maximum(power(y[t, k]), most)
        scale, pair = 1.0 / total, 0
        weight = scale * (1.0 - most * scale) * (counts[t] * size / (size - 1))
        for k in range(size):
            share = maximum(power(y[t, k]) * scale, 0.1)  # smaller powers would be denormal, and slow
            totals[k] += power(power(power(power(power(share))))) * counts[t]
            for j in range(k if t < len(phases) else 0):
                cross = y[t, k] * conj(y[t, j]) * weight
                totals[size] += (cross * conj(phases[t, pair])).real
                phases[t, pair] = forget * phases[t, pair] + (1 - forget) * cross
                pair += 1
    bins = LANES * (counts.sum() + FEW * len(y)) / (1 + FEW)
    for k in range(size):
        purity[k] = sums[k].sum() / bins
    bins = LANES * (counts[: len(phases)].sum() + FEW * len(phases)) / (1 + FEW)
    return sums[size].sum() * size * size / (bins * max(phases.shape[1], 1))
