import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest
import soundfile as sf
from PyQt6.QtCore import QDeadlineTimer, QSettings, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QLineEdit
from rig import deaf_environment

from bssgui.arrays import circle
from bssgui.gui.crash import reporting
from bssgui.gui.player import Player
from bssgui.gui.window import MainWindow
from bssgui.log import log_path
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.separation.settings import Settings

PATIENCE_MS = 120_000  # a first run compiles the kernels


class User:
    """Someone at the window, with a mouse, a keyboard and patience."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.player = Player(Settings())
        self.window = MainWindow(self.player)
        self.window.resize(1366, 700)
        self.window.show()
        self.activate()

    @property
    def snapshot(self):
        return self.player.snapshot

    @property
    def headers(self):
        return self.window.workspace.lanes.headers

    @property
    def banner(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    def until(self, condition):
        """It is enough that it holds once. An exception in the window ends the wait."""
        deadline = QDeadlineTimer(PATIENCE_MS)
        while not (log_path().exists() or condition()):
            assert not deadline.hasExpired(), f"it never happened; the banner says {self.banner!r}"
            QTest.qWait(10)  # qtbot's loop would never end if the test's time limit struck inside it
        assert not log_path().exists(), log_path().read_text()

    def activate(self):
        """Asks until it is so, since a dialog that was just shown may take the keys first."""

        def active():
            self.window.activateWindow()
            QApplication.processEvents()
            return self.window.isActiveWindow()

        self.until(active)

    def told(self, words):
        """Whether a message has these words, even if a later one lies on top of it."""
        return any(words in message.text for message in self.window.banner.messages)

    def settle(self):
        def settled():
            return self.player.engine.settled and not self.snapshot.task and self.snapshot.exact

        self.until(lambda: settled() or "engine stopped" in self.banner)
        assert settled(), self.banner

    def click(self, widget, at=None):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.activate()
        self.qtbot.keyClick(self.window.windowHandle(), key, modifier)

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def pick(self, box, text):
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        self.qtbot.keyClick(box.view(), Qt.Key.Key_Return)

    def drag(self, widget, start, end, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, modifier, start)
        self.qtbot.mouseMove(widget, end)
        self.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, modifier, end)

    def choose(self, header, words):
        """Pick from a lane's menu."""
        self.click(header.more)
        action = next(action for action in header.menu.actions() if words in action.text())
        self.click(header.menu, header.menu.actionGeometry(action).center())

    def answer(self, path):
        """Type `path` into the file dialog that is open."""
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def open(self, *paths):
        """Open them, and pause at the start."""
        self.window.library.open(paths)
        self.settle()
        self.click(self.window.toolbar.stop)
        self.settle()

    def seek(self, time):
        self.player.seek(time)
        self.settle()

    def leave(self):
        self.window.quit_now()
        self.player.engine.close()


@pytest.fixture(autouse=True)
def private_settings(qapp, tmp_path, monkeypatch):
    qapp.setOrganizationName("bssgui-tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    QSettings().setValue("takes", str(tmp_path / "takes"))
    for name, value in deaf_environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    for lifetime in ("NEWS_MS", "PROBLEM_MS"):  # no message fades before a slow machine has read it
        monkeypatch.setattr(f"bssgui.gui.banner.{lifetime}", 10 * PATIENCE_MS)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("bssgui.log.user_log_path", lambda *_, **__: tmp_path / "state" / "bssgui" / "log")


@pytest.fixture
def arrive(qtbot):
    """Opens a window each time it is called. The test fails if anything reaches the log."""
    with ExitStack() as stack:

        def arrive():
            user = User(qtbot)
            stack.callback(user.window.deleteLater)
            stack.enter_context(reporting(user.player))
            stack.callback(user.leave)
            return user

        yield arrive
    assert not log_path().exists(), log_path().read_text()


@pytest.fixture
def user(arrive):
    return arrive()


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """9 s at three microphones in a quiet, dry room. By 7 s, three talkers have each had 2 s alone."""
    scene = meeting(0, 3, circle(3, 0.06), seconds=9, rt60=0.15, movers=0)
    turns = ((0.5, 2.5), (2.7, 4.7), (4.9, 9))
    talkers = (replace(talker, turns=(turn,)) for talker, turn in zip(scene.talkers, turns, strict=True))
    scene = replace(scene, talkers=tuple(talkers), diffuse_noise_db=-35)
    markup = "&lt;b&gt;" if sys.platform == "win32" else "<b>"
    path = tmp_path_factory.mktemp("audio") / f"a & {markup}ü.wav"
    with Renderer(scene) as room:
        sf.write(path, room.read(0, room.samples), 16000, "FLOAT")
    return path
