"""Start the window."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from bssgui.engine.session import Session
from bssgui.gui import icons, libraries, theme
from bssgui.gui.player import Player
lazy from bssgui.gui.crash import reporting
lazy from bssgui.gui.window import MainWindow

SIGNAL_CHECK_MS = 500
ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def run(session: Session, paths: Sequence[Path]) -> int:
    """Show the window, playing `session` if it names an input, until it is closed."""
    app = _start_qt()
    app.setOrganizationName("bssgui")
    app.setApplicationName("bssgui")
    app.setWindowIcon(QIcon(icons.picture("logo", theme.DARK.accent_hover, 256)))
    player = Player(session.settings)  # first, so that the engine starts while the widgets load
    with player.engine, reporting(player):
        window = MainWindow(player)
        window.show()
        if session.files or session.scene:
            window.library.start(session, paths)
        for number in ENDING_SIGNALS:
            signal.signal(number, lambda *_: window.quit_now())
        # Python handles a signal only when it next runs, which in an idle window is never.
        waker = QTimer(window)
        waker.timeout.connect(lambda: None)
        waker.start(SIGNAL_CHECK_MS)
        return app.exec()


def _start_qt() -> QApplication:
    """Where Qt would abort with a page of its own, end with one line that says what to do."""
    remarks: list[str] = []

    def hear(kind: QtMsgType, context: object, text: str | None) -> None:
        remarks.append(text or "")
        if kind == QtMsgType.QtFatalMsg:
            cause = libraries.advice() or f"the window cannot open: {remarks[0]}"
            print(f"bssgui: {cause}", file=sys.stderr, flush=True)
            os._exit(1)

    usual = qInstallMessageHandler(hear)
    app = QApplication(["bssgui"])
    qInstallMessageHandler(usual)
    for remark in remarks:
        print(remark, file=sys.stderr)
    return app
