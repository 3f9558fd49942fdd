"""Which switching state each bin uses, decided causally. This project's design."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, power, reals, spread, where_above
from bssgui.dsp.linalg import add_outer
from bssgui.separation.csv.filters import responses
from bssgui.separation.setup import Setup

CHOICE_SECONDS = 0.6
CHOICE_HZ = 125  # to each side of a bin; one bin alone would switch on noise
TURN_SECONDS = 2.5  # between fresh starts of the state that has been used least
INHERITED = 0.3  # of the active state's covariance, by a fresh state


class States:
    """Each state remembers the talker as they were while it was in use: a part of their path."""

    def __init__(self, setup: Setup, count: int) -> None:
        size = tiles.count(setup.bins)
        self.setup = setup
        self.active = tiles.real_zeros(size)
        self.covariances = tiles.complex_zeros(size, count, linalg.triangle(len(setup.mics)))
        self._scores, self._use = tiles.real_zeros(2, count, size)
        self._numbers = np.arange(count)[:, None, None]
        self._reach = setup.band(0, CHOICE_HZ).stop
        self._frames = 0

    def choose(self, filters: np.ndarray, background: np.ndarray, x: np.ndarray, weights: np.ndarray) -> None:
        """Switch to the filters that have lately heard the talker best against the background."""
        setup = self.setup
        ratios = spatial.powers(spatial.apply(filters, x)) / responses(background, filters)[0] * weights
        self._scores += (1 - setup.decay(CHOICE_SECONDS)) * (
            spatial.smooth(ratios, self._reach) - self._scores
        )
        self.active = self._scores.argmax(0).astype(np.float32)
        in_use = self.active == self._numbers
        self._use += (1 - setup.decay(TURN_SECONDS * len(in_use))) * (in_use - self._use)
        self._frames += 1
        if self._frames % setup.frames(TURN_SECONDS) == 0:
            self._renew(filters)

    def remember(self, x: np.ndarray, weights: np.ndarray, forget: float) -> None:
        """Add the frame to each bin's own state. The others neither learn nor forget."""
        _remember(self.covariances, x, self.active, weights, forget)

    def with_recent(self, recent: np.ndarray) -> np.ndarray:
        """The states' covariances, with the talker's (tiles, 1, triangle) recent one added to the active."""
        in_use = (self.active == self._numbers).swapaxes(0, 1)[:, :, None, None]
        return np.add(self.covariances, in_use * recent, order="C")

    def _renew(self, filters: np.ndarray) -> None:
        """Start the least used state afresh from the active one, and switch to it."""
        tile, lane = np.indices(self.active.shape)
        idle, active = self._use.argmin(0), self.active.astype(int)
        self.covariances[tile, idle, ..., lane] = INHERITED * self.covariances[tile, active, ..., lane]
        filters[tile, idle, ..., lane] = filters[tile, active, ..., lane]
        self._scores[idle, tile, lane] = 1.01 * self._scores[active, tile, lane]
        self._use[idle, tile, lane] = 1 / len(self._use)
        self.active = idle.astype(np.float32)


@kernel
def _remember(Q: np.ndarray, x: np.ndarray, states: np.ndarray, weights: np.ndarray, forget: float) -> None:
    Q, x, states, weights = complexes(Q), complexes(x), reals(states), reals(weights)
    for t in range(len(x)):
        for j in range(Q.shape[1]):
            rate = where_above(power(states[t] - j), 0.5, spread(0.0), spread(1 - forget))
            add_outer(Q[t, j], 1.0 - rate, weights[0, t] * rate, x[t])
