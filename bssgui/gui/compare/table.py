"""The numbers: a row for each measure and a column for each variant."""

from PyQt6.QtCore import QEvent, QSize, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QKeySequence, QResizeEvent
from PyQt6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from bssgui.engine.comparison.report.tables import Column, summarise
from bssgui.engine.comparison.style import letter
from bssgui.gui import theme
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.copying import copy_text, offer_copying
from bssgui.gui.compare.drawing import letter_icon
from bssgui.gui.widgets import describe, tooltip

LINE = 22  # pixels


class ScoreTable(QTableWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        describe(
            self,
            "Table of results",
            "The best of each row is bold. Zoom in to score a part. Right-click to copy.",
        )
        self.bench = bench
        self.talker: int | None = None  # whose scores; None for the mean
        self._columns: list[Column] = []
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTableView, QHeaderView::section:vertical { border: none; }")
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setFont(theme.font(12))
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None and down is not None
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        across.setFont(theme.font(11))
        across.setIconSize(QSize(16, 16))
        across.sectionClicked.connect(lambda column: bench.choose(column=column))
        down.setMinimumSectionSize(LINE)
        down.setDefaultSectionSize(LINE)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.cellClicked.connect(lambda _, column: bench.choose(column=column))
        bench.zoomed.connect(self.refresh)
        offer_copying(self, lambda: ([result.variant.label for result in bench.results], self._columns))

    def refresh(self) -> None:
        results = self.bench.results
        self._columns = summarise(results, self.talker, self.bench.region)
        self.setColumnCount(len(results))
        self.setRowCount(len(self._columns))
        for line, measure in enumerate(self._columns):
            self.setVerticalHeaderItem(line, _item(measure.title, measure.meaning))
            for index, (text, best) in enumerate(zip(measure.cells, measure.best, strict=True)):
                item = _item(f"  {text}", f"{text}. {measure.meaning}")
                item.setFont(theme.font(12, bold=best))
                if index == self.bench.column:
                    item.setBackground(QColor(theme.current().info_wash))
                self.setItem(line, index, item)
        self._fit_headers()

    def _fit_headers(self) -> None:
        """Numbers are never cut short: the table scrolls first. Names give way to their letters."""
        across = self.horizontalHeader()
        results = self.bench.results
        assert across is not None
        cells = [cell for measure in self._columns for cell in measure.cells]
        across.setMinimumSectionSize(max(map(self.fontMetrics().horizontalAdvance, cells), default=0) + 20)
        room = across.length() // max(1, len(results)) - 34
        for index, result in enumerate(results):
            lines = (result.variant.title, result.variant.detail)
            fitted = (
                across.fontMetrics().elidedText(f" {line}", Qt.TextElideMode.ElideRight, room)
                for line in lines
                if line
            )
            header = _item("\n".join(fitted) if room > 60 else "", result.variant.label)
            header.setIcon(letter_icon(index))
            header.setData(Qt.ItemDataRole.AccessibleTextRole, f"{letter(index)}: {result.variant.label}")
            self.setHorizontalHeaderItem(index, header)

    def copy(self) -> None:
        copy_text([result.variant.name for result in self.bench.results], self._columns)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and (event.text() or event.matches(QKeySequence.StandardKey.Copy)):
            event.ignore()  # letters and digits are the page's
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event and event.size().width() != event.oldSize().width():
            self._fit_headers()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event and event.type() == QEvent.Type.PaletteChange and self.rowCount():
            self.refresh()


def _item(text: str, tip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setToolTip(tooltip(tip))
    return item
