"""File dialogs that leave the event loop running, and start where the last one ended."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QFileDialog, QWidget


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
    dialog = _dialog(parent, title, lambda paths: chosen(paths[0]))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def _dialog(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, QSettings().value("folder", "", str))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def accept() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        QSettings().setValue("folder", str(paths[0].parent))
        chosen(paths)

    dialog.accepted.connect(accept)
    return dialog
