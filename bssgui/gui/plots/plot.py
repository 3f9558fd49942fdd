"""What all plots share: a backdrop that is drawn once, under data that is drawn every time."""

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PyQt6.QtWidgets import QWidget

from bssgui.gui import theme
from bssgui.gui.plots.export import offer_export
from bssgui.gui.widgets import describe


class Plot(QWidget):
    """Subclasses draw in `draw_backdrop` and `draw`, and call `redraw` when the backdrop changes."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        describe(self, name, tip)
        offer_export(self, name)
        self._backdrop = QPixmap()
        self._drawn_for: object = None

    @property
    def on_paper(self) -> bool:
        """Whether this paint is for an exported figure."""
        return theme.current() is theme.PAPER

    def draw_backdrop(self, painter: QPainter) -> None:
        """Axes, grids and whatever else seldom changes."""

    def draw(self, painter: QPainter) -> None:
        """The data."""

    def redraw(self) -> None:
        self._drawn_for = None
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.on_paper:
                self._paint_backdrop(painter)  # directly, so that it stays vector art
            else:
                painter.drawPixmap(0, 0, self._cached_backdrop())
            painter.setFont(theme.font(11))
            self.draw(painter)
            if self.hasFocus() and not self.on_paper:
                painter.setClipping(False)
                painter.setPen(QColor(theme.current().accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def _cached_backdrop(self) -> QPixmap:
        ratio = self.devicePixelRatioF()
        wanted = (self.size(), ratio, theme.current())
        if wanted != self._drawn_for:
            self._backdrop = QPixmap((self.size() + QSize(1, 1)) * ratio)  # rounding must leave no gap
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill(QColor(theme.current().panel))
            with QPainter(self._backdrop) as painter:
                self._paint_backdrop(painter)
            self._drawn_for = wanted
        return self._backdrop

    def _paint_backdrop(self, painter: QPainter) -> None:
        painter.save()
        painter.fillRect(self.rect(), QColor(theme.current().panel))
        painter.setFont(theme.font(11))
        self.draw_backdrop(painter)
        painter.restore()
