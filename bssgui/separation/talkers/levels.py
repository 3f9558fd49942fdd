"""How loud each bin is, and how much of that is steady noise. Arrays are tiled (see `dsp.lanes`)."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, maximum, minimum, power, reals, spread, sqrt
from bssgui.separation.setup import Setup

SMOOTHING_SECONDS = 0.4
RISE_SECONDS = 5.0  # in which the floor may rise by a factor of e
NOISE_SECONDS = 2.0
CEILING = 1.7  # times the floor, for the noise
FAINTEST = 1e-25


class Levels:
    """The model works on frames of about unit power in every bin, so that no level is too low or high."""

    def __init__(self, setup: Setup, count: int) -> None:
        self.power = tiles.real_zeros(count)  # of the frame, over the mics and a few bins
        self.noise = tiles.real_zeros(count)  # the noise's part of that
        self.above = tiles.real_zeros(count)  # how far each bin stands above the noise, from 0 to 1
        self._history = tiles.real_zeros(3, count)  # the smoothed power, its floor, and the noise's power
        self._rates = (1 - setup.decay(SMOOTHING_SECONDS), 1 / setup.decay(RISE_SECONDS))
        self._noise_rate = 1 - setup.decay(NOISE_SECONDS)
        self._filling = setup.fft // setup.hop  # frames until the window is full of sound
        self._frames = 0
        self._skipped = 0

    def take(self, x: np.ndarray, unit: np.ndarray) -> None:
        """Measure a (tiles, mics) frame, and fill `unit` with the same at unit power."""
        self.power = spatial.smooth(_mean_power(x), 2)[0]
        self._frames += 1
        if self._frames <= self._filling:
            self._history[:] = self.power
        rates = (0.0, 1.0) if self._skipped else self._rates
        self._skipped = max(self._skipped - 1, 0)
        _follow(x, self.power, self._history, *rates, unit, self.noise, self.above)

    def interrupt(self) -> None:
        """There is digital silence, after which the window must fill again."""
        self._skipped = self._filling

    def correct(self) -> None:
        """The model has put its own finding into `noise`."""
        _correct(self._history[2], self.noise, self.power, self._noise_rate)


@kernel
def _mean_power(x: np.ndarray) -> np.ndarray:
    """(tiles, mics) -> (1, tiles)."""
    result = np.empty((1, len(x), LANES), np.float32)
    x, means = complexes(x), reals(result)
    for t in range(len(x)):
        total = spread(FAINTEST)
        for m in range(x.shape[1]):
            total += power(x[t, m])
        means[0, t] = total * (1 / x.shape[1])
    return result


@kernel
def _follow(
    x: np.ndarray,
    level: np.ndarray,
    history: np.ndarray,
    rate: float,
    rise: float,
    unit: np.ndarray,
    noise_part: np.ndarray,
    above: np.ndarray,
) -> None:
    x, unit = complexes(x), complexes(unit)
    level, noise_part, above = reals(level), reals(noise_part), reals(above)
    smoothed, floor, noise = reals(history[0]), reals(history[1]), reals(history[2])
    for t in range(len(x)):
        smoothed[t] += rate * (level[t] - smoothed[t])
        floor[t] = minimum(rise * floor[t], smoothed[t])
        noise[t] = maximum(minimum(noise[t], CEILING * floor[t]), 1e-4 * floor[t])
        noise_part[t] = minimum(noise[t] / level[t], 3.0)
        above[t] = maximum(1.0 - 2.0 * noise[t] / level[t], 0.0)
        scale = 1.0 / sqrt(level[t])
        for m in range(x.shape[1]):
            unit[t, m] = x[t, m] * scale


@kernel
def _correct(noise: np.ndarray, part: np.ndarray, level: np.ndarray, rate: float) -> None:
    noise, part, level = reals(noise), reals(part), reals(level)
    for t in range(len(noise)):
        noise[t] += rate * (minimum(part[t] * level[t], 5.0 * noise[t]) - noise[t])
