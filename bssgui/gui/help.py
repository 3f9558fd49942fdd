"""The list of keys, and the credits."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFormLayout, QWidget

from bssgui import __version__
from bssgui.gui.widgets import button, column, label, row

KEYS = {
    "Space": "Play or pause",
    "Left, Right": "Seek by 2 s; by 10 s with Ctrl",
    "Home": "Go to the start",
    "1 to 9": "That talker has moved",
    "Shift + 1 to 8": "Listen to that talker",
    "0, Shift + 9": "Listen to the mixture, or to the Rest",
    "L, M": "Loop, mute",
    "R": "While live, replay the last seconds aloud",
    "+, −, wheel": "Zoom in time; the wheel with Ctrl zooms in frequency",
    "Shift + drag": "Select a part to loop, score or export; Esc clears it",
    "Ctrl + Z": "Undo; with Shift, redo",
    "F5": "Presentation view",
    "Up, Down": "On the timeline, choose a mark; on the beampattern, aim",
    "Shift + Left, Right": "Move the chosen mark",
    "Delete": "Remove the chosen mark",
    "Tab": "Go to the next control",
}
CREDITS = (
    "Free software under the GNU GPL, version 3. The demos' voices are from the Asterisk core sounds, "
    "and the typeface is Inter; their credits and licences are installed beside them."
)


def show_help(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and credits")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    keys = QFormLayout()
    keys.setHorizontalSpacing(24)
    for key, meaning in KEYS.items():
        keys.addRow(label(key, "strong"), label(meaning, "muted"))
    dialog.setLayout(
        column(
            *(label("Keys", "heading"), keys, 12),
            *(label(f"bssgui {__version__}", "heading"), label(CREDITS, "muted", wrap=True), 8),
            row(None, button("Close", "Close this list", dialog.accept, "primary")),
            margins=(24, 20, 24, 20),
        )
    )
    dialog.open()
