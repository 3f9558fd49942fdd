"""Save what was just heard, as a take."""

from dataclasses import replace
from pathlib import Path

from bssgui.audio.ring import Ring
from bssgui.audio.saving import staged
from bssgui.audio.writer import WaveWriter
from bssgui.engine.cues import Cues
from bssgui.engine.folder import INPUT, Run, run_files, write_run
from bssgui.engine.job import Job, Report
from bssgui.engine.live.history import LiveHistory
from bssgui.engine.live.separation import Separation, shifted
from bssgui.engine.results import Results
from bssgui.engine.snapshot import KEEP_SECONDS, Notice, Task
from bssgui.separation.setup import Setup


def save_excerpt(
    folder: Path, setup: Setup, inputs: Ring, separation: Separation, history: LiveHistory
) -> Job[Notice]:
    outputs, rate = separation.outputs, setup.rate
    end = outputs.end
    start = max(end - KEEP_SECONDS * rate, inputs.start + rate if inputs.start else 0)
    began = start / rate
    events = shifted(
        [event for event in separation.events if start <= event.time * rate <= end], -start, rate
    )
    moments = [moment for moment in history.moments if moment.time > began]
    seatings = [replace(one, time=one.time - began) for one in history.seatings if one.time > began]
    cues = Cues(tuple(event for event in events if event.by == "user"), names=history.cues.names)
    turns = history.turns()

    def work(report: Report) -> Notice:
        raw, separated = inputs.read(start, end - start), outputs.read(start, end - start)
        with staged(folder, lambda: run_files(folder, take=True)) as stage:
            with WaveWriter(stage / INPUT, rate, setup.channels) as writer:
                writer.write(raw)
            with Results(stage, setup) as results:
                results.write(separated)
                results.write_turns(folder.name, turns, began)
                for moment in moments:
                    results.write_directions(moment.time - began, moment.talkers)
            run = Run(
                setup, cues.sighted(seatings), tuple(events), found=results.found, take=True, mid_stream=True
            )
            write_run(stage, run)
        return Notice(f"Saved the last {len(raw) / rate:.1f} s in {folder}", "info", folder=folder)

    return Job(Task(f"Saving the last {KEEP_SECONDS} s", saving=True), work)
