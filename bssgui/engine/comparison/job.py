"""Run one variant through the pipeline, in a worker, and gather what is shown of it on the way."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bssgui.dsp.beampattern import Beampattern
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.marks import Marker, Voice, thinned
from bssgui.engine.comparison.result import BANDS, Progress
from bssgui.engine.comparison.stopwatch import Stopwatch
from bssgui.engine.cues import Cues
from bssgui.engine.export import separate_to_folder
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import fit, probe
from bssgui.errors import InputError
from bssgui.scoring.scores import Scorer
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

BLOCK_SECONDS = 0.5
MOST_PATTERNS = 900
SKETCH_SAMPLES = 1 << 15
NEWS_SECONDS, SCORES_SECONDS = 0.25, 4.0  # of wall time between reports, and between interim scores

Tell = Callable[[Progress | None], None]  # raises to cancel


def run_variant(
    inputs: Inputs,
    settings: Settings,
    cues: Cues,
    voices: Sequence[Voice],
    folder: Path,
    live: bool,
    tell: Tell,
) -> None:
    """Write the variant's folder. With `live`, its files can be read while they grow."""
    take = inputs.take
    watcher = _Watcher(inputs, fit(settings, probe(take), take.rate)[0], voices, tell)
    with watcher.stopwatch.running():
        run = separate_to_folder(
            *(
                take,
                settings,
                replace(cues, marks=cues.marks + watcher.first_marks()),
                folder,
                watcher.report,
            ),
            overwrite=True,
            watch=watcher.watch,
            block=watcher.block,
            in_place=live,
        )
    tell(replace(watcher.progress(scored=True), faults=run.faults, cost=watcher.stopwatch.cost()))


class _Watcher:
    def __init__(self, inputs: Inputs, setup: Setup, voices: Sequence[Voice], tell: Tell) -> None:
        self.block = round(BLOCK_SECONDS * setup.rate)
        self.stopwatch = Stopwatch(setup)
        self._inputs, self._setup, self._tell = inputs, setup, tell
        self._marker = Marker(voices, setup.rate)
        self._scorer = inputs.references and Scorer(
            setup.rate,
            len(inputs.references),
            setup.outputs,
            Trait.EXTRACTS in setup.settings.info.traits,
            inputs.moves,
        )
        array = setup.settings.array
        self._beams = [Beampattern(array.positions, setup.frequencies) for _ in BANDS] if array else []
        self._pattern_every = math.ceil(inputs.take.samples / self.block / MOST_PATTERNS)
        self._patterns: list[tuple[float, np.ndarray]] = []
        self._sketch: list[np.ndarray] = []
        self._pipeline: Pipeline | None = None
        self._told = -math.inf
        self._scored = time.monotonic()

    def first_marks(self) -> tuple[Event, ...]:
        """Those that come before the first block is seen."""
        return self._marker.due((self.block + self._setup.fft) / self._setup.rate)

    def report(self, task: Task) -> None:
        now = time.monotonic()
        if now - self._told < NEWS_SECONDS:
            return self._tell(None)
        scored = now - self._scored > SCORES_SECONDS
        self._tell(self.progress(scored) if self._pipeline else Progress(self._setup, learnt=task.done or 0))
        self._told, self._scored = now, now if scored else self._scored

    def watch(self, start: int, outputs: np.ndarray, pipeline: Pipeline) -> None:
        take, references = self._inputs.take, self._inputs.references
        if not np.isfinite(outputs).all():
            raise InputError(f"its output stopped being finite at {start / take.rate:.0f} s")
        self._pipeline = pipeline
        self.stopwatch.lap(pipeline)
        self._marker.hear(outputs)
        pipeline.add(Cues(marks=self._marker.due((pipeline.position + self.block) / take.rate)))
        self._sketch.append(thinned(outputs, start, math.ceil(take.samples / SKETCH_SAMPLES)))
        if self._scorer and references:
            mixture = take.read(start, len(outputs))[:, self._inputs.channel]
            self._scorer.add(references.read(start, len(outputs)), outputs, mixture)
        if self._beams and start // self.block % self._pattern_every == 0:
            filters = pipeline.separator.view().filters
            patterns = [
                beam.polar(filters, *band) for beam, band in zip(self._beams, BANDS.values(), strict=True)
            ]
            self._patterns.append((pipeline.given / take.rate, np.array(patterns, np.float16)))

    def progress(self, scored: bool) -> Progress:
        assert self._pipeline
        patterns, self._patterns = self._patterns, []
        self._sketch = [np.concatenate(self._sketch)]
        return Progress(
            self._setup,
            seconds=self._pipeline.given / self._setup.rate,
            sketch=self._sketch[0],
            order=self._scorer.order() if self._scorer else None,
            events=tuple(self._pipeline.events),
            patterns=tuple(patterns),
            scores=self._scorer.scores() if self._scorer and scored else None,
        )
