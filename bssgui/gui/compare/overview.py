"""The whole mixture in a strip, which shows and moves the part that is in view."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from bssgui.gui import theme
from bssgui.gui.compare import grid
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.drawing import NOTCH, ZOOM_PER_NOTCH, draw_outline, time_of, x_of
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot

HEIGHT = 56


class MixtureStrip(Plot):
    def __init__(self, bench: Bench) -> None:
        super().__init__(
            "Whole mixture", "Click or drag to go there. Click its name to hear the mixture (0)."
        )
        self.bench = bench
        self.setFixedHeight(HEIGHT)
        for signal in (bench.changed, bench.pictures.arrived):
            signal.connect(self.redraw)
        for signal in (bench.zoomed, bench.moved):
            signal.connect(self.update)

    @property
    def area(self) -> QRectF:
        return QRectF(grid.LEFT, 3, self.width() - grid.LEFT - grid.RIGHT - grid.GAP, HEIGHT - 23)

    def draw_backdrop(self, painter: QPainter) -> None:
        bench = self.bench
        area = self.area
        whole = (0, self.bench.seconds)
        if not (bench.inputs and bench.comparison):
            return
        bench.pictures.draw(painter, "overview", area, bench.inputs.mixture, whole, bench.inputs, whole[1])
        axes.draw_time_axis(painter, area, whole)
        painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DashLine))
        for time, _ in bench.comparison.moments():
            x = round(x_of(area, whole, time))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom() - 1))
        axes.draw_badge(
            painter, QPointF(17, area.center().y()), "0", theme.current().source(None), solid=False
        )
        painter.setFont(theme.font(12, bold=bench.mixture_heard))
        axes.write(painter, 32, area.center().y(), "Mixture", axes.LEFT, theme.current().text)

    def draw(self, painter: QPainter) -> None:
        bench = self.bench
        look = theme.current()
        area = self.area
        whole = (0, self.bench.seconds)
        if self.on_paper or not bench.inputs:
            return
        left, right = (x_of(area, whole, time) for time in bench.span)
        for start, end in ((area.left(), left), (right, area.right())):
            painter.fillRect(
                QRectF(start, area.top(), end - start, area.height()), theme.tint(look.panel, 0.65)
            )
        x = min(round(x_of(area, whole, bench.status.position)), area.right() - 1)
        painter.fillRect(QRectF(x, area.top(), 1, area.height()), QColor("white"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if bench.span != whole:
            painter.setPen(QPen(QColor(look.accent_hover), 2))
            painter.drawRoundedRect(QRectF(left, area.top(), right - left, area.height()), 2, 2)
        if bench.mixture_heard:
            draw_outline(painter, area)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton and event.position().x() < grid.LEFT:
            self.bench.choose(mixture=True)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and event.buttons() & Qt.MouseButton.LeftButton and event.position().x() >= grid.LEFT:
            bench = self.bench
            time = time_of(self.area, (0, bench.seconds), event.position().x())
            length = bench.span[1] - bench.span[0]
            bench.show_span(time - length / 2, length)
            bench.seek(time)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            self.bench.zoom(ZOOM_PER_NOTCH ** (-event.angleDelta().y() / NOTCH))
