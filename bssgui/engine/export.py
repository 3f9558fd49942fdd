"""Separate a whole sound into a folder, in memory that does not grow with it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from pathlib import Path

import numpy as np

from bssgui.audio.saving import staged
from bssgui.audio.writer import WaveWriter
from bssgui.engine.cues import Cues
from bssgui.engine.folder import Run, check_free, run_files, source_path, write_run
from bssgui.engine.job import Report
from bssgui.engine.pipeline import Pipeline, check_source, start_pipeline
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import BLOCK, Sound, fit, probe
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

Watcher = Callable[[int, np.ndarray, Pipeline], None]  # a block's first sample, its (samples, outputs)


def separate_to_folder(
    sound: Sound,
    settings: Settings,
    cues: Cues,
    folder: Path,
    report: Report = lambda task: None,
    *,
    overwrite: bool = False,
    state: Path | None = None,
    watch: Watcher | None = None,
    block: int = BLOCK,
    in_place: bool = False,
) -> Run:
    """Write source1.wav ... and run.json. If it fails or is cancelled, the folder stays as it was.

    With `in_place`, a new folder's files grow under their own names, to be read meanwhile, and are left.
    """
    setup, faults = fit(settings, probe(sound), sound.rate)
    check_free(folder, overwrite, inputs=getattr(sound, "paths", ()))
    if in_place:
        folder.mkdir(parents=True, exist_ok=True)
    with (
        nullcontext(folder) if in_place else staged(folder, lambda: run_files(folder, take=False)) as stage,
        ExitStack() as files,
    ):
        pipeline = start_pipeline(sound, setup.settings, cues, report, state)
        writers = [
            files.enter_context(WaveWriter(source_path(stage, output), sound.rate, 1))
            for output in range(pipeline.setup.outputs)
        ]
        for start in range(0, sound.samples, block):
            outputs = pipeline.pull(sound, min(block, sound.samples - start))
            for writer, samples in zip(writers, outputs.T, strict=True):
                writer.write(samples)
            if watch:
                watch(start, outputs, pipeline)
            report(Task("Separating", pipeline.given / sound.samples, cancellable=True))
        named = tuple(dict.fromkeys(map(str, [*faults, *pipeline.separator.faults])))
        run = Run(pipeline.setup, cues, tuple(pipeline.events), pipeline.azimuths(), named)
        write_run(stage, run)
    return run


def check_marks(cues: Cues, setup: Setup, seconds: float) -> None:
    """Refuse marks that could have no effect, which are most likely mistyped."""
    for mark in cues.marks:
        check_source(mark.source, setup)
        said = f"source {mark.source + 1} cannot have moved at {mark.time:g} s"
        if mark.time > seconds:
            raise InputError(f"{said}: the recording lasts {seconds:.1f} s")
