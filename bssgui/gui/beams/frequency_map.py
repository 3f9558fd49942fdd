"""One filter's response over angle and frequency."""

from __future__ import annotations

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QImage, QPainter, QPen

from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.colours import to_image, to_levels
from bssgui.gui.plots.plot import Plot

RANGE_DB = (-25, 10)


class FrequencyMap(Plot):
    def __init__(self) -> None:
        tip = "The selected output's gain. Dark upright lines are the talkers that it cancels."
        super().__init__("Angle-by-frequency map", tip)
        self.setMinimumHeight(110)
        self.directions: dict[int, float] = {}
        self._image = QImage()
        self._title = ""
        self._top = 8000.0
        self._band = (0.0, 0.0)

    @property
    def area(self) -> QRectF:
        return QRectF(36, 42, self.width() - 36 - 48, self.height() - 42 - 24)

    def describe_axes(self, name: str, top: float, band: axes.Span) -> None:
        """`band`, in Hz like `top`, is the one that the polar plot shows."""
        self._title, self._top, self._band = f"{name}: gain by direction and frequency", top, band
        self.redraw()

    def clear(self) -> None:
        self._image, self.directions = QImage(), {}
        self.update()

    def show_gains(self, decibels: np.ndarray, directions: dict[int, float]) -> None:
        """(frequencies, azimuths). Neighbouring rows are blended, since a room's echo makes them ragged."""
        padded = np.pad(decibels, ((1, 1), (0, 0)), "edge")
        decibels = (padded[:-2] + decibels + padded[2:]) / 3
        self._image, self.directions = to_image(to_levels(decibels.T, *RANGE_DB)), directions
        self.update()

    def draw_backdrop(self, painter: QPainter) -> None:
        area, span = self.area, (0, self._top / 1000)
        title = painter.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideLeft, self.width() - 20)
        axes.write(painter, 10, 12, title, axes.LEFT, theme.current().text)
        axes.draw_x_axis(painter, area, (0, 360), range(0, 361, 90), axes.degrees)
        axes.draw_y_axis(painter, area, span, axes.ticks(span, area.height() / 22, (1, 2, 4, 8)))
        axes.write(painter, area.left() - 6, area.top() - 10, "kHz", axes.RIGHT)
        axes.draw_colour_bar(painter, QRectF(area.right() + 10, area.top(), 8, area.height()), RANGE_DB, "")
        axes.write(painter, area.right() + 10, area.top() - 10, "dB", axes.LEFT)
        low, high = np.interp(self._band, (0, self._top), (area.bottom(), area.top()))
        painter.setPen(QPen(theme.tint(theme.current().text), 2))
        painter.drawLine(QPointF(area.right() + 3, low - 1), QPointF(area.right() + 3, high + 1))

    def draw(self, painter: QPainter) -> None:
        area = self.area
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(area, self._image)
        for output, azimuth in self.directions.items():
            centre = QPointF(area.left() + area.width() * (azimuth % 360) / 360, area.top() - 9)
            axes.draw_badge(painter, centre, str(output + 1), theme.current().source(output), 7.5)
