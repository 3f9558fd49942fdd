"""No exception ends the app: bad input becomes a banner, and anything else also goes to a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from bssgui.errors import InputError, explain
from bssgui.gui.banner import reveal
from bssgui.gui.player import Message, Player
from bssgui.log import log_exception, log_path


class _Reporter(QObject):
    failed = pyqtSignal(Message)
    _last = ""

    def report(self, error: BaseException) -> None:
        if isinstance(error, InputError | OSError):
            self.failed.emit(Message(explain(error)))
        elif repr(error) != self._last:  # a fault in drawing comes again with every frame
            self._last = repr(error)
            log_exception(error)
            text = f"Something went wrong ({type(error).__name__}: {error}). Sound and recording go on."
            self.failed.emit(
                Message(text, offer=("Open the log", partial(reveal, log_path())), topic="crash")
            )


@contextmanager
def reporting(player: Player) -> Iterator[None]:
    """Catch what escapes from slots, painting and threads. Without a hook, PyQt aborts the process."""
    reporter = _Reporter()
    # Queued, because an exception may come from another thread or from the middle of a repaint.
    reporter.failed.connect(player.told, Qt.ConnectionType.QueuedConnection)
    before = sys.excepthook, threading.excepthook
    sys.excepthook = lambda kind, error, trace: reporter.report(error)
    threading.excepthook = lambda failure: reporter.report(failure.exc_value or failure.exc_type())
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = before
