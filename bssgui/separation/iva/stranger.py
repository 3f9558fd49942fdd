"""A voice from a place that no output owns, as a mover is heard where people take turns.

This project's addition.
"""

from __future__ import annotations

import numpy as np

from bssgui.separation.iva.motion import Leak
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

PLAIN = 0.04  # the coherence of a stranger who talks alone,
PURE = 0.25  # and more for each unit of the purity of those who are heard
IN_PLACE = 0.03  # below this coherence, whoever is heard is where they were
CERTAIN_SECONDS = 1.0  # of that, for it to be more than a knock or a cough
WITHIN_SECONDS = 3.0
VOICE_SECONDS = 4.0  # that are kept, to know the voice by
ALIBI_SECONDS = 0.3  # of being heard in place since the stranger came


class Stranger:
    """What has been heard of the stranger, and of everyone else since. Frames are (tiles, K)."""

    def __init__(self, setup: Setup, size: int, start: int) -> None:
        self.start = start  # the learner's count of frames
        self.frames = Past(maxlen=setup.frames(VOICE_SECONDS))
        self._setup = setup
        self._heard = np.zeros(size, int)
        self._age = 0

    @property
    def certain(self) -> bool:
        return len(self.frames) >= self._setup.frames(CERTAIN_SECONDS)

    @property
    def suspects(self) -> np.ndarray:
        """Whether each output's talker may be the stranger."""
        return self._heard < self._setup.frames(ALIBI_SECONDS)

    @property
    def dismissed(self) -> bool:
        """Whether it was a passing noise, or none of the talkers."""
        brief = not self.certain and self._age > self._setup.frames(WITHIN_SECONDS)
        return brief or not self.suspects.any()

    def observe(self, x: np.ndarray, leak: Leak) -> None:
        self._age += 1
        self._heard += leak.heard & (leak.coherence < IN_PLACE)
        if talks_alone(leak):
            self.frames.append(x)
            self._heard -= leak.heard & self.suspects & (self._heard > 0)  # a mover may stay loudest there


def talks_alone(leak: Leak) -> bool:
    return leak.coherence > PLAIN + PURE * float(leak.purity @ leak.heard)
