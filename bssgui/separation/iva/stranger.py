"""A voice from a place that no output owns, as a mover is heard where people take turns.

This project's addition.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.lanes import LANES
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.motion import Leak
from bssgui.separation.iva.voices import most_like
from bssgui.separation.past import Past

PLAIN = 0.04  # the coherence of a stranger who talks alone,
PURE = 0.25  # and more for each unit of the purity of those who are heard
IN_PLACE = 0.03  # below this coherence, whoever is heard is where they were
CERTAIN_SECONDS = 1.0  # of talking alone, for it to be more than a knock or a cough
WITHIN_SECONDS = 3.0
VOICE_SECONDS = 4.0  # that are kept, to know the voice by
ALIBI_SECONDS = 0.3  # of being heard in place since the stranger came
VOICE_FRAMES = 30  # of a talker's clearest, to know their voice by
PLACE_FRAMES = 15  # and their place
SAME_PLACE = 0.5  # the likeness of two places, from 0 by chance to 1, above which they are one


class Stranger:
    """What has been heard of the stranger, and of everyone else since. Frames are (tiles, K)."""

    def __init__(self, learner: Learner, band: slice) -> None:
        """`band` is the tiles in which places are compared."""
        self.start = learner.frames - 1
        self.frames = Past(maxlen=learner.setup.frames(VOICE_SECONDS))
        self._learner, self._setup, self._band = learner, learner.setup, band
        self._heard = np.zeros(learner.demixer.size, int)
        self._familiar = False

    @property
    def certain(self) -> bool:
        return len(self.frames) >= self._setup.frames(CERTAIN_SECONDS)

    @property
    def suspects(self) -> np.ndarray:
        """Whether each output's talker may be the stranger."""
        return self._heard < self._setup.frames(ALIBI_SECONDS)

    @property
    def dismissed(self) -> bool:
        """Whether it was a passing noise, a talker whom the filters have lost, or none of the talkers."""
        brief = not self.certain and self._learner.frames - self.start > self._setup.frames(WITHIN_SECONDS)
        return brief or self._familiar or not self.suspects.any()

    def observe(self, x: np.ndarray, leak: Leak) -> None:
        self._heard += leak.heard & (leak.coherence < IN_PLACE)
        if talks_alone(leak):
            self.frames.append(x)
            self._heard -= leak.heard & self.suspects & (self._heard > 0)  # a mover may stay loudest there
            if len(self.frames) == self._setup.frames(CERTAIN_SECONDS):
                self._familiar = self._in_known_place()

    def voice(self) -> int:
        """The suspect who sounds most like the stranger."""
        suspects: list[int] = np.flatnonzero(self.suspects).tolist()
        known = [self._learner.history.clearest(talker, self.start, VOICE_FRAMES) for talker in suspects]
        return suspects[most_like(self._setup, known, self.frames)]

    def _in_known_place(self) -> bool:
        """Whether a talker's own old frames come from the same place, however they leak today."""
        size, here = len(self._heard), self._place(self.frames)
        olds = (self._learner.history.clearest(k, self.start, PLACE_FRAMES) for k in range(size))
        overlaps = (np.vdot(here, self._place(old)).real / len(here) for old in olds if old)
        return any(overlap * size - 1 > SAME_PLACE * (size - 1) for overlap in overlaps)

    def _place(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """The outputs' covariance at unit norm, in one bin of each tile: (tiles, K, K)."""
        W = self._learner.demixer.W[self._band]
        y = np.array([tiles.untiled(spatial.apply(W, x[self._band]), len(W) * LANES) for x in frames])
        y = y[:, :, ::LANES].T.astype(complex)
        y /= np.sqrt(np.linalg.norm(y, axis=1, keepdims=True)) + 1e-20
        covariance = y @ y.conj().swapaxes(1, 2)
        return covariance / (np.linalg.norm(covariance, axis=(1, 2), keepdims=True) + 1e-30)


def talks_alone(leak: Leak) -> bool:
    return leak.coherence > PLAIN + PURE * float(leak.purity @ leak.heard)
