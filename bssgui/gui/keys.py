"""The digit keys, told by their place: French and Czech keyboards type digits only with Shift."""

import sys

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent

# The top row from 1 to 0: virtual key codes on macOS, which has no scan codes; scan codes elsewhere.
_TOP_ROWS = {"darwin": (18, 19, 20, 21, 23, 22, 26, 28, 25, 29), "win32": tuple(range(2, 12))}
TOP_ROW = _TOP_ROWS.get(sys.platform, tuple(range(10, 20)))  # X11 and Wayland


def digit_of(event: QKeyEvent) -> int | None:
    """The digit on the key, in the top row or on the keypad, whatever it would type."""
    code = event.nativeVirtualKey() if sys.platform == "darwin" else event.nativeScanCode()
    if code in TOP_ROW:
        return (TOP_ROW.index(code) + 1) % 10
    if Qt.Key.Key_0 <= event.key() <= Qt.Key.Key_9:
        return event.key() - Qt.Key.Key_0
    return None
