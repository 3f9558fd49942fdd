"""Start the window."""

from __future__ import annotations

import signal
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

from bssgui.engine.session import Session
from bssgui.gui import icons, theme
from bssgui.gui.player import Player

SIGNAL_CHECK_MS = 500


def run(session: Session, paths: Sequence[Path]) -> int:
    """Show the window, playing `session` if it names an input, until it is closed."""
    app = QApplication(["bssgui"])
    app.setOrganizationName("bssgui")
    app.setApplicationName("bssgui")
    app.setWindowIcon(QIcon(icons.picture("logo", theme.DARK.accent_hover, 256)))
    player = Player(session.settings)  # first, so that the engine starts while the widgets load
    with player.engine:
        from bssgui.gui.crash import reporting
        from bssgui.gui.window import MainWindow

        with reporting(player):
            window = MainWindow(player)
            window.show()
            if session.files or session.scene:
                window.library.start(session, paths)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: window.close())
            # Python handles a signal only when it next runs, which in an idle window is never.
            waker = QTimer(window)
            waker.timeout.connect(lambda: None)
            waker.start(SIGNAL_CHECK_MS)
            return app.exec()
