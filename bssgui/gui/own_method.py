"""Ask for a user's own method, ask before running one that a file names, and show its errors."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import QDialog, QFormLayout, QLineEdit, QMessageBox, QPlainTextEdit, QWidget

from bssgui.engine import trust
from bssgui.engine.session import Session
from bssgui.errors import InputError
from bssgui.gui import dialogs
from bssgui.gui.widgets import button, choice, column, describe, fill, label, row
from bssgui.separation.outside.source import methods_in
from bssgui.separation.settings import Settings


def ask_for_method(parent: QWidget, chosen: Callable[[str], object]) -> None:
    """`chosen` is given a value for `Settings.method`."""
    dialogs.ask_open(
        parent,
        "Choose the Python file with your method",
        "Python (*.py)",
        lambda paths: OwnMethodDialog(parent, paths[0], chosen).open(),
    )


def ask_to_trust(parent: QWidget, session: Session, start: Callable[[Session], object]) -> None:
    """Call `start` with a session that is safe to run: at once, or when the user has answered."""
    programs = trust.unapproved(session)
    if not programs:
        start(session)
        return
    box = QMessageBox(QMessageBox.Icon.Warning, "Run this code?", "", parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(
        "This file names a method that is not part of bssgui:\n\n"
        + "\n".join(programs)
        + "\n\nThat is a program, and can do whatever you can. Run it only if you trust its author."
    )
    run = box.addButton("Run it", QMessageBox.ButtonRole.AcceptRole)
    without = box.addButton("Open without it", QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(without)

    def answer() -> None:
        agreed = box.clickedButton() is run
        start(trust.approve(session, programs) if agreed else trust.without_unapproved(session))

    box.finished.connect(answer)
    box.open()


def show_traceback(parent: QWidget, error: str) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("The method failed")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    headline, _, details = error.partition("\n")
    text = describe(QPlainTextEdit(details or headline), "Traceback", "Where the error happened")
    text.setReadOnly(True)
    family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    text.setStyleSheet(f'font-family: "{family}";')
    hint = label("Edit the file, then choose Reload.", "caption")
    buttons = row(hint, None, button("Close", "Close this traceback", dialog.accept))
    dialog.setLayout(column(label(headline, "strong", wrap=True), text, buttons, margins=(16, 14, 16, 14)))
    dialog.resize(760, 380)
    dialog.open()


def with_parameters(method: str, typed: str) -> str:
    """`typed` is `key=value` words, parted by commas, spaces or plus signs."""
    words = "=".join(part.strip() for part in typed.split("=")).replace(",", " ").split()
    return "+".join([method, *filter(None, (word.strip("+") for word in words))])


def parameter_hint(defaults: dict[str, object] | dict[str, str] | None) -> str:
    if defaults is None:
        return "key=value"
    return ", ".join(f"{name}={value}" for name, value in defaults.items()) or "It has none"


class OwnMethodDialog(QDialog):
    """Which class or function of a file, and with what parameters. The file is read, not run."""

    def __init__(self, parent: QWidget, path: Path, chosen: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Your method in {path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._path = path
        self._chosen = chosen
        self._found = methods_in(path)
        self.name = choice(
            "Method", "A class runs frame by frame, and a function on the whole file", self._show
        )
        self.parameters = describe(QLineEdit(), "Parameters", "Those to change, such as forget=0.98, rank=4")
        self._summary = label(role="caption", wrap=True)
        self.problem = label(role="warning", wrap=True)
        self.ok = button("Run", "Run this code", self._accept)
        self.ok.setDefault(True)
        form = QFormLayout()
        form.addRow("Method", self.name)
        form.addRow("Parameters", self.parameters)
        buttons = row(None, button("Cancel", "Change nothing", self.reject), self.ok)
        self.setLayout(column(form, self._summary, self.problem, buttons, margins=(16, 14, 16, 14)))
        self.setMinimumWidth(460)
        fill(self.name, {name: name for name in self._found}, None)
        if self._found:
            self._show(self.name.currentData())
        else:
            self.ok.setEnabled(False)
            self.problem.setText(
                f"{path.name} has a syntax error, or holds neither a class with process(self, frame) "
                "nor a function of (mixture, rate, sources)."
            )

    def _show(self, name: str) -> None:
        self.parameters.setPlaceholderText(parameter_hint(self._found[name].parameters))
        self._summary.setText(Settings(f"{self._path}:{name}").info.summary)

    def _accept(self) -> None:
        try:
            method = with_parameters(f"{self._path}:{self.name.currentData()}", self.parameters.text())
            self._chosen(Settings(method).method)
        except InputError as error:
            self.problem.setText(f"This cannot be run: {error}.")
        else:
            self.accept()
