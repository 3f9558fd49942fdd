"""Take window.png and beampatterns.png again, from the demo just after the jump: python assets/retake.py"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

os.environ.update(QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.25", OPENBLAS_NUM_THREADS="1")

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtGui import QImage, QPainter
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from bssgui.engine import commands
from bssgui.gui import theme
from bssgui.gui.beams.panel import BeamPanel
from bssgui.gui.player import Player
from bssgui.gui.window import MainWindow
from bssgui.separation.settings import Settings

CLICK_SECONDS, PICTURE_SECONDS = 0.8, 3.2  # after the jump
BYSTANDER = 2  # the talker whose null is seen to move


def act(player: Player, step: Callable[[], object]) -> None:
    step()
    while not player.engine.settled or player.snapshot.task or not player.snapshot.exact:
        QTest.qWait(50)
    drawn = None
    while drawn is not player.snapshot.timeline:  # until the curves have stopped growing
        drawn = player.snapshot.timeline
        QTest.qWait(4000)


def two_views(panel: BeamPanel) -> QImage:
    """The panel as it is, and beside it with one output over the leakage matrix."""
    first = panel.grab().toImage()
    QTest.keyClick(panel.arrangement, Qt.Key.Key_Down)
    panel.details.setCurrentWidget(panel.details.leakage)
    QTest.qWait(100)
    second = panel.grab().toImage()
    both = QImage(2 * first.width(), first.height(), QImage.Format.Format_RGB32)
    both.setDevicePixelRatio(first.devicePixelRatio())
    both.fill(theme.tint(theme.current().panel))
    with QPainter(both) as painter:
        painter.drawImage(0, 0, first)
        painter.drawImage(panel.width(), 0, second)
    return both


def main() -> None:
    app = QApplication([])
    player = Player(Settings())
    with player.engine, tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = MainWindow(player)
        window.resize(1400, 820)
        window.show()
        window.workspace.share_out(window.width())
        player.send(commands.SetGain(-80))
        act(player, lambda: window.library.open_demo("jump"))
        (move,) = player.scene.moves()
        player.send(commands.Play(False))
        act(player, lambda: player.seek(move.start + CLICK_SECONDS))
        output = player.output_of(move.talker)
        player.listen(player.output_of(BYSTANDER))
        act(player, lambda: player.mark(output))
        player.send(commands.Play())
        window.banner.dismiss()
        while player.snapshot.position < move.start + PICTURE_SECONDS:
            app.processEvents()
        window.grab().save(str(Path(__file__).with_name("window.png")))
        two_views(window.workspace.beams).save(str(Path(__file__).with_name("beampatterns.png")))


if __name__ == "__main__":
    main()
