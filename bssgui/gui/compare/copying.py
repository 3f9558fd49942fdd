"""Put a table on the clipboard, for a spreadsheet or for a paper."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QApplication, QWidget

from bssgui.engine.comparison.report.latex import as_latex
from bssgui.engine.comparison.report.tables import Column, as_lines, as_text

type Contents = tuple[Sequence[str], Sequence[Column]]  # a name for each cell of the columns


def offer_copying(table: QWidget, contents: Callable[[], Contents]) -> None:
    """In its context menu."""
    for text, copier in (("Copy", copy_text), ("Copy as LaTeX", copy_latex)):
        action = QAction(text, table)
        action.triggered.connect(lambda _, copier=copier: copier(*contents()))
        table.addAction(action)
    table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


def copy_text(names: Sequence[str], columns: Sequence[Column]) -> None:
    """With tabs between the cells, as spreadsheets paste it."""
    copy("".join("\t".join(map(as_text, line)) + "\n" for line in as_lines(names, columns)))


def copy_latex(names: Sequence[str], columns: Sequence[Column]) -> None:
    copy(as_latex(names, columns))


def copy(text: str) -> None:
    if clipboard := QApplication.clipboard():
        clipboard.setText(text)
