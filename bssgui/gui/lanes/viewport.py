"""Which times and frequencies the spectrograms show. It knows no Qt and no pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bssgui.engine.snapshot import COLUMN_RATE, HISTORY_COLUMNS, ROWS
from bssgui.ticks import Span, ticks

LONGEST = HISTORY_COLUMNS / COLUMN_RATE - 0.5  # seconds: what the engine keeps behind the playhead
SHORTEST = 0.5
NARROWEST = 1 / 16  # of the whole frequency axis
# Each axis is even in log(knee + Hz), from its lowest frequency. A far knee makes it linear.
AXES = {"Linear": (1e8, 0.0), "Mel": (700.0, 0.0), "Logarithmic": (0.0, 62.5)}
OCTAVES = (0, 1000, 8000, 4000, 250, 2000, 500, 125)  # Hz, the most wanted tick first


@dataclass(frozen=True)
class Band:
    """The frequencies that a lane shows. A height is 0 at the lane's bottom and 1 at its top."""

    axis: str = "Linear"
    top: float = 8000.0  # Hz at the top of the whole axis
    start: float = 0.0  # the share of the whole axis that is below the lane
    size: float = 1.0  # the share that is shown

    def hertz(self, heights: np.ndarray | float) -> np.ndarray:
        knee, lowest = AXES[self.axis]
        shares = self.start + self.size * np.asarray(heights, float)
        return (knee + lowest) * ((knee + self.top) / (knee + lowest)) ** shares - knee

    def height(self, hertz: float) -> float:
        knee, lowest = AXES[self.axis]
        share = math.log(max(knee + hertz, 1) / (knee + lowest), (knee + self.top) / (knee + lowest))
        return (share - self.start) / self.size

    def rows(self, heights: np.ndarray | float) -> np.ndarray:
        """The spectrogram's row at each height."""
        return np.clip(np.rint(self.hertz(heights) * ROWS / self.top), 0, ROWS - 1).astype(int)

    def ticks(self, gap: float) -> list[float]:
        """Round frequencies whose heights are at least `gap` apart."""
        low, high = self.hertz(np.array([0, 1])).round(1)
        candidates = ticks((low, high), max(1 / gap, 1.0))
        if self.size == 1:
            even = ticks((0, self.top), 1 / gap, (1000, 2000, 4000, 8000))
            candidates = even if self.axis == "Linear" else list(OCTAVES)
        chosen: list[float] = []
        for hertz in candidates:
            apart = all(abs(self.height(hertz) - self.height(other)) >= 0.9 * gap for other in chosen)
            if low <= hertz <= high and apart:
                chosen.append(hertz)
        return chosen

    def zoomed(self, factor: float, about: float) -> Band:
        """Closer by `factor`, with the frequency at the height `about` kept in place."""
        size = min(max(self.size / factor, NARROWEST), 1.0)
        return replace(self, size=size, start=self.start + about * (self.size - size)).panned(0)

    def panned(self, heights: float) -> Band:
        return replace(self, start=min(max(self.start + heights * self.size, 0.0), 1 - self.size))


@dataclass(frozen=True)
class Stretch:
    """The time that the lanes show, which is always within the history behind the playhead."""

    seconds: float | None = None  # None is as much as suits the width
    end: float | None = None  # None follows the playhead

    def span(self, playhead: float, usual_seconds: float) -> Span:
        seconds = self.seconds or usual_seconds
        end = playhead if self.end is None else min(max(self.end, playhead - LONGEST + seconds), playhead)
        return end - seconds, end

    @staticmethod
    def zoomed(span: Span, factor: float, about: float | None) -> Stretch:
        """`span`, closer by `factor`. The time `about` stays in place; with None, the playhead does."""
        start, end = span
        seconds = min(max((end - start) / factor, SHORTEST), LONGEST)
        if about is None:
            return Stretch(seconds)
        return Stretch(seconds, about + (end - about) * seconds / (end - start))
