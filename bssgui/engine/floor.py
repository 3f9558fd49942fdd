"""Whoever has the floor, as one signal. This project's addition."""

import numpy as np

STEP_SECONDS = 0.01  # between two decisions, and of the fade from one talker to the next
MEMORY_SECONDS = 0.1  # of a talker's level: it bridges the gaps between syllables
TAKEOVER = 10.0  # how many times the holder's power another talker needs


class Floor:
    """Follows one output until another is much the louder, so that an interjection does not take over."""

    def __init__(self, outputs: int, rate: int) -> None:
        self._fade = np.linspace(0, 1, round(STEP_SECONDS * rate), dtype=np.float32)
        self._levels = np.zeros(outputs)
        self._holder = self._last_holder = 0
        self._filled = 0  # samples of this step so far

    def follow(self, outputs: np.ndarray) -> np.ndarray:
        """(samples, outputs) -> (samples,)."""
        step, parts = len(self._fade), []
        for piece in np.split(outputs, range(step - self._filled, len(outputs), step)):
            old, new = piece[:, self._last_holder], piece[:, self._holder]
            parts.append(old + self._fade[self._filled :][: len(piece)] * (new - old))
            self._levels += np.square(piece, dtype=float).sum(0)
            self._filled += len(piece)
            if self._filled == step:
                self._decide()
        return np.concatenate(parts)

    def _decide(self) -> None:
        self._last_holder = self._holder
        if self._levels.max() > TAKEOVER * self._levels[self._holder]:
            self._holder = int(self._levels.argmax())
        self._levels *= 1 - STEP_SECONDS / MEMORY_SECONDS
        self._filled = 0
