"""CSV and switching CSV frame by frame. This causal form is this project's own.

The paper's update takes a filter towards the top eigenvector of the talker's covariance against the
background's. Here those have two memories, a long one for the background and a short one for the talker,
and each frame takes one such step. Bins count for the talker by how far they stand above the noise.
"""

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.linalg import TINY
from bssgui.separation.csv.filters import first_filters, improve, responses
from bssgui.separation.csv.output import Splitter, state_count
from bssgui.separation.csv.pilot import Pilot
from bssgui.separation.csv.states import States, to_reference
from bssgui.separation.method import Method, Phase, View
from bssgui.separation.pauses import PauseGate
from bssgui.separation.setup import Setup
from bssgui.separation.steering import Steering

RECENT_SECONDS = 0.6
AIMED_SECONDS = 1.6  # in its place, since the pilot lets fewer frames count
BACKGROUND_SECONDS = 10.0
LEARNING_SECONDS = 3.0
REACH_HZ = 8


class LiveCsv(Method):
    """All covariances are (tiles, 1, triangle)."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings = setup.settings
        count = tiles.count(setup.bins)
        mics = len(setup.mics)
        self._splitter = Splitter(setup)
        self._gate = PauseGate(setup, skip_noise=False)
        self._filter = first_filters(count, 1, mics, self.reference)
        self._scaled = self._filter.copy()  # to the reference mic
        self._states = States(setup, state_count(setup), self.reference)
        self._steering = Steering(setup, 1, mics)
        self._recent, self._background, self._noise = tiles.complex_zeros(3, count, 1, linalg.triangle(mics))
        self._noise_power = tiles.real_zeros(1, count) + np.inf  # in the output
        self._reach = setup.band(0, REACH_HZ).stop
        self._frames = 0
        self._usual = self._quiet = 0.0  # the mean activity, and the sum of the noise's weights
        self._aimed = False
        self._pilot: Pilot | None = None
        if settings.uses("direction"):
            self.aim(settings.direction)

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = tiles.tiled(frame)
        if adapt and self._gate.holds_sound(frame):
            self._learn(x)
        return self._splitter.split(frame[self.reference], spatial.apply(self._scaled, x), self._noise_power)

    def aim(self, azimuth: float | None) -> None:
        if self.setup.settings.published:
            super().aim(azimuth)
        self._pilot = None if azimuth is None else Pilot(self.setup, azimuth)
        self._aimed = azimuth is not None
        self._frames = 0  # forget all: the talker and the background may have changed places
        self._states = States(self.setup, len(self._states), self.reference)

    def prepare_to_restore(self) -> None:
        self._pilot = Pilot(self.setup, 0) if self._aimed else None

    def use_mics(self, usable: list[int]) -> None:
        super().use_mics(usable)
        self._filter = first_filters(len(self._filter), 1, len(self.setup.mics), self.reference)
        self._states.filters[:] = self._filter

    def view(self) -> View:
        phase: Phase = "learning" if self._frames < self.setup.frames(LEARNING_SECONDS) else "tracking"
        sector = self._pilot.sector if self._pilot else None
        filters = self._states.scaled(self._scaled, self.reference)
        active = np.full(self.setup.bins, self._states.active)
        return self._splitter.view(self.reference, filters, self._steering.vectors(), active, phase, sector)

    def _learn(self, x: np.ndarray) -> None:
        setup = self.setup
        states = self._states
        self._frames += 1
        start = 1 - 1 / self._frames  # a plain mean, until the memories are full
        slow = min(start, setup.decay(BACKGROUND_SECONDS))
        quick = min(start, setup.decay(AIMED_SECONDS if self._pilot else RECENT_SECONDS))

        y = spatial.apply(self._scaled, x)
        self._steering.update(x, y, 4 * self._noise_power)
        powers = spatial.powers(y)
        activity = self._activity(x, powers, slow)
        snr = spatial.smooth(np.minimum(powers / self._noise_power, 1e6), self._reach)
        wanted = activity + 1e-3 if self._pilot else 1.0
        talker = (np.square(np.square(snr / (snr + 2))) + 1e-3) * wanted
        if len(states) > 1 and self._frames > 1:
            states.refine(self._background)
            states.choose(self._filter, self._recent, self._noise, x, wanted)
        spatial.accumulate(self._recent, x, talker, quick)
        spatial.accumulate(self._background, x, (activity + 1e-3) ** -0.5 / (1 + snr), slow)

        improve(self._background, states.remember(x, talker) + self._recent, self._filter, 1)
        self._scaled = to_reference(self._filter, self._recent, self.reference)

        weight = (activity + 0.02) ** -2
        self._quiet = slow * self._quiet + weight
        spatial.accumulate(self._noise, x, np.ones_like(snr), 1 - weight / self._quiet)
        self._noise_power = responses(self._noise[:, 0], self._scaled)[0]

    def _activity(self, x: np.ndarray, powers: np.ndarray, forget: float) -> float:
        """How active the talker is in this frame; about 1 on average."""
        activity = self._pilot.strength(x) if self._pilot else float(powers.mean())
        self._usual += (1 - forget) * (activity - self._usual)
        return activity / (self._usual + TINY)
