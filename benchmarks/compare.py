"""Time a comparison, on the command line and in the window.

python benchmarks/compare.py [MINUTES]    the long file's length, 60 unless given; it needs 80 MB a minute
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import psutil
import soundfile as sf
from PyQt6.QtCore import QSettings
from PyQt6.QtWidgets import QApplication

from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.gui.player import Player
from bssgui.gui.window import MainWindow
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.scenes.saving import write_scene
from bssgui.separation.settings import Settings

METHODS = ("ip", "iss", "oss", "fastoss")
VARIANTS = tuple(map(Variant.parse, METHODS))
Figure = tuple[str, str, str]  # what, measured, target


def wait(condition: Callable[[], object], since: float) -> float:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.005)
    return time.perf_counter() - since


def command_line(mixture: Path, references: list[Path]) -> Iterator[Figure]:
    command = [sys.executable, "-m", "bssgui", "compare", mixture, "--methods", ",".join(METHODS)]
    command += [
        "--overwrite",
        "-o",
        mixture.with_name("out"),
        *(f"--reference={path}" for path in references),
    ]
    times = []
    for _ in range(4):  # the first may compile
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    yield (
        "`compare`, 4 variants, 60 s of 4 channels, scores and report",
        f"{np.median(times[1:]):.1f} s",
        "5 s",
    )


def short_take(window: MainWindow, mixture: Path, references: list[Path]) -> Iterator[Figure]:
    start = time.perf_counter()
    window.pages.compare(Session(files=(mixture,), references=tuple(references), variants=VARIANTS))
    bench = window.pages.comparison.bench
    yield "the same in the window", f"{wait(lambda: bench.comparison.finished, start):.1f} s", "5 s"
    window.pages.comparison.stop()


def long_take(window: MainWindow, path: Path, minutes: int) -> Iterator[Figure]:
    window.library.open([path])
    wait(lambda: window.player.setup and not window.player.snapshot.task, 0)
    memory, done = [], threading.Event()
    threading.Thread(target=watch_memory, args=(memory, done), daemon=True).start()
    start = time.perf_counter()
    window.pages.compare(Session(files=(path,), variants=VARIANTS))
    view, bench, pictures = window.pages.comparison, window.pages.comparison.bench, []
    bench.pictures.arrived.connect(lambda: pictures.append(True))
    yield f"{minutes} min of 8 channels: the first picture", f"{wait(lambda: pictures, start):.1f} s", "2 s"
    yield "the first separated sound", f"{wait(lambda: bench.results[0].seconds, start):.1f} s", ""
    for moment in ("while the variants run", "when they have finished"):
        repaints, sharp = [], []
        for factor in [0.7] * 20 + [1 / 0.7] * 20:
            began = time.perf_counter()
            bench.zoom(factor, 5)
            view.repaint()
            repaints.append(time.perf_counter() - began)
            sharp.append(wait(lambda: not bench.pictures.busy, began))
        milliseconds = f"{1e3 * np.median(repaints):.0f} ms, at worst {1e3 * max(repaints):.0f}"
        yield f"a zoom step {moment}: drawn", milliseconds, "100 ms"
        yield f"a zoom step {moment}: sharp", f"{np.median(sharp):.2f} s", ""
        if not bench.comparison.finished:
            yield "4 variants finished", f"{wait(lambda: bench.comparison.finished, start):.0f} s", ""
    done.set()
    assert all(result.finished for result in bench.results)
    yield "most memory, all the app's processes together", f"{max(memory) / 1e6:.0f} MB", "1000 MB"


def watch_memory(memory: list[float], done: threading.Event) -> None:
    """Libraries that the processes share are counted once, where the system can tell."""
    while not done.wait(0.5):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        uses = [process.memory_full_info() for process in processes]
        memory.append(sum(getattr(use, "pss", use.rss) for use in uses))


def write_long(path: Path, minutes: int) -> None:
    minute = Renderer(meeting(0, talkers=3, mics=8, movers=0)).render()[0]
    with sf.SoundFile(path, "w", 16000, 8, "PCM_16") as file:
        for _ in range(minutes):
            file.write(minute)


def figures(folder: Path, minutes: int) -> Iterator[Figure]:
    short = write_scene(meeting(0), folder)
    yield from command_line(*short)
    write_long(folder / "long.wav", minutes)
    app = QApplication(["benchmark"])
    app.setOrganizationName("benchmark")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    player = Player(Settings())
    with player.engine:
        window = MainWindow(player)
        window.resize(1600, 900)
        window.show()
        yield from short_take(window, *short)
        yield from long_take(window, folder / "long.wav", minutes)
        window.close()


if __name__ == "__main__":
    print("| What | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for figure in figures(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 60):
            print("|", " | ".join(figure), "|", flush=True)
