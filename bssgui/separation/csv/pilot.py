"""Choose whom to extract by direction. This project's addition; the paper's methods are blind."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.beampattern import plane_waves
from bssgui.dsp.direction import fold
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, maximum, power, reals, spread, sqrt, where_above
from bssgui.dsp.linalg import TINY, dot
from bssgui.errors import InputError
from bssgui.separation.setup import Setup

BAND_HZ = (300, 4000)
GRID = np.arange(0.0, 360, 10)
HALF_WIDTH = 30.0  # degrees
FOLLOW_SECONDS = 0.5  # of the talker being heard, for the sector to close on them


class Pilot:
    """How much of each frame comes from a sector, which follows the talker in it."""

    def __init__(self, setup: Setup, azimuth: float) -> None:
        if setup.settings.array is None:
            raise InputError("aiming at a direction needs the array's geometry")
        positions, band = setup.settings.array.positions, setup.band(*BAND_HZ)
        self._tiles = slice(band.start // LANES, tiles.count(band.stop))
        self._beams = tiles.tiled(plane_waves(positions, setup.frequencies, GRID).conj())[self._tiles].copy()
        self._grid = fold(GRID, positions)  # a line hears front and back alike
        self._reference = setup.settings.reference_mic
        self._rate = 1 - setup.decay(FOLLOW_SECONDS)
        self._frames, self._memory, self._mean = 0, setup.frames(10), 0.0
        self.centre = float(fold(np.array([azimuth % 360]), positions)[0])

    @property
    def sector(self) -> tuple[float, float]:
        return self.centre, HALF_WIDTH

    def strength(self, x: np.ndarray) -> float:
        """The power of a (tiles, mics) frame inside the sector, times the square of its share of the bins."""
        offsets = (self._grid - self.centre + 180) % 360 - 180
        inside = np.clip((HALF_WIDTH - abs(offsets)) / 10 + 0.5, 0, 1)
        heard, share, offset = _vote(self._beams, x[self._tiles], self._reference, inside, offsets)
        strength = heard * share**2
        self._frames += 1
        self._mean += (strength - self._mean) / min(self._frames, self._memory)
        if strength > self._mean:
            self.centre = (self.centre + self._rate * share * offset) % 360
        return strength


@kernel
def _vote(
    beams: np.ndarray, x: np.ndarray, reference: int, inside: np.ndarray, offsets: np.ndarray
) -> tuple[float, float, float]:
    """Each bin votes for the direction that matches its phases best.

    Returns the power and the share of the bins that vote inside the sector, and their mean offset in it.
    """
    sums = np.zeros((3, LANES), np.float32)
    phases = complexes(np.empty((x.shape[1], 2, LANES), np.float32))
    beams, x, totals = complexes(beams), complexes(x), reals(sums)
    for t in range(len(x)):
        for m in range(len(phases)):
            phases[m] = x[t, m] / sqrt(power(x[t, m]) + TINY)
        best, vote, offset = spread(0.0), spread(0.0), spread(0.0)
        for direction in range(len(inside)):
            match = power(dot(beams[t, direction], phases))
            vote = where_above(match, best, spread(inside[direction]), vote)
            offset = where_above(match, best, spread(offsets[direction]), offset)
            best = maximum(match, best)
        totals[0] += vote * power(x[t, reference])
        totals[1] += vote
        totals[2] += vote * offset
    return (
        sums[0].sum() / (len(x) * LANES),
        sums[1].sum() / (len(x) * LANES),
        sums[2].sum() / (sums[1].sum() + 1),
    )
