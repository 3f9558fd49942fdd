"""What has to be answered before there can be beampatterns."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QWidget

from bssgui.gui import icons, theme
from bssgui.gui.widgets import button, column, label, row


class ArrayQuestion(QWidget):
    array_wanted = pyqtSignal(str)  # "preset", "circle", "line" or "file"

    def __init__(self) -> None:
        super().__init__()
        self.reason = label(role="muted", wrap=True)
        picture = label()
        heading = label("Where are the microphones?", "heading")
        picture.setPixmap(icons.picture("array", theme.DARK.faint, 56))
        for each in (picture, heading, self.reason):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        shapes = {
            "preset": "A well-known array, such as a ReSpeaker",
            "circle": "Microphones evenly spaced on a circle",
            "line": "Microphones evenly spaced on a line",
            "file": "Positions from a CSV, ODAS, Acoular or HARK file",
        }
        buttons = [
            button(f"{shape.title()}…", tip, lambda shape=shape: self.array_wanted.emit(shape))  # type: ignore[misc]
            for shape, tip in shapes.items()
        ]
        items = (picture, 4, heading, self.reason, 10, row(*buttons[:2]), row(*buttons[2:]))
        self.setLayout(column(None, *items, None, margins=(32, 8, 32, 24)))

    def explain(self, aimable: bool) -> None:
        needs = (
            "Beampatterns, directions and aiming at a talker" if aimable else "Beampatterns and directions"
        )
        self.reason.setText(f"{needs} need the array's geometry. Separation works without it.")
