"""Run one variant through the pipeline, in a worker, and evaluate it on the way."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bssgui.dsp.beampattern import band_patterns
from bssgui.engine.comparison.evaluation import BLOCK_SECONDS, Destination, Evaluation, Tell
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.result import BANDS, VariantProgress
from bssgui.engine.comparison.stopwatch import Stopwatch
from bssgui.engine.cues import SEATING_SECONDS, Cues
from bssgui.engine.export import separate_to_folder
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import fit, probe
from bssgui.engine.starting import sighted, start_pipeline
from bssgui.engine.state import Beginning
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

MOST_PATTERNS = 900
HEARD_SECONDS = 5.0  # of a talker's speech, from which their output is known
LATE_SECONDS = 1.0  # before a mark are left out of that, since people click late


def run_variant(
    inputs: Inputs,
    settings: Settings,
    cues: Cues,
    moved: Sequence[Event],
    destination: Destination | None,
    tell: Tell,
) -> None:
    """The marks in `moved` name talkers, by their references. Without a `destination`, nothing is written."""
    take = inputs.take
    setup, faults = fit(settings, probe(take), take.rate)
    if moved and setup.settings.uses("prime") and Trait.MARKS in settings.info.traits:
        cues = _marked_beforehand(inputs, replace(setup.settings, prime=False), cues, moved, tell)
        moved = ()
    watcher = _Watcher(inputs, setup, moved, destination, tell)
    with watcher.stopwatch.running():
        if destination:
            separate_to_folder(
                take,
                settings,
                cues,
                destination.folder,
                watcher.report,
                overwrite=True,
                watch=watcher.watch,
                block=watcher.block,
                in_place=destination.live,
            )
        else:
            pipeline = start_pipeline(take, setup.settings, cues, watcher.report)
            for start in range(0, take.samples, watcher.block):
                watcher.watch(start, pipeline.pull(take, min(watcher.block, take.samples - start)), pipeline)
                watcher.report(Task("Separating"))
    named = tuple(dict.fromkeys(map(str, [*faults, *watcher.pipeline.separator.faults])))
    tell(replace(watcher.scored(), faults=named, cost=watcher.stopwatch.cost()))


def sight(inputs: Inputs, settings: Settings, cues: Cues, state: Beginning | None, tell: Tell) -> Cues:
    return sighted(inputs.take, settings, cues, lambda task: tell(None), state)


def _marked_beforehand(
    inputs: Inputs, settings: Settings, cues: Cues, moved: Sequence[Event], tell: Tell
) -> Cues:
    """`cues` with the marks that `moved` comes to frame by frame, for a run that needs them at its start."""
    take = inputs.take
    watcher = _Watcher(inputs, Setup.resolve(settings, take.channels, take.rate), moved, None, tell)
    pipeline = start_pipeline(take, settings, cues, lambda task: tell(None))
    end = min(take.samples, round(max(mark.time for mark in moved) * take.rate) + 1)
    seatings = []
    for number, start in enumerate(range(0, end, watcher.block)):
        watcher.watch(start, pipeline.pull(take, min(watcher.block, take.samples - start)), pipeline)
        if number % round(SEATING_SECONDS / BLOCK_SECONDS) == 0:
            seatings.append(pipeline.seating())
        tell(None)
    return replace(pipeline.cues, marks=(*pipeline.cues.marks, *watcher.marks)).sighted(seatings)


class _Watcher(Evaluation):
    """Also times the method, gives it its marks, and keeps its beampatterns."""

    setup: Setup
    pipeline: Pipeline  # from the first block on

    def __init__(
        self,
        inputs: Inputs,
        setup: Setup,
        moved: Sequence[Event],
        destination: Destination | None,
        tell: Tell,
    ) -> None:
        super().__init__(inputs, setup.outputs, setup, tell, interim=bool(destination and destination.live))
        self.stopwatch = Stopwatch(setup)
        self.marks: list[Event] = []  # those of `moved` so far, on the outputs that they went to
        self._moved = deque(sorted(moved, key=lambda mark: mark.time))
        self._array = setup.settings.array if destination else None
        self._pattern_every = math.ceil(inputs.take.samples / self.block / MOST_PATTERNS)
        self._patterns: list[tuple[float, np.ndarray]] = []

    def watch(self, start: int, outputs: np.ndarray, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.stopwatch.lap(pipeline)
        self.add(outputs)
        self._mark_until((pipeline.position + self.block) / self.setup.rate)
        if start // self.block % self._pattern_every == 0:
            self._keep_patterns()

    def progress(self) -> VariantProgress:
        patterns = tuple(self._patterns)
        self._patterns.clear()
        return replace(super().progress(), events=tuple(self.pipeline.events), patterns=patterns)

    def _mark_until(self, time: float) -> None:
        """Each mark goes to whichever output has lately carried its talker. Before that, there is none."""
        while self.scorer and self._moved and self._moved[0].time <= time:
            mark = self._moved.popleft()
            output = self.scorer.tally.carrier(mark.source, mark.time - LATE_SECONDS, HEARD_SECONDS)
            if output is not None:
                self.marks.append(replace(mark, source=output))
                self.pipeline.add(Cues(marks=(self.marks[-1],)))

    def _keep_patterns(self) -> None:
        """NaN for an output with no filter."""
        if not self._array:
            return
        filters = self.pipeline.separator.view().filters
        frequencies = self.setup.frequencies
        used = filters.any((1, 2))
        if not used.any():
            return
        bands = [
            band_patterns(filters[used], self._array.positions, frequencies, *band)[1]
            for band in BANDS.values()
        ]
        patterns = np.full((len(BANDS), len(filters), bands[0].shape[1]), np.nan, np.float16)
        patterns[:, used] = bands
        self._patterns.append((self.samples / self.setup.rate, patterns))
