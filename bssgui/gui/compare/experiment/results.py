"""An experiment's figures and tables, as far as it has got."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QRectF, Qt, QTimer
from PyQt6.QtGui import QAction, QImage, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from bssgui.audio.saving import write_atomically
from bssgui.engine.comparison.experiment.charts import all_charts
from bssgui.engine.comparison.experiment.findings import Arm, Findings
from bssgui.engine.comparison.report import drawing
from bssgui.engine.comparison.report.charts import Chart
from bssgui.engine.comparison.report.tables import Column
from bssgui.gui import dialogs, theme
from bssgui.gui.compare.copying import Contents, offer_copying
from bssgui.gui.widgets import describe, tooltip

PIXELS_PER_INCH = 112  # at which a figure's type is about as large as the window's
REDRAW_MS = 120  # after the last change of size
FIGURE_KINDS = {"pdf": "PDF document", "svg": "SVG drawing", "png": "PNG image"}
LINE = 24  # pixels


def ask_to_save(parent: QWidget, chart: Chart) -> None:
    """Black on white, and as wide as a paper's page."""

    def save(path: Path) -> None:
        kind = path.suffix.lower().removeprefix(".")
        write_atomically(path, drawing.render(chart, kind if kind in FIGURE_KINDS else "pdf"))

    dialogs.ask_save(parent, f"Save {chart.title.lower()}", chart.name, FIGURE_KINDS, save)


class ChartView(QWidget):
    """Drawing is slow, so it waits until it is on show. Meanwhile the older picture is stretched."""

    def __init__(self, chart: Chart) -> None:
        super().__init__()
        self.setMinimumSize(360, 220)
        self.image = QImage()
        self._drawn_for: object = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._draw)
        save = QAction("Save as PDF, SVG or PNG…", self)
        save.triggered.connect(lambda: ask_to_save(self, self.chart))
        self.addAction(save)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.show_chart(chart)

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self._drawn_for = None
        describe(self, chart.title, f"{chart.note} Right-click to save it.")
        self.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._timer.start(REDRAW_MS)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._wanted() != self._drawn_for and not self._timer.isActive():
            self._timer.start(0)
        with QPainter(self) as painter:
            painter.drawImage(QRectF(self.rect()), self.image)

    def _wanted(self) -> object:
        return self.size(), self.devicePixelRatioF(), theme.current()

    def _draw(self) -> None:
        if self.isVisible():
            colours = theme.current()
            look = drawing.Look(colours.panel, colours.text, colours.grid, colours is theme.DARK)
            inches = self.width() / PIXELS_PER_INCH, self.height() / PIXELS_PER_INCH
            dpi = PIXELS_PER_INCH * self.devicePixelRatioF()
            self.image = QImage.fromData(drawing.render(self.chart, "png", look, inches, dpi))
            self._drawn_for = self._wanted()
            self.update()


class ArmTable(QTableWidget):
    """A row for each variant, and a column for each measure."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        describe(self, name, f"{tip} Right-click to copy.")
        self.contents: Contents = ([], [])
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QTableView, QHeaderView::section:vertical { border: none; }")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setFont(theme.font(12))
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None and down is not None
        across.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        down.setDefaultSectionSize(LINE)
        offer_copying(self, lambda: self.contents)

    def show_columns(self, names: Sequence[str], columns: Sequence[Column]) -> None:
        self.contents = (names, columns)
        self.setRowCount(len(names))
        self.setColumnCount(len(columns))
        self.setVerticalHeaderLabels(names)
        for place, column in enumerate(columns):
            heading = QTableWidgetItem(column.title)
            heading.setToolTip(tooltip(column.meaning))
            self.setHorizontalHeaderItem(place, heading)
            for line, (text, best) in enumerate(zip(column.cells, column.best, strict=True)):
                item = QTableWidgetItem(f" {text} ")
                item.setFont(theme.font(12, bold=best))
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self.setItem(line, place, item)


class Figures(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "Figures", "Bands and bars are 95% intervals over the rooms")
        self.views: dict[str, ChartView] = {}

    def show_findings(self, findings: Findings | None) -> None:
        charts = all_charts(findings) if findings else []
        if [chart.name for chart in charts] != list(self.views):
            self.clear()
            for view in self.views.values():
                view.deleteLater()
            self.views = {chart.name: ChartView(chart) for chart in charts}
            for chart in charts:
                self.addTab(self.views[chart.name], "")
        for index, chart in enumerate(charts):
            self.views[chart.name].show_chart(chart)
            self.setTabText(index, chart.title)


class Tables(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "Tables", "± is the 95% interval over the rooms")
        self.means = ArmTable("Means", "Each with its 95% interval. The best is bold.")
        self.differences = ArmTable(
            "Paired differences", "Each variant less the first of its panel, room by room."
        )
        for table in (self.means, self.differences):
            self.addTab(table, table.accessibleName())

    def show_findings(self, findings: Findings | None) -> None:
        if not findings:
            self.means.show_columns([], [])
            self.differences.show_columns([], [])
            return

        def against(arm: Arm) -> str:
            return f"{findings.label(arm)} − {findings.baseline(arm).variant.title}"

        self.means.show_columns(list(map(findings.label, findings.arms)), findings.summary())
        self.differences.show_columns(list(map(against, findings.compared())), findings.differences())
