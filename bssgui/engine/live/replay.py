"""Instant replay: a few seconds of the mixture, and then of each talker in turn."""

from collections.abc import Mapping

import numpy as np

from bssgui.audio.playhead import Playhead
from bssgui.engine.snapshot import Replaying

GAP_SECONDS = 0.5  # after each part; the last lets the room fall quiet


class ReplayedSound:
    def __init__(self, parts: Mapping[int | None, np.ndarray], start: int, rate: int) -> None:
        """`parts` are the same stretch from the sample `start` on, by source; None is the mixture."""
        self._sources = list(parts)
        self._start, self._rate = start, rate
        self._length = len(parts[None])
        gap = round(GAP_SECONDS * rate)
        self._period = self._length + gap
        self._sound = np.concatenate([np.pad(part, (0, gap)) for part in parts.values()])
        self.playhead = Playhead(self.read, rate)

    @property
    def now(self) -> Replaying | None:
        """None once it is over."""
        part, offset = divmod(int(self.playhead.heard()), self._period)
        if part >= len(self._sources):
            return None
        samples = (self._start, self._start + self._length, self._start + min(offset, self._length))
        return Replaying(self._sources[part], *(sample / self._rate for sample in samples))

    def read(self, start: int, count: int) -> np.ndarray:
        indices = np.arange(start, start + count)
        return np.where(indices >= 0, self._sound.take(indices, mode="clip"), np.float32(0))
