"""Get the separation for new settings ready, while the old one goes on."""

import time
from collections.abc import Callable
from typing import NamedTuple

from bssgui.audio.capture import Capture
from bssgui.audio.ring import Ring
from bssgui.engine.cues import Cues
from bssgui.engine.job import Job, Report
from bssgui.engine.live.recorder import Recorder
from bssgui.engine.live.separation import Separation
from bssgui.engine.people import Seating
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.starting import PREPARING, load_kernels, new_separator
from bssgui.separation.setup import Setup

WARM_UP_SECONDS = 10.0  # of past sound that a new separator learns from
WARM_UP_PATIENCE = 1.5  # seconds of waiting for that


class _Successor(NamedTuple):
    pipeline: Pipeline
    base: int  # the sample at which it began
    moved: dict[int, int]  # its output for each of the present talkers that it has found


class Changeover:
    """Settings are first prepared, then `ready`, and then handed over until the separation takes them up."""

    def __init__(self, capture: Capture, separation: Separation) -> None:
        self.moved: dict[int, int] | None = None  # the last successor's; None if the separator itself went on
        self._capture = capture
        self._separation = separation
        self._job: Job[_Successor | None] | None = None
        self._handed: Setup | None = None

    @property
    def under_way(self) -> bool:
        return bool(self._job or self._handed)

    @property
    def ready(self) -> bool:
        return bool(self._job and self._job.done and not self._handed)

    def prepare(self, setup: Setup, afresh: bool = False) -> None:
        """With `afresh`, nothing that has been heard is learnt from."""
        separation, ring = self._separation, self._capture.ring
        present = self._handed or (separation.setup if separation.running else None)

        def work(report: Report) -> _Successor | None:
            while not ring.end:
                report(PREPARING)
                time.sleep(0.02)
            load_kernels(setup.settings)
            if present and setup.continues(present) and not afresh:
                return None
            pipeline = Pipeline(new_separator(setup), Cues())
            if afresh:
                return _Successor(pipeline, 0, {})
            base = _warm_up(pipeline, ring)
            seen = separation.view
            moved = Seating.in_view(0, *seen).match(pipeline.seating()) if seen else {}
            return _Successor(pipeline, base, moved)

        self.cancel()
        self.wanted = setup
        self._job = Job(PREPARING, work)

    def hand_over(self, next_take: Callable[[], Recorder | None]) -> None:
        """Once it is `ready`. Raises what went wrong in preparing."""
        job, separation = self._job, self._separation
        assert job
        self._job = None
        successor = job.result()
        recorder = next_take()
        if successor:
            self._handed = successor.pipeline.setup
            self.moved = successor.moved
            separation.ask(separation.swap, successor.pipeline, successor.base, recorder, successor.moved)
        else:
            self._handed = self.wanted
            self.moved = None
            separation.ask(separation.switch, self.wanted, recorder)

    def note_running(self, setup: Setup | None) -> None:
        """The engine has seen the separation run `setup`."""
        if setup is self._handed or self._separation.errors:
            self._handed = None

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None


def _warm_up(pipeline: Pipeline, ring: Ring) -> int:
    """Teach a new pipeline what has just been heard. Gives the sample at which it began."""
    setup = pipeline.setup
    deadline = time.perf_counter() + WARM_UP_PATIENCE
    base = max(0, ring.end - round(WARM_UP_SECONDS * setup.rate))
    while (backlog := ring.end - base - pipeline.position) > setup.hop:
        if time.perf_counter() > deadline:
            return ring.end - pipeline.position  # the rest is left out
        pipeline.process(ring.read(base + pipeline.position, min(backlog, 4 * setup.hop)))
    return base
