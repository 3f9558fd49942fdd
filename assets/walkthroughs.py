"""Take the pictures of docs/walkthroughs.md again: python assets/walkthroughs.py [recording|live|compare]

The recording is the meeting demo's mixture. The live pictures play it into the tests' virtual array,
which needs PulseAudio.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))
os.environ.update(QT_QPA_PLATFORM="offscreen", OPENBLAS_NUM_THREADS="1")

import numpy as np  # noqa: E402
import rig  # noqa: E402
import soundfile as sf  # noqa: E402
from PIL import Image  # noqa: E402
from PyQt6.QtCore import QSettings  # noqa: E402
from PyQt6.QtTest import QTest  # noqa: E402
from PyQt6.QtWidgets import QApplication, QWidget  # noqa: E402

from bssgui.audio.choice import Microphone  # noqa: E402
from bssgui.cli.main import main as bssgui  # noqa: E402
from bssgui.engine import commands  # noqa: E402
from bssgui.gui.player import Player  # noqa: E402
from bssgui.gui.window import MainWindow  # noqa: E402
from bssgui.scenes import load_scene  # noqa: E402
from bssgui.separation.settings import Settings  # noqa: E402

SIZE = (1300, 700)
MEETING = load_scene("meeting")


def until(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(20)


def settle(player: Player) -> None:
    until(lambda: player.engine.settled and not player.snapshot.task and player.snapshot.exact)


def clear_banner(window: MainWindow) -> None:
    while window.banner.message:
        window.banner.dismiss()


def save(widget: QWidget, name: str) -> None:
    """With 256 colours, which makes the file a third of the size."""
    QTest.qWait(400)
    path = HERE / "walkthroughs" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    widget.grab().save(str(path))
    with Image.open(path) as picture:
        smaller = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=4)
    smaller.save(path, optimize=True)


@contextmanager
def opened_window() -> Iterator[MainWindow]:
    player = Player(Settings())
    with player.engine:
        window = MainWindow(player)
        window.resize(*SIZE)
        window.show()
        window.workspace.share_out(window.width())
        yield window
        window.quit_now()


def recording(mixture: Path, room: rig.Rig) -> None:
    with opened_window() as window:
        player = window.player
        window.library.open([mixture])
        player.send(commands.Play(False))
        settle(player)
        player.seek(28.5)
        settle(player)
        player.rename(0, "Host")
        player.listen(1)
        until(lambda: np.isfinite(player.snapshot.timeline.levels[-2, 1]))
        save(window, "recording")
        window.library.ask_to_export()
        dialog = QApplication.activeModalWidget()
        dialog.folder.setText("~/meeting separated")
        save(dialog, "export")
        dialog.reject()


def live(mixture: Path, room: rig.Rig) -> None:
    with opened_window() as window:
        player = window.player
        microphone = Microphone("array", inputs=len(MEETING.array), rate=MEETING.rate)
        window.live.listen_to(microphone, Settings(array=MEETING.array))
        until(lambda: player.live and not player.snapshot.task)
        start = player.snapshot.position
        room.feed(sf.read(mixture)[0])
        until(lambda: player.snapshot.position > start + 2)
        clear_banner(window)
        save(window, "listening")
        until(lambda: player.snapshot.position > start + 26)
        window.present.trigger()
        window.showNormal()
        window.resize(*SIZE)
        window.workspace.columns.setSizes([800, 480])
        clear_banner(window)
        player.send(commands.Replay(3))
        until(lambda: player.snapshot.replay and player.snapshot.replay.source is not None)
        save(window, "presenting")


def compare(mixture: Path, room: rig.Rig) -> None:
    with opened_window() as window:
        window.library.open_demo("jump")
        settle(window.player)
        window.commands.compare.trigger()
        view = window.pages.comparison
        view.oracle.click()
        until(lambda: view.bench.inputs and view.bench.comparison.finished)
        QTest.qWait(3000)
        until(lambda: view.grid.grab() and not view.bench.pictures.busy)
        save(window, "compare")


def main(names: list[str]) -> None:
    app = QApplication([])
    with tempfile.TemporaryDirectory() as folder, rig.Rig(channels=len(MEETING.array)) as room:
        os.environ.update(room.environment, XDG_STATE_HOME=folder)
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        bssgui(["simulate", "meeting", "-o", f"{folder}/meeting"])
        for walk in (recording, live, compare):
            if walk.__name__ in names or not names:
                walk(Path(folder, "meeting", "mixture.wav"), room)
    app.quit()


if __name__ == "__main__":
    main(sys.argv[1:])
