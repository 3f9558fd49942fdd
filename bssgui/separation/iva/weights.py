"""Source models: how much each bin of a frame counts in each source's covariance."""

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, maximum, minimum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY
from bssgui.separation.setup import Setup

REACH_HZ = 32  # how far to each side a bin's neighbours count
FLOOR = 0.25  # of the sources' mean variance
LEVEL_SECONDS = 6.4
SPEECH_HZ = (60, 8000)


class FrameModel:
    """As published: one weight per source and frame, from its mean power over all bins."""

    def __init__(self, setup: Setup) -> None:
        weight = setup.settings.weight or ("laplace" if setup.settings.published else "gaussian")
        self._laplace = weight == "laplace"
        self.scale_free = not self._laplace  # nothing then holds the outputs' scale, and it drifts

    def observe(self, x: np.ndarray) -> None:
        """Take note of a new (tiles, K) frame of the microphones."""

    def weights(self, y: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """(tiles, K) outputs and their gains to the reference mic -> (K, tiles) weights."""
        return _frame_weights(y, 0.5 if self._laplace else 1.0)


class LocalModel(FrameModel):
    """This project's model: the geometric mean of a source's power near the bin and across all bins.

    The local part sees the gaps between a voice's harmonics, so that each bin separates in a few seconds.
    The broad part ties the bins together. It is half whitened, so that the loudest bins do not rule it.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.scale_free = False
        self._level = tiles.real_zeros(tiles.count(setup.bins))  # the mixture's usual power
        self._speech = setup.band(*SPEECH_HZ)
        self._reach = setup.band(0, REACH_HZ).stop
        self._frames, self._memory = 0, setup.frames(LEVEL_SECONDS)

    def observe(self, x: np.ndarray) -> None:
        self._frames += 1
        _follow_level(self._level, x, 1 / min(self._frames, self._memory))

    def weights(self, y: np.ndarray, gains: np.ndarray) -> np.ndarray:
        powers = spatial.powers(spatial.multiply(y, gains))
        weights = spatial.smooth(powers, self._reach)
        first, last = self._speech.start // LANES, tiles.count(self._speech.stop)
        _local_weights(powers, self._level, first, last, FLOOR, weights)
        return np.sqrt(weights / np.maximum(self._level, TINY)) if self._laplace else weights


@kernel
def _frame_weights(y: np.ndarray, exponent: float) -> np.ndarray:
    sums = np.zeros((y.shape[1], LANES), np.float32)
    result = np.empty((y.shape[1], len(y), LANES), np.float32)
    y, totals, weights = complexes(y), reals(sums), reals(result)
    for t in range(len(y)):
        for k in range(len(totals)):
            totals[k] += power(y[t, k])
    floor = 1e-6 * sums.sum() / len(sums) + TINY
    for k in range(len(sums)):
        weight = spread((max(sums[k].sum(), floor) / (len(y) * LANES)) ** -exponent)
        for t in range(len(y)):
            weights[k, t] = weight
    return result


@kernel
def _follow_level(level: np.ndarray, x: np.ndarray, rate: float) -> None:
    """A running mean of power that one wild frame cannot raise by much."""
    level, x = reals(level), complexes(x)
    for t in range(len(x)):
        heard = maximum(power(x[t, 0]), TINY)
        if rate < 0.1:
            heard = minimum(heard, 100.0 * level[t])
        level[t] += rate * (heard - level[t])


@kernel
def _local_weights(
    powers: np.ndarray, level: np.ndarray, first: int, last: int, floor: float, local: np.ndarray
) -> None:
    """Turn `local`, the smoothed powers, into weights. Tiles `first` up to `last` give the broad part."""
    count = len(powers)
    sums = np.zeros((count + 1, LANES), np.float32)
    powers, level, local, totals = reals(powers), reals(level), reals(local), reals(sums)
    for t in range(first, last):
        amplitude = sqrt(level[t])
        totals[count] += amplitude
        for k in range(count):
            totals[k] += powers[k, t] / amplitude
    for k in range(count):
        totals[k] = sqrt(spread(sums[k].sum() / sums[count].sum()))
    for t in range(len(level)):
        amplitude, total = sqrt(level[t]), spread(0.0)
        for k in range(count):
            local[k, t] = sqrt(local[k, t]) * amplitude * totals[k]
            total += local[k, t]
        for k in range(count):
            local[k, t] = 1.0 / (local[k, t] + floor / count * total + 1e-6 * level[t] + TINY)
