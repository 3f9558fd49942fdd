"""Choose a variant's method and settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget

from bssgui.engine.variant import SHARED, Variant
from bssgui.errors import InputError
from bssgui.gui.settings_form import SettingsForm
from bssgui.gui.widgets import button, column, label, row, scrolling
from bssgui.separation.settings import Settings


class VariantDialog(QDialog):
    """`chosen` is given the variant, and refuses it by raising an InputError."""

    def __init__(
        self, parent: QWidget, title: str, shared: Settings, start: Variant, chosen: Callable[[Variant], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._shared, self._settings, self._chosen = shared, start.settings(shared), chosen
        self.form = SettingsForm(skip=SHARED)
        self.form.edited.connect(self._edit)
        self._summary, self.problem = label(role="caption", wrap=True), label(role="warning", wrap=True)
        self.ok = button("Compare", "Run this variant beside the others", self._accept)
        self.ok.setDefault(True)
        buttons = row(None, button("Cancel", "Change nothing", self.reject), self.ok)
        self.setLayout(
            column(scrolling(self.form), self._summary, self.problem, buttons, margins=(16, 14, 16, 14))
        )
        self.resize(400, 640)
        self._edit({})

    def _edit(self, changes: dict[str, Any]) -> None:
        self.problem.clear()
        try:
            self._settings = replace(self._settings, **changes)
        except InputError as error:
            self.problem.setText(f"Not changed: {error}.")
        self.form.show_settings(self._settings)
        name = Variant.between(self._shared, self._settings).name
        self._summary.setText(f"{self._settings.info.summary}\nOn the command line: {name}")

    def _accept(self) -> None:
        self.ok.setFocus()  # a field that is still being typed in hands over its value
        try:
            self._chosen(Variant.between(self._shared, self._settings))
        except InputError as error:
            self.problem.setText(f"This cannot be compared: {error}.")
        else:
            self.accept()
