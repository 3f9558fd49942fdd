"""The timeline of the track that is being heard, made again only when there is news."""

import time

from bssgui.engine.playback.curves import Curves
from bssgui.engine.snapshot import Timeline

EVERY_SECONDS = 0.2


class Overview:
    def __init__(self) -> None:
        self.timeline: Timeline | None = None
        self.region: tuple[float, float] | None = None  # that the user has selected
        self.region_scores: tuple[float | None, ...] = ()
        self._due = 0.0
        self._shown: object = None

    def spoil(self) -> None:
        self._due = 0.0
        self._shown = None

    def update(self, curves: Curves, now: float) -> bool:
        """Whether it has changed."""
        if time.perf_counter() < self._due:
            return False
        self._due = time.perf_counter() + EVERY_SECONDS
        version = curves.version  # first, so that what is noted meanwhile counts as news next time
        talkers = curves.match(now)
        if (version, talkers) == self._shown:
            return False
        self._shown = version, talkers
        self.timeline = curves.timeline(talkers)
        self.region_scores = curves.region_scores(*self.region) if self.region else ()
        return True
