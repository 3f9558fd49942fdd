"""Dialogs that leave the event loop running. Those for files start where the last one ended."""

import sys
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QMessageBox, QWidget


def ask_open(parent: QWidget, title: str, filters: str, chosen: Callable[[list[Path]], object]) -> None:
    """Ask for one or more files."""
    dialog = _dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.setNameFilter(filters)
    dialog.open()


def ask_save(
    parent: QWidget, title: str, stem: str, kinds: dict[str, str], chosen: Callable[[Path], object]
) -> None:
    """Ask for a file to write; the dialog asks before replacing one. `kinds` maps suffixes to names."""
    dialog = _dialog(parent, title, lambda paths: chosen(paths[0]))
    suffixes = {f"{name} (*.{suffix})": suffix for suffix, name in kinds.items()}
    # Linux desktops' own dialogs may ask about replacing before Qt has added the suffix.
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog, sys.platform == "linux")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(suffixes[name]))
    dialog.selectFile(f"{stem}.{dialog.defaultSuffix()}")
    dialog.open()


def ask_folder(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> None:
    """Ask for a folder. If a new name is typed, the folder is made."""

    def make(paths: list[Path]) -> None:
        paths[0].mkdir(parents=True, exist_ok=True)
        chosen(paths[0])

    _dialog(parent, title, make, _FolderDialog).open()


def confirm(
    parent: QWidget, title: str, text: str, go: str, stay: str, confirmed: Callable[[], object]
) -> None:
    """Ask before something is lost. `go` and `stay` are the buttons' texts, and staying is the default."""
    box = QMessageBox(QMessageBox.Icon.Warning, title, text, parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    risk = box.addButton(go, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(stay, QMessageBox.ButtonRole.RejectRole))
    box.finished.connect(lambda: box.clickedButton() is risk and confirmed())
    box.open()


class _FolderDialog(QFileDialog):
    """Qt's own dialog, which Linux gets, would refuse a folder that is not there yet."""

    def __init__(self, parent: QWidget | None, title: str, start: str) -> None:
        super().__init__(parent, title, start)
        self.setOption(QFileDialog.Option.DontUseNativeDialog, sys.platform == "linux")
        self.setOption(QFileDialog.Option.ShowDirsOnly)
        self.setFileMode(QFileDialog.FileMode.Directory)
        if field := self.findChild(QLineEdit, "fileNameEdit"):
            field.textChanged.connect(self._allow_choosing)

    def accept(self) -> None:
        if any(not Path(name).exists() for name in self.selectedFiles()):
            QDialog.accept(self)
        else:
            super().accept()

    def _allow_choosing(self) -> None:
        buttons = self.findChild(QDialogButtonBox)
        if choose := buttons and buttons.button(QDialogButtonBox.StandardButton.Open):
            choose.setEnabled(True)


def _dialog(
    parent: QWidget, title: str, chosen: Callable[[list[Path]], object], kind: type[QFileDialog] = QFileDialog
) -> QFileDialog:
    dialog = kind(parent.window(), title, QSettings().value("folder", "", str))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def accept() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        QSettings().setValue("folder", str(paths[0].parent))
        chosen(paths)

    dialog.accepted.connect(accept)
    return dialog
