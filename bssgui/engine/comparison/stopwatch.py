"""What a method costs, without what numba spends on loading a kernel at its first use."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numba.core import event

from bssgui.engine.comparison.result import Cost
from bssgui.engine.pipeline import Pipeline
from bssgui.separation.setup import Setup
from bssgui.system import work_time


class Stopwatch(event.Listener):
    """Call `lap` after each block. A block in which a kernel was loaded is not counted."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._began = self._learning = self._counted = 0.0
        self._loading = 0.0  # CPU seconds since the last lap
        self._depth = 0  # the compiler's lock is taken again by what a kernel calls
        self._position = 0
        self._sums = np.zeros((2, 2))  # (before and after the first mark, CPU seconds and samples)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._setup.implementation()
        self._began = work_time()
        with event.install_listener("numba:compiler_lock", self):
            yield

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self._loading -= work_time()

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._loading += work_time()

    def lap(self, pipeline: Pipeline) -> None:
        if not self._position and not self._setup.settings.causal:
            self._learning = work_time() - self._began - self._loading
        elif not self._loading:
            marked = any(mark.by == "user" for mark in pipeline.events)
            self._sums[int(marked)] += pipeline.seconds - self._counted, pipeline.position - self._position
        self._counted = pipeline.seconds
        self._position = pipeline.position
        self._loading = 0.0

    def cost(self) -> Cost:
        """NaN where no block was counted."""
        hop = self._setup.hop
        rate = self._setup.rate
        with np.errstate(invalid="ignore", divide="ignore"):
            whole, marked = (
                np.divide(*sums) + self._learning / self._position
                for sums in (self._sums.sum(0), self._sums[1])
            )
            return Cost(float(whole * hop), float(marked * hop), float(1 / (whole * rate)))
