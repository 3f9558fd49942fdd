"""Separate a whole sound into a folder, in memory that does not grow with it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from bssgui.audio.saving import staged
from bssgui.engine.checks import check_source
from bssgui.engine.cues import Cues
from bssgui.engine.filter_log import FilterLog
from bssgui.engine.folder import FILTERS, Run, check_free, run_files, write_run
from bssgui.engine.job import Report
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.results import DIRECTION_SECONDS, Results, talkers_in
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import BLOCK, Sound, fit, probe
from bssgui.engine.starting import start_pipeline
from bssgui.engine.state import Beginning
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

type Watcher = Callable[[int, np.ndarray, Pipeline], None]  # a block's first sample, its (samples, outputs)


def separate_to_folder(
    sound: Sound,
    settings: Settings,
    cues: Cues,
    folder: Path,
    report: Report = lambda task: None,
    *,
    overwrite: bool = False,
    state: Beginning | None = None,
    start: Pipeline | None = None,
    region: tuple[float, float] | None = None,
    format: str = "wav",
    filters: bool = False,
    watch: Watcher | None = None,
    block: int = BLOCK,
    in_place: bool = False,
) -> Run:
    """Write source1.wav ... and run.json. If it fails or is cancelled, the folder stays as it was.

    `start` is what `start_pipeline` would give, if that is at hand. Only `region`, in seconds, is written.
    With `in_place`, a new folder's files grow under their own names, to be read meanwhile, and are left.
    """
    setup, faults = fit(settings, probe(sound), sound.rate)
    first, last = _samples_of(region, sound)
    check_free(folder, overwrite, inputs=getattr(sound, "paths", ()))
    if in_place:
        folder.mkdir(parents=True, exist_ok=True)
    with nullcontext(folder) if in_place else staged(folder, lambda: _replaced(folder, overwrite)) as stage:
        pipeline = start or start_pipeline(sound, setup.settings, cues, report, state)
        pipeline.rest = setup.has_rest
        while pipeline.given < first:
            pipeline.pull(sound, min(block, first - pipeline.given))
            report(Task("Separating", pipeline.given / last, cancellable=True))
        name = getattr(sound, "name", "")
        with Results(stage, pipeline.setup, format, last - first) as results:
            observer = _Observer(pipeline, results, range(first, last), filters)
            for begin in range(first, last, block):
                outputs = observer.pull(sound, min(block, last - begin))
                results.write(outputs)
                if watch:
                    watch(begin, outputs[:, : setup.outputs], pipeline)
                report(Task("Separating", pipeline.given / last, cancellable=True))
            results.write_turns(Path(name).stem, pipeline.turns, first / sound.rate)
        if observer.log:
            observer.log.save(stage / FILTERS, results.found)
        run = Run(
            pipeline.setup,
            pipeline.cues,
            tuple(pipeline.events),
            pipeline.azimuths(),
            faults=tuple(dict.fromkeys(map(str, [*faults, *pipeline.separator.faults]))),
            notes=(*getattr(sound, "notes", ()), *pipeline.notes, *results.notes),
            found=results.found,
            input=name,
            region=region and (first / sound.rate, last / sound.rate),
        )
        write_run(stage, run)
    return run


class _Observer:
    """Looks at a pipeline at even steps of `span`, whatever the blocks, if anything is wanted of it."""

    def __init__(self, pipeline: Pipeline, results: Results, span: range, filters: bool) -> None:
        self._pipeline, self._results, self._span = pipeline, results, span
        self._step = round(DIRECTION_SECONDS * pipeline.setup.rate)
        self.log = FilterLog(pipeline.setup, math.ceil(len(span) / self._step)) if filters else None

    def pull(self, sound: Sound, count: int) -> np.ndarray:
        pipeline = self._pipeline
        if not (self.log or pipeline.setup.settings.array):
            return pipeline.pull(sound, count)
        parts, end = [], pipeline.given + count
        while pipeline.given < end:
            due = self._step - (pipeline.given - self._span.start) % self._step
            parts.append(pipeline.pull(sound, min(due, end - pipeline.given)))
            if len(parts[-1]) == due or pipeline.given == self._span.stop:
                self._look((pipeline.given - self._span.start) / sound.rate)
        return np.concatenate(parts)

    def _look(self, time: float) -> None:
        view = self._pipeline.view()
        self._results.write_directions(time, talkers_in(view, view.azimuths(self._pipeline.setup)))
        if self.log:
            self.log.offer(time, view.filters)


def _samples_of(region: tuple[float, float] | None, sound: Sound) -> tuple[int, int]:
    seconds = sound.samples / sound.rate
    start, end = region or (0, seconds)
    if not 0 <= start <= min(end, seconds) - 0.5 / sound.rate:
        raise InputError(
            f"there is no sound from {start:g} to {end:g} s: the recording lasts {seconds:.1f} s"
        )
    first = round(start * sound.rate)
    return first, max(first + 1, round(min(end, seconds) * sound.rate))


def _replaced(folder: Path, overwrite: bool) -> list[Path]:
    """Asked at the end, by when something else may have been put there."""
    check_free(folder, overwrite)
    return run_files(folder, take=False)


def check_marks(cues: Cues, setup: Setup, seconds: float) -> None:
    """Refuse marks that could have no effect, which are most likely mistyped."""
    for mark in cues.marks:
        check_source(mark.source, setup)
        said = f"source {mark.source + 1} cannot have moved at {mark.time:g} s"
        if mark.time > seconds:
            raise InputError(f"{said}: the recording lasts {seconds:.1f} s")
