"""Choose whom to extract by direction. This project's addition; the paper's methods are blind."""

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
FOLLOW_SECONDS = 0.4  # memory of where onsets come from
REACH = 45.0  # degrees from the sector's centre in which it looks for its talker
STANDS_OUT = 2.5  # times the mean, for a direction's onsets to be a talker
SURE = 0.005  # the share of bins in such onsets at which the sector follows at full speed


class Pilot:
    """How much of each frame comes from a sector, which follows the talker in it."""

    def __init__(self, setup: Setup, azimuth: float) -> None:
        if setup.settings.array is None:
            raise InputError("aiming at a direction needs the array's geometry")
        positions = setup.settings.array.positions
        band = setup.band(*BAND_HZ)
        self._tiles = slice(band.start // LANES, tiles.count(band.stop))
        self._beams = tiles.tiled(plane_waves(positions, setup.frequencies, GRID).conj())[self._tiles].copy()
        self._grid = fold(GRID, positions)  # a line hears front and back alike
        self._rate = 1 - setup.decay(FOLLOW_SECONDS)
        self._recent = tiles.real_zeros(len(self._beams))  # each bin's power
        self._onsets = np.zeros(len(GRID))  # the recent share of bins that rose, by direction
        self.centre = float(fold(np.array([azimuth % 360]), positions)[0])

    @property
    def sector(self) -> tuple[float, float]:
        return self.centre, HALF_WIDTH

    def strength(self, x: np.ndarray) -> float:
        """The power of a (tiles, mics) frame inside the sector, times the square of its share of the bins."""
        powers, votes, onsets = _vote(self._beams, x[self._tiles], self._recent, self._rate)
        offsets = (self._grid - self.centre + 180) % 360 - 180
        inside = np.clip((HALF_WIDTH - abs(offsets)) / 10 + 0.5, 0, 1)
        self._onsets += self._rate * (onsets - self._onsets)
        near = np.maximum(self._onsets - STANDS_OUT * self._onsets.mean(), 0) * (abs(offsets) <= REACH)
        if near.any():
            sure = min(1.0, near.sum() / SURE)
            self.centre = float(self.centre + 2 * self._rate * sure * (near @ offsets) / near.sum()) % 360
        return float(powers @ inside * (votes @ inside) ** 2)


@kernel
def _vote(beams: np.ndarray, x: np.ndarray, recent: np.ndarray, rate: float) -> np.ndarray:
    """Each bin votes for the direction that matches its phases best.

    Returns three means over the bins, per direction: power, votes, and the votes of bins that are well
    above their `recent` power.
    """
    result = np.zeros((3, beams.shape[1]))
    scratch = np.empty((2, LANES), np.float32)
    phases = complexes(np.empty((x.shape[1], 2, LANES), np.float32))
    beams, x, found = complexes(beams), complexes(x), reals(scratch)
    for t in range(len(x)):
        total = spread(0.0)
        for m in range(len(phases)):
            total += power(x[t, m])
            phases[m] = x[t, m] / sqrt(power(x[t, m]) + TINY)
        best = spread(0.0)
        choice = spread(0.0)
        for direction in range(beams.shape[1]):
            match = power(dot(beams[t, direction], phases))
            choice = where_above(match, best, spread(direction), choice)
            best = maximum(match, best)
        found[0] = choice
        found[1] = total
        for lane in range(LANES):
            direction = int(scratch[0, lane])
            heard = scratch[1, lane]
            result[0, direction] += heard / (len(x) * LANES)
            result[1, direction] += 1 / (len(x) * LANES)
            result[2, direction] += (heard > 5 * recent[t, lane]) / (len(x) * LANES)
            recent[t, lane] += rate * (heard - recent[t, lane])
    return result
