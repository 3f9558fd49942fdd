"""The spectrograms: a column for each variant and a row for each talker."""

from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QToolTip

from bssgui.engine.comparison.result import Result
from bssgui.engine.comparison.rows import Row
from bssgui.engine.snapshot import top_frequency
from bssgui.gui import theme
from bssgui.gui.compare.bench import INPUT, Bench
from bssgui.gui.compare.drawing import LETTER, TimePlot, draw_letter, draw_outline, write_within, x_of
from bssgui.gui.plots import axes
from bssgui.gui.widgets import tooltip
from bssgui.ticks import CLOCK_STEPS, clock, number, ticks

LEFT, TOP, RIGHT, BOTTOM = 146, 40, 54, 22
GAP = 6
LABELLED_HEIGHT = 30  # px; a lower row has no room for frequencies


def _why_empty(result: Result | None) -> str:
    if not result:
        return ""
    if result.error:
        return "failed: click for why" if result.traceback else "stopped"
    return "no output" if result.seconds else "preparing…" if result.progress else "waiting…"


class Grid(TimePlot):
    edit_wanted = pyqtSignal()
    traceback_wanted = pyqtSignal(str)

    def __init__(self, bench: Bench) -> None:
        super().__init__(
            bench,
            "Spectrogram grid",
            "Click to hear that output from there; Shift-click keeps the place. "
            "The wheel zooms, and a drag scrolls.",
        )
        self.setMinimumSize(520, 130)
        bench.pictures.arrived.connect(self.redraw)

    def cell(self, row: int, column: int) -> QRectF:
        width, height = self._pitch()
        left, top = round(LEFT + (column - INPUT) * width), round(TOP + row * height)
        return QRectF(left, top, int(width) - GAP, max(2, int(height) - GAP // 2))

    def area_at(self, point: QPointF) -> QRectF:
        return self.cell(*self._locate(point))

    def click(self, point: QPointF, keep_time: bool) -> None:
        row, column = self._locate(point)
        on_names = point.x() < LEFT
        on_titles = point.y() < TOP
        self.bench.choose(None if on_titles else row, None if on_names else column)
        super().click(point, keep_time or on_names or on_titles)
        if (result := self.bench.result) and result.traceback and not (on_names or on_titles):
            self.traceback_wanted.emit(result.error)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if event and event.position().y() < TOP and self._locate(event.position())[1] != INPUT:
            self.edit_wanted.emit()
        else:
            self.mousePressEvent(event)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and event.y() < TOP:
            column = self._locate(QPointF(event.pos()))[1]
            if column != INPUT:
                variant = self.bench.results[column].variant
                where = variant.outputs or f"{variant.name} on the command line"
                text = f"{variant.label} ({where}). Double-click to change it."
                QToolTip.showText(event.globalPos(), tooltip(text), self)
                return True
        return super().event(event)

    def draw_backdrop(self, painter: QPainter) -> None:
        bench = self.bench
        if not bench.inputs:
            comparison = bench.comparison
            waiting = "Rendering the room…" if bench.session.scene else "Opening…"
            painter.setFont(theme.font(13))
            axes.write(
                painter,
                self.width() / 2,
                self.height() / 2,
                comparison.error or waiting if comparison else "",
            )
            return
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for column in range(INPUT, len(bench.results)):
            self._draw_title(painter, column)
            for index, row in enumerate(bench.rows):
                self._draw_cell(painter, self.cell(index, column), row, column)
            self._draw_times(painter, self.cell(len(bench.rows) - 1, column))
        kilohertz = (0, top_frequency(bench.inputs.take.rate) / 1000)
        for index, row in enumerate(bench.rows):
            area = self.cell(index, INPUT)
            self._draw_name(painter, area.center().y(), row, index == bench.row)
            if area.height() > LABELLED_HEIGHT:
                axes.draw_y_axis(
                    painter, area, kilohertz, ticks(kilohertz, area.height() / LABELLED_HEIGHT, (1, 2, 4, 8))
                )
        unit = "kHz" if area.height() > LABELLED_HEIGHT else f"0–{number(kilohertz[1])} kHz"
        axes.write(painter, LEFT - 6, TOP - 10, unit, axes.RIGHT)
        axes.write(painter, LEFT - 22, area.bottom() + 12, "min:s", axes.RIGHT)
        axes.draw_colour_bar(
            painter, QRectF(self.width() - RIGHT + 4, TOP, 8, area.bottom() - TOP), bench.inputs.shown_range
        )

    def draw(self, painter: QPainter) -> None:
        bench = self.bench
        if self.on_paper or not bench.inputs:
            return
        if bench.span[0] <= bench.status.position <= bench.span[1]:
            for column in range(INPUT, len(bench.results)):
                for row in range(len(bench.rows)):
                    area = self.cell(row, column)
                    x = min(round(x_of(area, bench.span, bench.status.position)), area.right() - 1)
                    painter.fillRect(QRectF(x, area.top(), 1, area.height()), QColor("white"))
        if not bench.mixture_heard:
            draw_outline(painter, self.cell(bench.row, bench.column))

    def _pitch(self) -> tuple[float, float]:
        return (
            (self.width() - LEFT - RIGHT) / (len(self.bench.results) + 1),
            max(1, self.height() - TOP - BOTTOM) / max(1, len(self.bench.rows)),
        )

    def _locate(self, point: QPointF) -> tuple[int, int]:
        width, height = self._pitch()
        row = min(int((point.y() - TOP) // height), len(self.bench.rows) - 1)
        column = min(int((point.x() - LEFT) // width) + INPUT, len(self.bench.results) - 1)
        return max(row, 0), max(column, INPUT)

    def _draw_title(self, painter: QPainter, column: int) -> None:
        bench = self.bench
        look = theme.current()
        area = self.cell(0, column)
        left = area.left()
        if column == INPUT:
            known = bench.inputs and bench.inputs.references
            title, detail = (
                ("Reference", "each talker alone") if known else ("Mixture", "at the reference mic")
            )
        else:
            result = bench.results[column]
            title = result.variant.title
            detail = result.variant.detail or ("another tool's files" if result.variant.outputs else "")
            draw_letter(painter, left, TOP / 2, column)
            left += LETTER + 6
            if not (result.finished or result.error):
                done = QRectF(area.left(), TOP - 4, area.width() * result.share_done(bench.seconds), 2)
                painter.fillRect(done, QColor(look.accent))
        painter.setFont(theme.font(12, bold=True))
        write_within(painter, left, 13 if detail else TOP / 2, area.right() - left, title, look.text)
        painter.setFont(theme.font(11))
        write_within(painter, left, 27, area.right() - left, detail)

    def _draw_name(self, painter: QPainter, y: float, row: Row, chosen: bool) -> None:
        look = theme.current()
        if row.number is not None:
            axes.draw_badge(painter, QPointF(17, y), str(row.number + 1), look.source(row.number))
        painter.setFont(theme.font(12, bold=chosen and not self.on_paper))
        write_within(painter, 32, y, LEFT - 54, row.name, look.text)
        painter.setFont(theme.font(11))

    def _draw_cell(self, painter: QPainter, area: QRectF, row: Row, column: int) -> None:
        bench = self.bench
        look = theme.current()
        result = None if column == INPUT else bench.results[column]
        painter.fillRect(area, QColor(look.window))
        if not (bench.inputs and (track := bench.track(row, column))):
            if area.height() > 14:
                axes.write(painter, area.center().x(), area.center().y(), _why_empty(result))
            return
        until = result.seconds if result else bench.seconds
        bench.pictures.draw(painter, "grid", area, track, bench.span, bench.inputs, until)
        for mark in result.marks(row.outputs[result]) if result else ():
            if bench.span[0] <= mark.time <= bench.span[1]:
                x = round(x_of(area, bench.span, mark.time))
                mine = mark.by == "user"
                colour = theme.DARK.source(row.number)  # over a picture that is dark in either theme
                painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine if mine else Qt.PenStyle.DotLine))
                painter.drawLine(QPointF(x, area.top() + 1), QPointF(x, area.bottom() - 1))

    def _draw_times(self, painter: QPainter, area: QRectF) -> None:
        """Labels at a column's right edge are left out, since the next column's first would touch them."""
        span = self.bench.span
        times = ticks(span, area.width() / 52, CLOCK_STEPS)
        decimals = int(any(time % 1 for time in times))
        inside = [time for time in times if x_of(area, span, time) < area.right() - 30]
        axes.draw_x_axis(painter, area, span, inside, lambda time: clock(time, decimals))
