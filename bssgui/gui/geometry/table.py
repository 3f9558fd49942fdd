"""An array as numbers that can be typed over."""

from dataclasses import replace

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QTableWidget, QTableWidgetItem

from bssgui.arrays import Geometry
from bssgui.arrays.units import METRES, parse_length
from bssgui.errors import InputError
from bssgui.gui.widgets import describe, style_for_typing

HEADINGS = ("x (mm)", "y (mm)", "z (mm)", "Channel")


class MicTable(QTableWidget):
    edited = pyqtSignal(object)  # the new Geometry
    refused = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(0, len(HEADINGS))
        describe(self, "Microphones", "Each microphone's place and input channel. Type to change one.")
        self.setHorizontalHeaderLabels(HEADINGS)
        style_for_typing(self)
        self.setTabKeyNavigation(False)
        self._array: Geometry | None = None
        self.cellChanged.connect(self._read_cell)

    def show_array(self, array: Geometry) -> None:
        self._array = array
        with QSignalBlocker(self):
            self.setRowCount(len(array))
            for mic, (point, channel) in enumerate(zip(array.points, array.channel_map, strict=True)):
                for column, value in enumerate(
                    [*(round(1000 * axis, 2) + 0.0 for axis in point), channel + 1]
                ):
                    if (cell := self.item(mic, column)) is None:
                        self.setItem(mic, column, cell := QTableWidgetItem())
                        cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                    cell.setText(f"{value:g}")

    def _read_cell(self, mic: int, column: int) -> None:
        cell = self.item(mic, column)
        assert self._array and cell is not None
        try:
            self.edited.emit(_with_cell(self._array, mic, column, cell.text()))
        except InputError as error:
            self.show_array(self._array)
            self.refused.emit(str(error))


def _with_cell(array: Geometry, mic: int, column: int, text: str) -> Geometry:
    if HEADINGS[column] == "Channel":
        if not text.strip().isdecimal():
            raise InputError(f"a channel must be a whole number, not {text!r}")
        # Typing a channel that is taken exchanges the two.
        old = array.channel_map[mic]
        new = int(text) - 1
        return replace(array, channels=tuple({old: new, new: old}.get(one, one) for one in array.channel_map))
    if (length := parse_length(text)) is None:
        raise InputError(f"a position must be a number of millimetres, not {text!r}")
    points = [list(point) for point in array.points]
    points[mic][column] = length[0] * METRES[length[1] or "mm"]
    return replace(array, points=tuple((x, y, z) for x, y, z in points))
