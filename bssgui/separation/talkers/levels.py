"""How loud each bin is, and how much of that is steady noise. Arrays are tiled (see `dsp.lanes`)."""

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, maximum, minimum, reals, sqrt
from bssgui.separation.setup import Setup

SMOOTHING_SECONDS = 0.4
RISE_SECONDS = 5.0  # in which the floor may rise by a factor of e
NOISE_SECONDS = 2.0
CEILING = 1.7  # times the floor, for the noise
STEADY = 5.0  # times the deepest dip, that the noise is at least if that dip is no lower than the floor
FIRST_DIP = 0.05  # of the first frame
FAINTEST = 1e-25


class Levels:
    """The model works on frames of about unit power in every bin, so that no level is too low or high."""

    def __init__(self, setup: Setup, count: int) -> None:
        # The frame's power over the mics and a few bins; the noise's part of that; and how far each bin
        # stands above the noise, from 0 to 1.
        self.frame = tiles.real_zeros(3, count)
        # The smoothed power; its floor; the noise's power; and the floor of the power itself, or its dips.
        self._history = tiles.real_zeros(4, count)
        self._rates = (1 - setup.decay(SMOOTHING_SECONDS), 1 / setup.decay(RISE_SECONDS))
        self._noise_rate = 1 - setup.decay(NOISE_SECONDS)
        self._filling = setup.fft // setup.hop  # frames until the window is full of sound
        self._frames = 0
        self._skipped = 0  # frames still to pass after digital silence

    def take(self, frame: np.ndarray, mics: np.ndarray, x: np.ndarray, unit: np.ndarray) -> bool:
        """Fill x with a frame's rows `mics`, and `unit` with the same at unit power. False in silence."""
        if not _measure(frame, mics, x, self.frame[0]):
            self._skipped = self._filling
            return False
        self._frames += 1
        if self._frames <= self._filling:
            self._history[:] = self.frame[0]
            self._history[3] *= FIRST_DIP
        rates = (0.0, 1.0) if self._skipped else self._rates
        self._skipped = max(self._skipped - 1, 0)
        _follow(x, self.frame, self._history, *rates, unit)
        return True

    def correct(self) -> None:
        """The model has put its own finding of the noise into `frame`."""
        _correct(self._history, self.frame, self._noise_rate)


@kernel
def _measure(frame: np.ndarray, mics: np.ndarray, x: np.ndarray, level: np.ndarray) -> bool:
    """Tile the frame, and fill in its level. Says whether there is any sound."""
    bins = min(frame.shape[1], level.size)
    powers = np.zeros(level.size + 4, np.float32)  # with two more bins at each end
    for m in range(len(mics)):
        row = frame[mics[m]]
        for f in range(level.size):
            value = row[np.uint64(min(f, bins - 1))]
            x[np.uint64(f // LANES), m, 0, np.uint64(f % LANES)] = value.real
            x[np.uint64(f // LANES), m, 1, np.uint64(f % LANES)] = value.imag
        for f in range(bins):
            powers[f + 2] += row[f].real ** 2 + row[f].imag ** 2
    powers[bins + 2 :] = powers[bins + 1]
    flat, scale = level.reshape(-1), np.float32(1 / (5 * len(mics)))
    for f in range(len(flat)):
        nearby = powers[f] + powers[f + 1] + powers[f + 2] + powers[f + 3] + powers[f + 4]
        flat[f] = scale * nearby + np.float32(FAINTEST)
    return bool(powers.any())


@kernel
def _follow(
    x: np.ndarray, frame: np.ndarray, history: np.ndarray, rate: float, rise: float, unit: np.ndarray
) -> None:
    x, unit = complexes(x), complexes(unit)
    level, noise_part, above = reals(frame[0]), reals(frame[1]), reals(frame[2])
    smoothed, floor, noise = reals(history[0]), reals(history[1]), reals(history[2])
    dip = reals(history[3])
    for t in range(len(x)):
        smoothed[t] += rate * (level[t] - smoothed[t])
        floor[t] = minimum(rise * floor[t], smoothed[t])
        if rate:
            dip[t] = minimum(rise * dip[t], level[t])
        # Speech dips deeply, even in a crowd. A sound that does not is noise, whatever the model makes of it.
        least = maximum(STEADY * dip[t] * (dip[t] / floor[t]), 1e-4 * floor[t])
        noise[t] = minimum(maximum(noise[t], least), CEILING * floor[t])
        noise_part[t] = minimum(noise[t] / level[t], 3.0)
        above[t] = maximum(1.0 - 2.0 * noise_part[t], 0.0)
        scale = 1.0 / sqrt(level[t])
        for m in range(x.shape[1]):
            unit[t, m] = x[t, m] * scale


@kernel
def _correct(history: np.ndarray, frame: np.ndarray, rate: float) -> None:
    noise, part, level = reals(history[2]), reals(frame[1]), reals(frame[0])
    for t in range(len(noise)):
        noise[t] += rate * (minimum(part[t] * level[t], 5.0 * noise[t]) - noise[t])
