"""The four places that an array can come from: a preset, a circle, a line or a file."""

from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QTabWidget, QWidget

from bssgui.arrays import PRESETS, Geometry, circle, line, read_geometry
from bssgui.arrays.units import UnitError
from bssgui.errors import InputError
from bssgui.gui.dialogs import ask_open
from bssgui.gui.fields import number_box
from bssgui.gui.widgets import Item, button, choice, label, row
from bssgui.separation.settings import MAX_MICS

KINDS = ("preset", "circle", "line", "file")
FILTERS = "Geometry files (*.csv *.tsv *.txt *.cfg *.xml);;All files (*)"
UNITS = {"metres": None, "centimetres": "cm", "millimetres": "mm", "inches": "in"}


class Origins(QTabWidget):
    made = pyqtSignal(object)  # a Geometry
    refused = pyqtSignal(str)

    def __init__(self, like: Geometry) -> None:
        """The circle and the line start with as many microphones as `like`, and about as large."""
        super().__init__()
        mics = len(like)
        radius = 1000 * like.radius
        spacing = round(1000 * like.spacing)
        self.setAccessibleName("Kind of array")
        self.preset = choice("Preset", "An array that can be bought, with its channel map.", self.made.emit)
        self.preset.setPlaceholderText("Choose an array")
        self.preset.setMaxVisibleItems(len(PRESETS))
        for preset in PRESETS.values():
            self.preset.addItem(preset.label, preset.geometry)
        self.circle_mics, self.line_mics = (
            number_box(f"Microphones in the {shape}", "How many microphones there are.", (2, MAX_MICS), mics)
            for shape in ("circle", "line")
        )
        self.radius = number_box(
            "Radius", "From the centre to each microphone.", (2, 2000), radius, " mm", 1, 1
        )
        self.spacing = number_box(
            "Spacing", "From each microphone to the next.", (2, 2000), spacing, " mm", 1, 1
        )
        self.unit = choice("Unit", "What the file's numbers are, if it does not say.", lambda _: self.make())
        self.unit.addItems(UNITS)
        self._path: Path | None = None

        opener = button("Open…", "Read a CSV, ODAS .cfg, or Acoular or HARK .xml file.", self.ask_for_file)
        self._add("Preset", self.preset)
        self._add("Circle", label("Mics"), self.circle_mics, 8, label("Radius"), self.radius, None)
        self._add("Line", label("Mics"), self.line_mics, 8, label("Spacing"), self.spacing, None)
        self._add("File", opener, 8, label("Numbers in"), self.unit, None)
        self.currentChanged.connect(self.make)
        for box in (self.circle_mics, self.line_mics, self.radius, self.spacing):
            box.valueChanged.connect(self.make)

    def ask_for_file(self) -> None:
        ask_open(self, "Open a geometry", FILTERS, lambda paths: self.open_file(paths[0]))

    def open_file(self, path: Path) -> None:
        self.unit.setCurrentIndex(0)
        self._path = path
        self.setCurrentIndex(KINDS.index("file"))
        self.make()

    def make(self) -> None:
        """Send the array that the open tab describes, if it describes one."""
        try:
            if array := self._array():
                self.made.emit(array)
        except UnitError as error:
            self.refused.emit(f"{error.problem}. Choose the unit of its numbers above.")
        except InputError as error:
            self.refused.emit(str(error))

    def _array(self) -> Geometry | None:
        match KINDS[self.currentIndex()]:
            case "circle":
                return circle(round(self.circle_mics.value()), self.radius.value() / 1000)
            case "line":
                return line(round(self.line_mics.value()), self.spacing.value() / 1000)
            case "file":
                return read_geometry(self._path, UNITS[self.unit.currentText()]) if self._path else None
        return self.preset.currentData()

    def _add(self, title: str, *items: Item) -> None:
        page = QWidget()
        page.setLayout(row(*items, margins=(0, 10, 0, 2)))
        self.addTab(page, title)
