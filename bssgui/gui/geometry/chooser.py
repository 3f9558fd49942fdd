"""The drop-down list of arrays."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QStyledItemDelegate, QWidget

from bssgui.arrays import PRESETS, Geometry
from bssgui.gui.geometry.dialog import GeometryDialog
from bssgui.gui.widgets import describe, tooltip

_EDITORS = {"Circle…": "circle", "Line…": "line", "From a file…": "file", "Show and edit…": "preset"}


class ArrayChooser(QComboBox):
    """`array_changed` carries a Geometry, or None, and is sent only for the user's own choices."""

    array_changed = pyqtSignal(object)

    def __init__(self, parent: QWidget | None = None, optional: bool = True) -> None:
        super().__init__(parent)
        describe(self, "Array", "Where the microphones are. Beampatterns and directions need it.")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(16)
        self.setMaxVisibleItems(24)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        self._optional = optional
        self._array: Geometry | None = None
        self._channels: int | None = None
        self._fill()
        self.activated.connect(self._activate)

    def array(self) -> Geometry | None:
        return self._array

    def set_array(self, array: Geometry | None) -> None:
        if array != self._array:
            self._array = array
            self._fill()

    def set_channels(self, channels: int | None) -> None:
        """How many channels the input has, for the editor to start from and check against."""
        self._channels = channels

    def showPopup(self) -> None:
        if view := self.view():
            view.setMinimumWidth(view.sizeHintForColumn(0) + 24)
        super().showPopup()

    def _fill(self) -> None:
        self.clear()
        if self._optional:
            self.addItem("Not known", None)
        if self._array and all(self._array != preset.geometry for preset in PRESETS.values()):
            self.addItem(self._array.name or f"{len(self._array)} microphones", self._array)
        for preset in PRESETS.values():
            self.addItem(preset.label, preset.geometry)
            if preset.doubt:
                self.setItemData(self.count() - 1, tooltip(preset.doubt), Qt.ItemDataRole.ToolTipRole)
        for text, start in _EDITORS.items():
            self.addItem(text, start)
        self._show_current()

    def _show_current(self) -> None:
        self.setCurrentIndex(
            next((row for row in range(self.count()) if self.itemData(row) == self._array), -1)
        )

    def _activate(self, row: int) -> None:
        choice = self.itemData(row)
        if isinstance(choice, str):
            self._show_current()
            dialog = GeometryDialog(self._array, self._channels, self.window(), choice)
            dialog.geometry_chosen.connect(self._choose)
            dialog.open()
        else:
            self._choose(choice)

    def _choose(self, array: Geometry | None) -> None:
        if array != self._array:
            self.set_array(array)
            self.array_changed.emit(array)
