"""Export: in which quality, how much, and where to."""

from itertools import count
from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QRadioButton, QWidget

from bssgui.audio.writer import FORMATS
from bssgui.engine import commands
from bssgui.gui import dialogs
from bssgui.gui.player import Player
from bssgui.gui.widgets import button, choice, column, describe, fill, label, row
from bssgui.ticks import clock


def unused_folder(parent: Path, name: str) -> Path:
    """`name`, or `name 2` and so on, so that nothing is ever overwritten."""
    candidates = (parent / (name if number == 1 else f"{name} {number}") for number in count(1))
    return next(folder for folder in candidates if not folder.exists())


class ExportDialog(QDialog):
    def __init__(self, player: Player, name: str, parent: QWidget) -> None:
        """`name` is what a new folder is called, unless the user types another."""
        super().__init__(parent)
        self.setWindowTitle("Export sources")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(600)
        self._player = player
        self._name = name
        self._parent_folder = Path(QSettings().value("folder", "", str) or Path.home())
        tip = "Finds who spoke when with hindsight, so that first words are clean. It is not causal."
        self.best = describe(QRadioButton("Best quality: learnt from the whole file"), "Best quality", tip)
        tip = "What a listener would have got as it happened."
        self.live = describe(QRadioButton("Live: frame by frame, with no look ahead"), "Live", tip)
        self.best.setChecked(True)
        self.format = choice("Format", "How the sound files are stored", lambda _: None)
        fill(self.format, FORMATS, None)
        tip = "Shift+drag on the lanes or the timeline selects a part."
        self.part = describe(QCheckBox(_selection_text(player)), "Only the selection", tip)
        self.part.setEnabled(player.selection is not None)
        self.part.setChecked(player.selection is not None)
        tip = "NumPy arrays of each output's filter over time, and with an array's geometry its beampattern."
        self.filters = describe(QCheckBox("Also the filters and patterns over time"), "Filters", tip)
        tip = "A new or an empty folder. In one that holds files, a new folder is made."
        self.folder = describe(QLineEdit(), "Folder", tip)
        self._suggest_in(self._parent_folder)
        self.start = button("Export", "Write the files, while playback goes on", self.accept, "primary")
        self.start.setDefault(True)
        self.folder.textChanged.connect(lambda text: self.start.setEnabled(bool(text.strip())))
        self._lay_out()
        self.accepted.connect(self._export)

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.setHorizontalSpacing(16)
        form.setVerticalSpacing(12)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        qualities = column(self.best, self.live, spacing=2)
        form.addRow("Quality", qualities)
        form.addRow("Format", self.format)
        form.addRow("Contents", column(self.part, self.filters, spacing=2))
        form.addRow("Folder", row(self.folder, button("Browse…", "Choose where it goes", self._browse)))
        heading = label("Export a sound file for each talker", "heading")
        buttons = row(None, button("Cancel", "Export nothing", self.reject), self.start)
        self.setLayout(column(heading, 6, form, 10, buttons, margins=(22, 18, 22, 18)))
        form.setRowVisible(qualities, self._player.settings.applies("prime"))

    def _suggest_in(self, parent: Path) -> None:
        self.folder.setText(str(unused_folder(parent, self._name)))

    def _browse(self) -> None:
        def chosen(folder: Path) -> None:
            self.folder.setText(str(self._destination(folder)))

        dialogs.ask_folder(self, "Export to", chosen)

    def _destination(self, folder: Path) -> Path:
        holds_files = folder.is_dir() and any(folder.iterdir())
        return unused_folder(folder, self._name) if holds_files else folder

    def _export(self) -> None:
        typed = self._parent_folder / Path(self.folder.text().strip()).expanduser()
        folder = self._destination(typed)
        QSettings().setValue("folder", str(folder.parent))
        command = commands.Export(
            folder,
            best=self.best.isChecked() and self._player.settings.applies("prime"),
            region=self._player.selection if self.part.isChecked() else None,
            format=self.format.currentData(),
            filters=self.filters.isChecked(),
        )
        self._player.send(command)


def _selection_text(player: Player) -> str:
    if not player.selection:
        return "Only the selection"
    start, end = player.selection
    return f"Only the selection, {clock(start, 1)} to {clock(end, 1)}"
