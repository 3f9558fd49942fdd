"""How fast the window starts, paints and answers, and what it costs when idle.

python benchmarks/window.py [SECONDS]     # software rendering; under xvfb-run where there is no display
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import psutil
from PyQt6.QtCore import QEvent, QEventLoop, QSettings, QTimer
from PyQt6.QtWidgets import QApplication

from bssgui.engine import commands
from bssgui.gui.player import Player
from bssgui.gui.window import MainWindow
from bssgui.scenes.experiments import conversation
from bssgui.separation.settings import Settings

FIRST_PAINT = """
import os, sys
from bssgui.cli.main import main
from bssgui.gui.welcome import Offer
Offer.paintEvent = lambda *_: os._exit(0)
main([])
"""


class TimedWindow(MainWindow):
    """Qt paints everything that is dirty, and hands it to the screen, within one UpdateRequest."""

    paints: list[tuple[float, float, float]] = []  # noqa: RUF012  (when it ended, wall time, CPU time)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        wall, cpu = time.perf_counter(), time.thread_time()
        handled = super().event(event)
        self.paints.append((time.perf_counter(), time.perf_counter() - wall, time.thread_time() - cpu))
        return handled


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def settle(player: Player) -> None:
    while not player.engine.settled or player.snapshot.task or not player.snapshot.exact:
        wait(0.05)


def start_up() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True)
    return time.perf_counter() - start


def answer_time(window: TimedWindow, act: Callable[[], None]) -> float:
    """From an action until the engine's answer has been painted."""
    start = time.perf_counter()
    act()
    while not window.player.engine.settled:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    return time.perf_counter() - start


def core_share(seconds: float) -> list[float]:
    """Of this process and of the engine."""
    processes = [psutil.Process(), *psutil.Process().children()]
    for process in processes:
        process.cpu_percent()
    wait(seconds)
    return [process.cpu_percent() for process in processes]


def measure(window: TimedWindow, seconds: float) -> dict[str, str]:
    player = window.player
    window.library.open_scene(conversation(0, 8, 8, seconds=20 + seconds, quiet=0.2, turn=(1.2, 1.5)))
    player.send(commands.Play(False))
    settle(player)
    player.seek(14)
    settle(player)
    while core_share(1)[1] > 60:  # the engine is still running ahead
        pass
    player.send(commands.Play())
    wait(0.5)
    window.paints.clear()
    playing = core_share(seconds)
    _, wall, cpu = 1000 * np.array(window.paints).T
    talkers = len(player.talkers)
    player.send(commands.Play(False))
    wait(1)
    window.paints.clear()
    for _ in range(30):
        window.update()
        wait(0.02)
    whole = 1000 * np.median(np.array(window.paints)[:, 1])
    actions = {
        "seek": lambda index: player.seek(12 + 5 * (index % 2) + index / 10),
        "listen": lambda index: player.listen(index % 8),
        "mark": lambda index: player.mark(index % 8),
    }
    answers = {}
    for name, act in actions.items():
        times = []
        for index in range(7):
            times.append(answer_time(window, lambda act=act, index=index: act(index)))
            wait(0.3)
        answers[f"Picture answers a {name}, median"] = f"{1000 * np.median(times):.0f} ms"
    while core_share(1)[1] > 20:
        pass
    paused = core_share(seconds)
    return {
        "Talkers with a lane": str(talkers),
        "Repaint while playing, median (CPU time)": f"{np.median(wall):.1f} ms ({np.median(cpu):.1f} ms)",
        "Repaint while playing, 95th percentile": f"{np.percentile(wall, 95):.1f} ms",
        "Repaint of the whole window, median": f"{whole:.1f} ms",
        "Repaints per second": f"{len(wall) / seconds:.0f}",
        **answers,
        "Playing: share of a core, window + engine": f"{playing[0]:.0f}% + {playing[1]:.0f}%",
        "Paused: share of a core, window + engine": f"{paused[0]:.1f}% + {paused[1]:.1f}%",
    }


def main(seconds: float) -> None:
    rows = {"Start to first paint, median of 5": f"{np.median([start_up() for _ in range(5)]):.2f} s"}
    app = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        player = Player(Settings())
        with player.engine:
            window = TimedWindow(player)
            window.resize(1600, 900)
            window.show()
            rows |= measure(window, seconds)
    print(f"| Window at 1600x900, 8 talkers, {app.platformName()} | |\n|---|---|")
    for name, figure in rows.items():
        print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 10)
