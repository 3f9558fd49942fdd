"""Accessibility, the exception hook, a dead engine, and seeded runs of random actions."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import nullcontext

import psutil
import pytest
import rig
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QScrollBar,
    QWidget,
)

from bssgui.audio.choice import Microphone
from bssgui.gui.lanes.meter import Meter
from bssgui.log import log_path
from bssgui.separation.settings import Settings

CONTROLS = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)


def controls(window):
    return [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, CONTROLS)
        and widget.isVisible()
        and widget.isEnabled()
        and not widget.testAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        and not isinstance(widget, QScrollBar | Meter)
        and not isinstance(widget.parent(), CONTROLS)
    ]


def test_every_control_has_a_name_a_tooltip_and_a_tab_stop(user):
    def check():
        reached = set()
        for _ in range(120):
            user.press(Qt.Key.Key_Tab)
            reached.add(QApplication.focusWidget())
        assert len(controls(user.window)) > 5
        for control in controls(user.window):
            assert control.accessibleName() and control.toolTip(), control
            assert control in reached, control.accessibleName()

    check()
    user.click(user.window.welcome.demo)
    user.settle()
    user.click(user.window.toolbar.stop)
    user.settle()
    for tab in range(3):
        user.window.workspace.show_tab(tab)
        check()


def test_an_exception_is_logged_and_a_dead_engine_comes_back(user, recording):
    user.open(recording)
    user.window.toolbar.loop.clicked.connect(lambda: 1 / 0)
    user.click(user.window.toolbar.loop)
    assert "1 / 0" in log_path().read_text()
    log_path().unlink()
    user.until(lambda: "ZeroDivisionError" in user.banner)
    user.click(user.window.banner.closer)

    user.seek(7)
    user.type(user.headers[1].name, "Anna")
    user.settle()
    os.kill(user.player.engine.pid, signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL)
    user.until(lambda: "engine stopped" in user.banner)
    user.click(user.window.banner.offer)
    user.until(lambda: user.player.engine.settled and user.player.talkers)
    assert user.snapshot.position == pytest.approx(7)
    assert user.headers[1].name.text() == "Anna"


@pytest.fixture
def microphone(monkeypatch):
    """A virtual array, where there can be one. Elsewhere, opening it fails, which is also worth trying."""
    with rig.Rig(channels=3) if rig.AVAILABLE else nullcontext() as room:
        for name, value in room.environment.items() if room else ():
            monkeypatch.setenv(name, value)
        yield Microphone("array", inputs=3, rate=16000)


@pytest.mark.parametrize("seed", range(int(os.environ.get("BSSGUI_SEEDS", 2))))
def test_random_actions_raise_nothing_and_leave_nothing_behind(
    arrive, recording, microphone, seed, tmp_path, monkeypatch
):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    threads, children = set(threading.enumerate()), set(psutil.Process().children(recursive=True))
    user, dice = arrive(), random.Random(seed)
    window, keys = (
        user.window,
        [*map(Qt.Key, b"01239 LMR+-"), Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Delete],
    )

    def use_a_control():
        control = dice.choice(controls(window))
        if isinstance(control, QComboBox) and control.count():
            user.pick(control, control.itemText(dice.randrange(control.count())))
        elif isinstance(control, QLineEdit):
            user.type(control, dice.choice(["", "2", "512", "0,9", "1-2", "x"]))
        elif not (hasattr(control, "menu") and control.menu()) and "folder" not in control.accessibleName():
            user.click(control)

    def go_live():
        window.live.listen_to(microphone, Settings())
        user.until(lambda: not user.player.opening)
        window.commands.record.trigger()

    def click_a_plot():
        space = window.workspace
        plot = dice.choice([space.timeline.plot, space.lanes.spectrograms, space.beams.dials])
        if plot.isVisible():
            user.click(plot, QPoint(dice.randrange(plot.width()), dice.randrange(plot.height())))

    actions = {
        use_a_control: 10,
        click_a_plot: 4,
        lambda: user.press(dice.choice(keys)): 6,
        lambda: window.library.open([recording]): 2,
        lambda: window.workspace.show_tab(dice.randrange(3)): 2,
        window.commands.undo.trigger: 3,
        window.commands.redo.trigger: 1,
        window.commands.compare.trigger: 1,
        go_live: 1,
        window.commands.record.trigger: 1,
        window.commands.keep.trigger: 1,
        window.commands.close.trigger: 0.5,
        lambda: window.resize(dice.randrange(900, 1500), dice.randrange(480, 900)): 1,
        lambda: user.qtbot.wait(60): 6,
    }
    user.open(recording)
    for action in dice.choices(list(actions), list(actions.values()), k=90):
        action()
        QApplication.processEvents()
        while menu := QApplication.activePopupWidget():  # it would keep the keys
            menu.close()
        for dialog in window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.reject()
    user.leave()

    user.until(lambda: set(psutil.Process().children(recursive=True)) <= children)
    user.until(lambda: set(threading.enumerate()) <= threads)
    assert not list(scratch.iterdir())


def test_the_command_opens_without_numba_and_ends_on_a_signal(recording, tmp_path):
    script = (
        "import atexit, signal, sys; from bssgui.cli.main import main; from bssgui.gui.lanes import header\n"
        "atexit.register(lambda: print(sorted({'numba', 'scipy', 'sounddevice'} & set(sys.modules))))\n"
        "def tick(self, snapshot, wanted):\n"
        "    if snapshot.position > 0 and self.output is None:\n"
        "        print(snapshot.stream.setup.settings.method, snapshot.cues.marks[0].source)\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "header.LaneHeader.tick = tick\n"
        "sys.exit(main())"
    )
    words = [sys.executable, "-c", script, recording, "--method", "oss", "--moved", "1:2"]
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=True, timeout=170)
    lines = result.stdout.splitlines()
    assert (lines[0], lines[-1]) == ("oss 1", "[]")
