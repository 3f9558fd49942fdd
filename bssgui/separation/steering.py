"""How each output's talker reaches the microphones, for showing their direction."""

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj, maximum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY
from bssgui.separation.setup import Setup

MEMORY_SECONDS = 0.015  # of onsets in every bin at once; speech has that many in about half a second
BAND_HZ = 4000
ONSET_SECONDS = 0.3


class Steering:
    """The microphones' phases against each output, learnt where that output rules a bin and is rising.

    Onsets are mostly direct sound. Only newer onsets make old ones fade, so a direction outlasts a pause.
    """

    def __init__(self, setup: Setup, outputs: int, mics: int) -> None:
        self._all, count = tiles.count(setup.bins), tiles.count(setup.band(0, BAND_HZ).stop)
        self._vectors = tiles.complex_zeros(count, outputs, mics)
        self._recent = tiles.real_zeros(count, outputs)
        self._rates = setup.hop / setup.rate / MEMORY_SECONDS, 1 - setup.decay(ONSET_SECONDS)
        self._no_noise = tiles.real_zeros(1, count)

    def update(self, x: np.ndarray, images: np.ndarray, noise: np.ndarray | None = None) -> None:
        """`x` is (tiles, mics), `images` (tiles, outputs), and `noise` a rival (1, tiles) power."""
        _learn(
            self._vectors, self._recent, x, images, self._no_noise if noise is None else noise, *self._rates
        )

    def vectors(self) -> np.ndarray:
        """(tiles, outputs, mics), with zeros in the bins that have had no onset for a while."""
        strengths = np.square(self._vectors).sum((2, 3), keepdims=True)
        fresh = strengths > 0.3 * strengths.mean((0, -1), keepdims=True)
        return np.pad(self._vectors * fresh, [(0, self._all - len(fresh))] + [(0, 0)] * 4)


@kernel
def _learn(
    vectors: np.ndarray,
    recent: np.ndarray,
    x: np.ndarray,
    images: np.ndarray,
    noise: np.ndarray,
    rate: float,
    fade: float,
) -> None:
    vectors, recent, x, images, noise = (
        complexes(vectors),
        reals(recent),
        complexes(x),
        complexes(images),
        reals(noise),
    )
    sums = np.zeros((images.shape[1], LANES), np.float32)
    onsets = reals(sums)
    for t in range(len(vectors)):
        total, loudest = noise[0, t] + TINY, spread(TINY)
        for k in range(images.shape[1]):
            total += power(images[t, k])
        for m in range(x.shape[1]):
            loudest = maximum(power(x[t, m]), loudest)
        for k in range(images.shape[1]):
            own = power(images[t, k]) + TINY
            step = power(own / total) * maximum(1.0 - 1.5 * recent[t, k] / own, 0.0)
            recent[t, k] += fade * (own - recent[t, k])
            phase = conj(images[t, k]) / (sqrt(own) * sqrt(loudest))
            for m in range(x.shape[1]):
                vectors[t, k, m] += step * phase * x[t, m]
            onsets[k] += step
    for k in range(len(sums)):
        keep = max(np.exp(-rate * sums[k].sum() / (len(vectors) * LANES)), 0.5)
        for t in range(len(vectors)):
            for m in range(x.shape[1]):
                vectors[t, k, m] *= keep
