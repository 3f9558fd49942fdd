"""Live use on a virtual PulseAudio array: a soak with the window drawing, and 16 channels.

python benchmarks/live.py [SECONDS]    the soak's length, 600 unless given; it needs 2.1 MB of disk a second
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import psutil
import soundfile as sf
from commands import run
from driving import ready
from PyQt6.QtCore import QSettings
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication
from rig import Rig

from bssgui.arrays import circle
from bssgui.audio.choice import Microphone
from bssgui.engine import commands
from bssgui.gui.player import Player
from bssgui.gui.window import MainWindow
from bssgui.separation.settings import Settings

RATE = 48000
SETTLED_SECONDS = 70  # by then the engine's buffers have filled
Figure = tuple[str, str, str]  # what, measured, target


def room(talkers: int, mics: int) -> np.ndarray:
    from bssgui.scenes.experiments import meeting
    from bssgui.scenes.renderer import Renderer

    return Renderer(meeting(0, talkers, circle(mics, 0.06), seconds=30, rate=RATE)).render()[0]


def write_room(talkers: int, mics: int, path: Path) -> None:
    room(talkers, mics).astype("<f4").tofile(path)


@contextmanager
def array_of(channels: int) -> Iterator[Rig]:
    with Rig(channels, RATE) as rig, patch.dict(os.environ, rig.environment):
        yield rig


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(20)


def soak(talkers: int, mics: int, seconds: float, folder: Path) -> Iterator[Figure]:
    """Listening and recording, with a mark every 10 s."""
    name = f"{mics} channels at 48 kHz, {talkers} talkers, {seconds:g} s"
    sound = folder.with_suffix(".f32")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # so that its memory is not counted
        pool.submit(write_room, talkers, mics, sound).result()
    with array_of(mics) as rig:
        player = Player(Settings(sources=talkers, array=circle(mics, 0.06)))
        window, frames, readings = MainWindow(player), [], []
        window.resize(1600, 900)
        window.show()
        feeding = rig.feed_file(sound)
        player.open(commands.OpenMicrophone(Microphone("array"), player.settings))
        wait(lambda: ready(player.snapshot))
        for command in (commands.Listen(0), commands.Mute(False), commands.Record(folder)):
            player.send(command)
        player.ticked.connect(lambda snapshot: frames.append(snapshot.shedding))
        processes = [psutil.Process(), psutil.Process(player.engine.pid)]
        started = time.monotonic()
        while len(readings) < seconds:
            wait(lambda: time.monotonic() > started + len(readings) + 1)
            feeding = feeding if feeding.poll() is None else rig.feed_file(sound)
            if len(readings) % 10 == 9:
                player.mark(len(readings) // 10 % talkers)
            memory = sum(process.memory_info().rss for process in processes) / 1e6
            readings.append((player.snapshot.delay * 1000, player.snapshot.load * 100, memory))
        last = player.snapshot
        window.close()
        player.engine.close()
    delay, load, memory = np.array(readings).T
    settled = min(SETTLED_SECONDS, len(readings) // 2)
    yield f"{name}: dropouts", str(last.dropouts), "0"
    yield (
        f"{name}: delay at {settled} s, and at the end",
        f"{delay[settled]:.0f}, {delay[-1]:.0f} ms",
        "steady",
    )
    yield (
        f"{name}: memory at {settled} s, and at the end",
        f"{memory[settled]:.0f}, {memory[-1]:.0f} MB",
        "steady; at most 500 MB",
    )
    yield f"{name}: load, and time spent shedding", f"{np.median(load):.0f}%, {np.mean(frames):.0%}", ""
    yield f"{name}: pictures", f"{len(frames) / seconds:.0f} a second", "60"
    yield f"{name}: recorded", f"{sf.info(folder / 'input.wav').duration:.1f} s", f"{seconds:g} s"


def record(mics: int, seconds: float, folder: Path) -> Iterator[Figure]:
    with array_of(mics) as rig:
        rig.feed(room(3, mics))
        spent, _ = run("record", "--device", "array", "--seconds", seconds, "-o", folder)
    yield f"record, {seconds:g} s of {mics} channels: starting and finishing", f"{spent - seconds:.1f} s", ""


def slowest_hop() -> Iterator[Figure]:
    from bssgui import Separator  # only now, as the window never loads numba
    from bssgui.engine.starting import load_kernels

    sound, separator = room(4, 16), Separator(channels=16, rate=RATE, sources=4)
    load_kernels(separator.settings)
    hop, spent = separator.setup.hop, []
    for start in range(0, len(sound) - hop, hop):
        before = time.thread_time()
        if start // hop == 16 * RATE // hop:
            separator.mark_moved(0)
        separator.process(sound[start : start + hop])
        spent.append((time.thread_time() - before) * RATE / hop)
    yield (
        "16 channels at 48 kHz: median and slowest hop",
        f"{np.median(spent):.0%}, {max(spent):.0%}",
        "under 25%",
    )


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 600
    app = QApplication(["bssgui"])
    app.setOrganizationName("bssgui-benchmark")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        print("| What | Measured | Target |\n|---|---|---|")
        for figures in (
            soak(3, 8, seconds, folder / "soak"),
            soak(4, 16, min(seconds, 60), folder / "wide"),
            record(4, 1, folder / "short"),
            record(16, 20, folder / "long"),
            slowest_hop(),
        ):
            for figure in figures:
                print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    main()
