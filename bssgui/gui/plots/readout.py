"""A plot that says what is under the pointer."""

from PyQt6.QtCore import QEvent, QPointF, QRectF
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot


class ReadablePlot(Plot):
    """Subclasses override `read_out`."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__(name, tip)
        self.setMouseTracking(True)
        self._pointer: QPointF | None = None

    @property
    def reading(self) -> str:
        """What is shown beside the pointer now."""
        return "" if self._pointer is None else self.read_out(self._pointer)

    def read_out(self, point: QPointF) -> str:
        """The values at `point`, with their units; empty where there are none."""
        return ""

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self._pointer = event.position() if event else None
        self.update()

    def leaveEvent(self, event: QEvent | None) -> None:
        self._pointer = None
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if self._pointer is None or self.on_paper or not (text := self.reading):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            width = painter.fontMetrics().horizontalAdvance(text) + 12
            left = max(1, min(self._pointer.x() + 10, self.width() - width - 1))
            box = QRectF(left, max(1, self._pointer.y() - 26), width, 20)
            painter.setPen(QColor(theme.current().faint))
            painter.setBrush(QColor(theme.current().raised))
            painter.drawRoundedRect(box, 4, 4)
            axes.write(painter, box.center().x(), box.center().y(), text, colour=theme.current().text)
