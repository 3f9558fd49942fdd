"""bssgui record: capture from a microphone array, separating as it goes."""

import argparse
import math
import signal
import sys
import threading
from pathlib import Path

from bssgui.cli.devices import add_device, microphone_from
from bssgui.cli.options import add_settings, idle_options, settings_from, tell
from bssgui.cli.progress import ProgressBar
from bssgui.errors import InputError
lazy from bssgui.engine import commands
lazy from bssgui.engine.client import Engine
lazy from bssgui.engine.commands import StopRecording
lazy from bssgui.engine.folder import check_free
lazy from bssgui.engine.snapshot import Snapshot, Task


def configure(parser: argparse.ArgumentParser) -> None:
    add_device(parser, required=True)
    add = parser.add_argument
    add("--seconds", type=float, metavar="S", help="how long to record; by default until Ctrl-C")
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="where the take goes")
    add("--overwrite", action="store_true", help="replace an earlier take in DIR")
    add_settings(parser, skip=("prime",))


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)
    if arguments.seconds is not None and not 0 < arguments.seconds < math.inf:
        raise InputError(f"--seconds must be more than 0, not {arguments.seconds:g}")
    check_free(arguments.output, arguments.overwrite, take=True)
    tell(idle_options(arguments, settings))
    microphone = microphone_from(arguments)
    with Engine() as engine, ProgressBar() as progress:
        engine.send(commands.OpenMicrophone(microphone, settings))
        engine.send(commands.Record(arguments.output, arguments.seconds, arguments.overwrite, afresh=True))
        return _follow(engine, progress, arguments.seconds)


def _follow(engine: Engine, progress: ProgressBar, seconds: float | None) -> int:
    """Show the take until it ends. Ctrl-C is an ordinary way to end it."""
    interrupted = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    told: set[str] = set()
    status = 0
    while True:
        snapshot = engine.poll(0.1)
        if interrupted.is_set():
            if not (snapshot or engine.snapshot).take:
                raise KeyboardInterrupt
            interrupted.clear()
            engine.send(StopRecording())
        if not snapshot:
            continue
        if news := [fault for fault in snapshot.faults if fault not in told]:
            progress.clear()
            tell(news)
            told.update(news)
        for notice in snapshot.notices:
            progress.clear()
            if notice.level == "info":
                dropouts = "1 dropout" if snapshot.dropouts == 1 else f"{snapshot.dropouts} dropouts"
                print(f"{notice.text}, with {dropouts}")
            else:
                print(f"bssgui: {notice.text}", file=sys.stderr)
                status = 1
        if snapshot.notices and not snapshot.take:
            return status
        if task := _task(snapshot, seconds):
            progress.show(task)


def _task(snapshot: Snapshot, seconds: float | None) -> Task | None:
    if not snapshot.take or not snapshot.stream:
        return snapshot.task
    label = f"Recording {snapshot.stream.channels} channels at {snapshot.stream.rate} Hz"
    if seconds:
        return Task(label, snapshot.take.seconds / seconds)
    return Task(f"{label}: {snapshot.take.seconds:.0f} s (Ctrl-C ends the take)")
