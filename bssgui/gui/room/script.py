"""A source's path and turns, as tables to type in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QDialog, QPushButton, QTableView, QWidget

from bssgui.arrays.units import METRES, parse_length
from bssgui.errors import InputError
from bssgui.gui.widgets import button, column, describe, label, row, style_for_typing
from bssgui.scenes import Scene

ROOT = QModelIndex()
type Parse = Callable[[str], float]


class ScriptDialog(QDialog):
    """Call `open`. It deletes itself when closed, and sends `written` if it was accepted."""

    written = pyqtSignal(object)  # the new Source

    def __init__(self, scene: Scene, index: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Path and turns")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._scene = scene
        self._index = index
        source = scene.sources[index]
        self.message = label(role="danger", wrap=True)
        self.path = Table("Path", {"Time (s)": _seconds, "x (m)": _metres, "y (m)": _metres}, source.path)
        self.turns = Table("Turns", {"From (s)": _seconds, "To (s)": _seconds}, source.turns or ())
        for table in (self.path, self.turns):
            table.rows.judged.connect(self.message.setText)
        tables = row(
            _explained(self.path, "It walks straight from place to place. Two at one time make a jump."),
            _explained(self.turns, "With none, it sounds all the time."),
            spacing=14,
        )
        tables.setStretch(0, 3)
        tables.setStretch(1, 2)
        buttons = row(
            label("Type in the last row to add one. Delete removes a row.", "caption"),
            None,
            button("Cancel", "Close, and change nothing.", self.reject),
            button("Apply", "Close, and use this path and these turns.", self.accept, "primary"),
        )
        heading = label(scene.names[index], "heading", wrap=True)
        self.setLayout(column(heading, tables, self.message, buttons, margins=(16, 14, 16, 16)))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)  # Enter finishes a cell
        self.resize(580, 400)

    def accept(self) -> None:
        try:
            if not (path := self.path.values()):
                raise InputError("the path needs at least one place")
            source = replace(self._scene.sources[self._index], path=path, turns=self.turns.values() or None)
            self._scene.with_source(self._index, source)  # refuses a place outside the room
        except InputError as error:
            self.message.setText(str(error))
            return
        self.written.emit(source)
        super().accept()


class Table(QTableView):
    def __init__(self, name: str, columns: Mapping[str, Parse], values: Sequence[Sequence[float]]) -> None:
        super().__init__()
        describe(self, name, "Type to change a number. A time may also be written as 1:05.")
        self.rows = _Rows(columns, values)
        self.setModel(self.rows)
        style_for_typing(self)

    def values(self) -> tuple[Any, ...]:
        """The rows in order of time, with what is still being typed."""
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)
        if self.rows.refusal:
            raise InputError(self.rows.refusal)
        filled = [tuple(cells) for cells in self.rows.cells if any(cell is not None for cell in cells)]
        if any(None in cells for cells in filled):
            raise InputError(f"a row of the {self.accessibleName().lower()} is not filled in")
        return tuple(sorted(filled, key=itemgetter(0)))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.rows.remove(self.currentIndex().row())
        else:
            super().keyPressEvent(event)


class _Rows(QAbstractTableModel):
    """Numbers, with a blank row at the end. A drag leaves thousands, too many for a widget each."""

    judged = pyqtSignal(str)  # why what was typed is refused, or nothing

    def __init__(self, columns: Mapping[str, Parse], values: Sequence[Sequence[float]]) -> None:
        super().__init__()
        self._columns = list(columns.items())
        self.cells: list[list[float | None]] = [list(numbers) for numbers in values]
        self.cells.append([None] * len(columns))
        self.refusal = ""  # of the last thing that was typed

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self.cells)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return len(self._columns)

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return self._columns[section][0]
        return super().headerData(section, orientation, role)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            value = self.cells[index.row()][index.column()]
            return "" if value is None else f"{value:.10g}"
        return Qt.AlignmentFlag.AlignCenter if role == Qt.ItemDataRole.TextAlignmentRole else None

    def setData(self, index: QModelIndex, value: Any, role: int = 0) -> bool:
        parse = self._columns[index.column()][1]
        try:
            self.cells[index.row()][index.column()] = parse(value) if value.strip() else None
        except InputError as error:
            self._judge(str(error))
            return False
        self._judge("")
        self.dataChanged.emit(index, index)
        if any(cell is not None for cell in self.cells[-1]):
            self.beginInsertRows(ROOT, len(self.cells), len(self.cells))
            self.cells.append([None] * len(self._columns))
            self.endInsertRows()
        return True

    def remove(self, number: int) -> None:
        self._judge("")
        if 0 <= number < len(self.cells) - 1:
            self.beginRemoveRows(ROOT, number, number)
            del self.cells[number]
            self.endRemoveRows()

    def _judge(self, refusal: str) -> None:
        self.refusal = refusal
        self.judged.emit(refusal)


def _explained(table: Table, text: str) -> QWidget:
    page = QWidget()
    explanation = label(text, "caption", wrap=True)
    explanation.setAlignment(Qt.AlignmentFlag.AlignTop)
    explanation.setMinimumHeight(32)
    page.setLayout(column(label(table.accessibleName(), "strong"), explanation, table, spacing=4))
    return page


def _seconds(text: str) -> float:
    """Such as "65", "65,5 s" or "1:05.5"."""
    minutes, _, seconds = text.strip().removesuffix("s").replace(",", ".").rpartition(":")
    try:
        return round(60 * int(minutes or 0) + float(seconds), 6)
    except ValueError, OverflowError:
        raise InputError(f"a time must be a number of seconds, not {text!r}") from None


def _metres(text: str) -> float:
    if (length := parse_length(text)) is None:
        raise InputError(f"a place must be a number of metres, not {text!r}")
    return round(length[0] * METRES[length[1] or "m"], 6)
