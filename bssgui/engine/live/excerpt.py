"""Save what was just heard, as a take."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from bssgui.audio.ring import Ring
from bssgui.audio.saving import staged
from bssgui.audio.writer import WaveWriter
from bssgui.engine.folder import INPUT, Run, run_files, source_path, write_run
from bssgui.engine.job import Job, Report
from bssgui.engine.live.separation import shifted
from bssgui.engine.snapshot import KEEP_SECONDS, Notice, Task
from bssgui.separation.method import Event
from bssgui.separation.setup import Setup


def save_excerpt(
    folder: Path, setup: Setup, inputs: Ring, outputs: Ring, events: tuple[Event, ...]
) -> Job[Notice]:
    rate, end = setup.rate, outputs.end
    start = max(end - KEEP_SECONDS * rate, inputs.start + rate if inputs.start else 0)
    marks = shifted([event for event in events if start <= event.time * rate <= end], -start, rate)

    def work(report: Report) -> Notice:
        raw, separated = inputs.read(start, end - start), outputs.read(start, end - start)
        with staged(folder, lambda: run_files(folder, take=True)) as stage:
            files = {
                stage / INPUT: raw,
                **{source_path(stage, k): row[:, None] for k, row in enumerate(separated.T)},
            }
            for path, samples in files.items():
                with WaveWriter(path, rate, samples.shape[1]) as writer:
                    writer.write(samples)
            write_run(stage, replace(Run(setup, take=True), events=tuple(marks)))
        return Notice(f"Saved the last {len(raw) / rate:.1f} s in {folder}", "info", folder=folder)

    return Job(Task(f"Saving the last {KEEP_SECONDS} s"), work)
