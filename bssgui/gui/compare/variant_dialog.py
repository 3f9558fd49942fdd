"""Choose a variant: a method with its settings, a user's own, or another tool's results."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from bssgui.engine.variant import SHARED, Variant
from bssgui.errors import InputError
from bssgui.gui import dialogs
from bssgui.gui.own_method import ask_for_method, parameter_hint, with_parameters
from bssgui.gui.settings_form import SettingsForm
from bssgui.gui.widgets import button, choice, column, describe, fill, label, row, scrolling
from bssgui.separation.methods import BASELINES, METHODS
from bssgui.separation.outside import spelling
from bssgui.separation.settings import Settings

OWN, FILES = "own", "files"


class VariantDialog(QDialog):
    """`chosen` is given the variant, and refuses it by raising an InputError."""

    def __init__(
        self, parent: QWidget, title: str, shared: Settings, start: Variant, chosen: Callable[[Variant], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shared = shared
        self._settings = start.settings(shared)
        self._chosen = chosen
        self.method = choice(
            "Method", "This project's, a baseline, your own, or another tool's", self._choose
        )
        self.parameters = describe(QLineEdit(), "Parameters", "Those to change, such as iterations=50")
        self.parameters.editingFinished.connect(self._read_parameters)
        self._heading = QFormLayout()
        self._heading.addRow("Method", self.method)
        self._heading.addRow("Parameters", self.parameters)
        self.form = SettingsForm(skip=("method", *SHARED))
        self.form.edited.connect(self._edit)
        self._summary = label(role="caption", wrap=True)
        self.problem = label(role="warning", wrap=True)
        self.ok = button("Compare", "Run this variant beside the others", self._accept)
        self.ok.setDefault(True)
        buttons = row(None, button("Cancel", "Change nothing", self.reject), self.ok)
        parts = (self._heading, scrolling(self.form), self._summary, self.problem, buttons)
        self.setLayout(column(*parts, margins=(16, 14, 16, 14)))
        self.resize(420, 640)
        self._edit({})

    def _choose(self, key: str) -> None:
        self._edit({} if key in (OWN, FILES) else {"method": key})
        if key == OWN:
            ask_for_method(self, lambda method: self._edit({"method": method}))
        elif key == FILES:
            dialogs.ask_folder(self, "Choose the folder with the other tool's outputs", self._offer_outputs)

    def _read_parameters(self) -> None:
        if self.parameters.isModified():
            self._edit(
                {"method": with_parameters(spelling.split(self._settings.method)[0], self.parameters.text())}
            )

    def _edit(self, changes: dict[str, Any]) -> None:
        self.problem.clear()
        try:
            self._settings = replace(self._settings, **changes)
        except InputError as error:
            self.problem.setText(f"Not changed: {error}.")
        settings = self._settings
        info = self._settings.info
        method, words = spelling.split(settings.method)
        labels = {name: one.label for name, one in (METHODS | BASELINES | {method: info}).items()}
        fill(self.method, labels | {OWN: "Your own method…", FILES: "Another tool's results…"}, method)
        self._heading.setRowVisible(self.parameters, info.parameters != {})
        self.parameters.setText(", ".join(words))
        self.parameters.setPlaceholderText(parameter_hint(info.parameters))
        self.form.show_settings(settings)
        self._summary.setText(f"{info.summary}\nOn the command line: {self._variant().name}")

    def _variant(self) -> Variant:
        return Variant.between(self._shared, self._settings)

    def _accept(self) -> None:
        self.problem.clear()
        self.ok.setFocus()  # a field that is still being typed in hands over its value
        if not self.problem.text():
            self._offer(self._variant())

    def _offer_outputs(self, folder: Path) -> None:
        self._offer(Variant.of_outputs(str(folder)))

    def _offer(self, variant: Variant) -> None:
        try:
            self._chosen(variant)
        except InputError as error:
            self.problem.setText(f"This cannot be compared: {error}.")
        else:
            self.accept()
