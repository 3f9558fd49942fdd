"""One variant's share of a comparison, as far as it has got."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from bssgui.engine.comparison.track import Track
from bssgui.engine.folder import source_path
from bssgui.engine.variant import Variant
from bssgui.scoring.scores import Scores
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

BANDS = {  # in which beampatterns are kept, in Hz
    "0.3–4 kHz": (300, 4000),
    "500 Hz": (354, 707),
    "1 kHz": (707, 1414),
    "2 kHz": (1414, 2828),
    "4 kHz": (2828, 5657),
}
FIRST_BAND = 2  # the one that is shown unless another is chosen
LETTERS = "ABCDEF"
# A variant's colour, by its letter. They keep clear of the first four talkers' colours.
LIGHT_COLOURS = ("#5b4bd6", "#dd4433", "#0e96a8", "#6f8f00", "#333a48", "#96592b")
DARK_COLOURS = ("#a99bff", "#ff7b6b", "#5fdbe6", "#c3dd55", "#e8eaf0", "#d0a078")


@dataclass(frozen=True)
class Cost:
    """CPU time inside the separator, the STFT included and loading its kernels left out."""

    per_frame: float  # seconds
    after_mark: float  # the same from the user's first mark on; NaN if there is none
    speed: float  # times real time


@dataclass(frozen=True)
class Progress:
    """What a running variant has to tell. The last one has the `cost`."""

    setup: Setup
    learnt: float = 1.0  # the share of the study that settings which are not causal begin with
    seconds: float = 0.0  # of output on disk
    sketch: np.ndarray | None = None  # (some samples, outputs), the same samples for every variant
    order: np.ndarray | None = None  # with references, as `Scores.order`
    events: tuple[Event, ...] = ()
    patterns: tuple[tuple[float, np.ndarray], ...] = ()  # new ones: time, (BANDS, outputs, azimuths) dB
    scores: Scores | None = None  # only now and then
    faults: tuple[str, ...] = ()
    cost: Cost | None = None


@dataclass(eq=False)
class Result:
    variant: Variant
    settings: Settings
    folder: Path
    progress: Progress | None = None  # None while it waits its turn
    patterns: list[tuple[float, np.ndarray]] = field(default_factory=list)
    scores: Scores | None = None
    error: str = ""

    def advance(self, progress: Progress) -> None:
        self.patterns += progress.patterns
        self.scores = progress.scores or self.scores
        self.progress = progress

    @property
    def finished(self) -> bool:
        return bool(self.progress and self.progress.cost)

    @property
    def seconds(self) -> float:
        return self.progress.seconds if self.progress else 0.0

    @property
    def extracts(self) -> bool:
        return Trait.EXTRACTS in self.settings.info.traits

    def share_done(self, seconds: float) -> float:
        """Of the work on a take that lasts `seconds`."""
        if self.error or not self.progress:
            return float(bool(self.error))
        played = min(1.0, self.seconds / seconds)
        return played if self.settings.causal else 0.8 * self.progress.learnt + 0.2 * played

    def track(self, output: int) -> Track:
        return Track((source_path(self.folder, output),))

    def marks(self, output: int) -> list[Event]:
        return [event for event in self.progress.events if event.source == output] if self.progress else []

    def pattern(self, time: float, band: int, output: int | None) -> np.ndarray | None:
        """(azimuths,) gain in dB of the filter nearest to `time`; None without a geometry, or not yet."""
        if output is None or not self.patterns or not (self.finished or time <= self.seconds):
            return None
        index = bisect_left(self.patterns, time, hi=len(self.patterns) - 1, key=itemgetter(0))
        return self.patterns[index][1][band, output]


def score_range(curves: np.ndarray) -> tuple[float, float]:
    """Round limits in dB that hold 0 and all but the wildest values."""
    known = curves[np.isfinite(curves)]
    low, high = np.percentile(known, (0.5, 100)) if len(known) else (0, 10)
    return min(0.0, max(-20.0, 2.5 * np.floor(low / 2.5))), max(5.0, 2.5 * np.ceil(high / 2.5))
