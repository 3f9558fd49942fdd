"""The geometry editor."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QDialog, QPushButton, QWidget

from bssgui.arrays import PRESETS, Geometry, circle, line, write_geometry
from bssgui.errors import InputError
from bssgui.gui import theme
from bssgui.gui.dialogs import ask_save
from bssgui.gui.fields import number_box
from bssgui.gui.geometry.drawing import ArrayDrawing
from bssgui.gui.geometry.origins import KINDS, Origins
from bssgui.gui.geometry.table import MicTable
from bssgui.gui.widgets import button, card, column, label, row
from bssgui.separation.settings import MAX_MICS, Settings
from bssgui.separation.setup import RATES, Setup

EDITED = " (edited)"


class GeometryDialog(QDialog):
    """Call `open`. It deletes itself when closed, and sends `geometry_chosen` if it was accepted."""

    geometry_chosen = pyqtSignal(object)

    def __init__(
        self,
        array: Geometry | None,
        channels: int | None,
        parent: QWidget | None = None,
        start: str = "preset",
    ) -> None:
        """`channels` is how many the input has, and `start` the tab to begin on: one of KINDS."""
        super().__init__(parent)
        self.setWindowTitle("Microphone array")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._channels = channels
        mics = min(max(channels or 4, 2), MAX_MICS)
        self.array = array or (line(mics, 0.05) if start == "line" else circle(mics, 0.04))
        self.origins = Origins(self.array)
        self.drawing = ArrayDrawing()
        self.table = MicTable()
        self.title = label(role="heading", wrap=True)
        self.message = label(wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.message.setMinimumHeight(48)
        self.angle = number_box(
            "Angle", "How far Rotate turns, counter-clockwise.", (-180, 180), 45, "°", 1, 5
        )
        self.use = button("Use this array", "Close, and use the array that is drawn.", self.accept, "primary")
        self._lay_out()

        self.origins.made.connect(self._show)
        self.origins.refused.connect(self._refuse_origin)
        self.table.edited.connect(self._edit)
        self.table.refused.connect(self._say)
        self.table.currentCellChanged.connect(lambda mic, *_: self.drawing.show_array(self.array, mic))
        self.drawing.picked.connect(lambda mic: self.table.setCurrentCell(mic, 0))
        self.drawing.exchanged.connect(self._exchange)
        self.accepted.connect(lambda: self.geometry_chosen.emit(self.array))

        self._show(self.array)
        known = [preset.geometry for preset in PRESETS.values()]
        self.origins.preset.setCurrentIndex(known.index(array) if array in known else -1)
        self.origins.setCurrentIndex(KINDS.index(start))
        self.origins.setFocus()

    def open(self) -> None:
        super().open()
        if KINDS[self.origins.currentIndex()] == "file":
            self.origins.ask_for_file()

    def _lay_out(self) -> None:
        whole = row(
            button(
                "Rotate",
                "Turn the array by the angle.",
                lambda: self._edit(self.array.rotated(self.angle.value())),
            ),
            self.angle,
            None,
            button(
                "Mirror",
                "Exchange left and right, for a board seen from below.",
                lambda: self._edit(self.array.mirrored()),
            ),
            button("Reverse", "Number the microphones the other way round.", self._reverse),
        )
        one = row(
            button("Earlier", "Give the selected microphone the number before.", lambda: self._shift(-1)),
            button("Later", "Give the selected microphone the next number.", lambda: self._shift(1)),
            None,
            button("Add", "Add a microphone, then type its place.", self._add),
            button("Leave out", "Do not use the selected microphone.", self._leave_out),
        )
        picture = card(column(self.title, self.drawing, whole, margins=(14, 12, 14, 12)))
        self.drawing.setSizePolicy(self.table.sizePolicy())
        side = column(self.origins, self.table, one, self.message, spacing=10)
        side.setStretch(1, 1)
        body = row(picture, side, spacing=16)
        body.setStretch(0, 5)
        body.setStretch(1, 4)
        save = button(
            "Save as CSV…", "Write this array to a file, to use again or with --array.", self._ask_to_save
        )
        cancel = button("Cancel", "Close, and change nothing.", self.reject)
        self.setLayout(column(body, row(save, None, cancel, self.use), spacing=14, margins=(16, 16, 16, 16)))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)  # Enter confirms a typed number; it must not also close the dialog
        self.resize(860, 560)

    def _show(self, array: Geometry) -> None:
        self.array = array
        self.title.setText(array.name or f"{len(array)} microphones")
        self.table.show_array(array)
        if self.table.currentRow() < 0:
            self.table.setCurrentCell(0, 0)
        self.drawing.show_array(array, self.table.currentRow())
        self.use.setEnabled(True)
        preset = next((preset for preset in PRESETS.values() if preset.geometry == array), None)
        warnings = [self._mismatch(), f"Unconfirmed. {preset.doubt}" if preset and preset.doubt else ""]
        facts = (
            f"{len(array)} microphones, {100 * array.aperture:.3g} cm across. {preset.note if preset else ''}"
        )
        self._say(" ".join(filter(None, warnings)) or facts, "warning" if any(warnings) else "caption")

    def _mismatch(self) -> str:
        try:
            Setup.resolve(
                Settings(array=self.array), self._channels or max(self.array.channel_map) + 1, RATES[0]
            )
        except InputError as error:
            return f"This does not fit the input: {error}."
        return ""

    def _say(self, text: str, role: str = "danger") -> None:
        theme.set_role(self.message, role)
        self.message.setText(text)

    def _refuse_origin(self, text: str) -> None:
        """What is drawn is not what was asked for, so it must not be taken for it."""
        self.use.setEnabled(False)
        self._say(text)

    def _edit(self, array: Geometry) -> None:
        self._show(replace(array, name=(self.array.name.removesuffix(EDITED) or "Array") + EDITED))

    def _exchange(self, first: int, second: int) -> None:
        order = list(range(len(self.array)))
        order[first], order[second] = second, first
        self._edit(self.array.reordered(order))
        self.table.setCurrentCell(second, 0)

    def _shift(self, by: int) -> None:
        mic = self.table.currentRow()
        self._exchange(mic, (mic + by) % len(self.array))

    def _reverse(self) -> None:
        self._edit(self.array.reordered(range(len(self.array))[::-1]))

    def _add(self) -> None:
        if len(self.array) >= MAX_MICS:
            return self._say(f"At most {MAX_MICS} microphones can be used.")
        x, y, z = max(self.array.points)
        channels = self.array.channels and (*self.array.channels, max(self.array.channels) + 1)
        self._edit(Geometry((*self.array.points, (x + 0.02, y, z)), channels=channels))
        self.table.setCurrentCell(len(self.array) - 1, 0)

    def _leave_out(self) -> None:
        if len(self.array) == 2:
            return self._say("An array needs at least 2 microphones.")
        self._edit(
            self.array.subset([mic for mic in range(len(self.array)) if mic != self.table.currentRow()])
        )

    def _ask_to_save(self) -> None:
        ask_save(self, "Save the geometry", "array", {"csv": "Geometry"}, self._save)

    def _save(self, path: Path) -> None:
        try:
            write_geometry(self.array, path)
        except OSError as error:
            self._say(f"{path.name} could not be saved: {error.strerror}")
        else:
            self._say(f"Saved as {path}", "caption")
