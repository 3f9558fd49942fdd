"""One variant's share of a comparison, as far as it has got."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.folder import REST, source_path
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
FIRST_BAND = 3  # the one that is shown unless another is chosen
THE_REST = -1  # in place of an output's number


@dataclass(frozen=True)
class Cost:
    """CPU time inside the separator, the STFT included and loading its kernels left out. NaN if unknown."""

    per_frame: float = math.nan  # seconds
    after_mark: float = math.nan  # the same from the user's first mark on
    speed: float = math.nan  # times real time


@dataclass(frozen=True)
class VariantProgress:
    """What a running variant has to tell. The last one has the `cost`."""

    setup: Setup | None  # None for another tool's results
    learnt: float = 1.0  # the share of the study that settings which are not causal begin with
    seconds: float = 0.0  # of output so far
    found: tuple[int, ...] = ()  # the outputs that have sounded, and so have files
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
    progress: VariantProgress | None = None  # None while it waits its turn
    patterns: list[tuple[float, np.ndarray]] = field(default_factory=list)
    scores: Scores | None = None
    error: str = ""  # any lines after the first are the traceback of a user's method

    def advance(self, progress: VariantProgress) -> None:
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
    def traceback(self) -> str:
        return self.error.partition("\n")[2]

    @property
    def setup(self) -> Setup | None:
        return self.progress.setup if self.progress else None

    @property
    def extracts(self) -> bool:
        return Trait.EXTRACTS in self.variant.traits

    def share_done(self, seconds: float) -> float:
        """Of the work on a take that lasts `seconds`."""
        if self.error or not self.progress:
            return float(bool(self.error))
        played = min(1.0, self.seconds / seconds)
        return played if self.settings.causal else 0.8 * self.progress.learnt + 0.2 * played

    def path(self, output: int) -> Path:
        return self.folder / REST if output == THE_REST else source_path(self.folder, output)

    def track(self, output: int) -> FileTrack:
        return FileTrack((self.path(output),))

    def marks(self, output: int) -> list[Event]:
        return [event for event in self.progress.events if event.source == output] if self.progress else []

    def pattern(self, time: float, band: int, output: int | None) -> np.ndarray | None:
        """(azimuths,) gain in dB of the filter nearest to `time`; None if there is none, or not yet."""
        if output in (None, THE_REST) or not self.patterns or not (self.finished or time <= self.seconds):
            return None
        index = bisect_left(self.patterns, time, hi=len(self.patterns) - 1, key=itemgetter(0))
        pattern = self.patterns[index][1][band, output]
        return pattern if np.isfinite(pattern).all() else None
