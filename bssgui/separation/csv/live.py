"""CSV and switching CSV frame by frame. This causal form is this project's own.

The paper's update takes the filter towards the top eigenvector of the talker's covariance against the
background's. Here those have two memories: a long one for the background V, which is still, and a short
one for each state's talker Q_j, which waits while its state is not in use. Each bin uses the state that
hears the last moments best against the background.
"""

from __future__ import annotations

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, maximum, power, reals, spread, where_above
from bssgui.dsp.linalg import TINY, add_outer
from bssgui.separation.csv import pilot
from bssgui.separation.csv.filters import first_filters, improve, rescaled, responses, select
from bssgui.separation.csv.output import Outputs, state_count
from bssgui.separation.method import Method, View
from bssgui.separation.pauses import PauseGate
from bssgui.separation.setup import Setup

TALKER_SECONDS = 1.6
BACKGROUND_SECONDS = 12.8
RECENT_SECONDS = 0.8  # by which states are chosen and outputs scaled
CHOICE_SECONDS = 0.3
TURN_SECONDS = 2.5  # between fresh starts of the state that has been used least
LEARNING_SECONDS = 3.0
FLOOR = 0.01
STEPS = 1
EMPH = 0.0
NFLOOR = 0.1
RENEW = 0.3


class LiveCsv(Method):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings, count, mics, states = (
            setup.settings,
            tiles.count(setup.bins),
            len(setup.mics),
            state_count(setup),
        )
        self._outputs = Outputs(setup)
        self._gate = PauseGate(setup, skip_noise=False)
        self._filters = first_filters(count, states, mics, settings.reference_mic)
        self._mixing = self._filters.copy()
        self._active = self._filters[:, :1].copy()  # each bin's filter, scaled to the reference mic
        self._states, self._use, self._score = (
            tiles.real_zeros(count),
            tiles.real_zeros(states, count),
            tiles.real_zeros(states, count),
        )
        self._V, self._C, self._N = (tiles.complex_zeros(count, 1, linalg.triangle(mics)) for _ in range(3))
        self._Q = tiles.complex_zeros(count, states, linalg.triangle(mics))
        self._noise: np.ndarray | None = None
        self._forget = settings.forget or setup.decay(TALKER_SECONDS)
        self._frames = 0
        self._level = self._guide = self._quiet = 0.0
        self._pilot: pilot.Pilot | None = None
        if settings.uses("direction"):
            self.aim(settings.direction)

    def aim(self, azimuth: float | None) -> None:
        if self.setup.settings.published:
            return super().aim(azimuth)
        self._pilot = None if azimuth is None else pilot.Pilot(self.setup, azimuth)
        if self._pilot:  # the talker and the background may have changed places
            self._frames = 0

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = tiles.tiled(frame)
        if adapt and self._gate.holds_sound(frame):
            self._learn(x)
        return self._outputs.split(frame, spatial.apply(self._active, x), self._noise)

    def view(self) -> View:
        phase = "learning" if self._frames < self.setup.frames(LEARNING_SECONDS) else "tracking"
        gains = self._mixing[:, :, self.setup.settings.reference_mic].copy()
        sector = self._pilot.sector if self._pilot else None
        return self._outputs.view(rescaled(self._filters, gains), self._mixing, self._states, phase, sector)

    def _learn(self, x: np.ndarray) -> None:
        setup = self.setup
        self._frames += 1
        start = 1 - 1 / self._frames
        slow = min(start, setup.decay(BACKGROUND_SECONDS))
        r = float(spatial.powers(spatial.apply(self._active, x)).mean())
        self._level += (1 - slow) * (r - self._level)
        r /= self._level + TINY
        emphasis = (r + 1e-3) ** EMPH
        if self._pilot:
            strength = self._pilot.strength(x)
            self._guide += (1 - slow) * (strength - self._guide)
            emphasis = strength / (self._guide + TINY) + 1e-3
            r += pilot.SHARE * (emphasis - r)
        ones = np.ones((1, len(x), LANES), np.float32)
        spatial.accumulate(self._V, x, ones / (r + FLOOR), slow)
        spatial.accumulate(self._C, x, ones * emphasis, min(start, setup.decay(RECENT_SECONDS)))
        J = self._filters.shape[1]
        if J > 1:
            ratio = (
                spatial.powers(spatial.apply(self._filters, x))
                * emphasis
                / responses(self._V[:, 0], self._filters)[0]
            )
            self._score += (1 - setup.decay(CHOICE_SECONDS)) * (ratio - self._score)
            self._states = self._score.argmax(0).astype(np.float32)
            self._use += (1 - setup.decay(TURN_SECONDS * J)) * (
                (self._states == np.arange(J)[:, None, None]) - self._use
            )
            if self._frames % setup.frames(TURN_SECONDS) == 0:
                idle = self._use.argmin(0)
                t, l = np.indices(idle.shape)
                s = self._states.astype(int)
                self._Q[t, idle, :, :, l] = RENEW * self._Q[t, s, :, :, l]
                self._filters[t, idle, :, :, l] = self._filters[t, s, :, :, l]
                self._score[idle, t, l] = self._score[s, t, l] * 1.01
                self._use[idle, t, l] = 1 / J
                self._states = idle.astype(np.float32)
        _feed_states(self._Q, x, self._states, emphasis, min(start, self._forget))
        improve(self._V, self._Q, self._filters, STEPS)
        self._mixing = responses(self._C[:, 0], self._filters)[1]
        gains = self._mixing[:, :, setup.settings.reference_mic].copy()
        self._active = select(rescaled(self._filters, gains), self._states)
        if self._outputs.postfilter:
            weight = 1 / (r + NFLOOR) ** 2
            self._quiet = slow * self._quiet + weight
            spatial.accumulate(self._N, x, ones, 1 - weight / self._quiet)
            self._noise = responses(self._N[:, 0], self._active)[0]


@kernel
def _feed_states(Q: np.ndarray, x: np.ndarray, states: np.ndarray, weight: float, forget: float) -> None:
    """Add the frame to the covariance of each bin's state. The others neither learn nor forget."""
    Q, x, states = complexes(Q), complexes(x), reals(states)
    for t in range(len(x)):
        for j in range(Q.shape[1]):
            rate = where_above(power(states[t] - j), 0.5, spread(0.0), spread(1 - forget))
            add_outer(Q[t, j], 1.0 - rate, weight * rate, x[t])
