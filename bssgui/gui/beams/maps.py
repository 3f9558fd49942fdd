"""Pictures over direction: one output's gain by frequency or by time, and arrivals by time."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from bssgui.dsp.beampattern import SHOWN_DB
from bssgui.gui import theme
from bssgui.gui.beams import marks
from bssgui.gui.beams.history import SECONDS
from bssgui.gui.beams.picture import Picture
from bssgui.gui.plots import axes
from bssgui.gui.plots.colours import to_image, to_levels
from bssgui.gui.plots.readout import ReadablePlot
from bssgui.separation.method import Event
from bssgui.ticks import Span, clock

COMPASS = (0, 360)
DOT_SPACING = 5  # columns
ARRIVALS_DB = (-15, 0)


class DirectionMap(ReadablePlot):
    """Decibels as colours. Direction runs up the side, with each talker's badge at theirs."""

    def __init__(self, name: str, tip: str, shown: Span) -> None:
        super().__init__(name, tip)
        self.setMinimumHeight(120)
        self._shown = shown
        self._title = ""
        self._image = QImage()
        self._decibels = np.zeros((0, 0))
        self._picture = Picture()

    @property
    def area(self) -> QRectF:
        return QRectF(40, 22, self.width() - 40 - 66, self.height() - 22 - 22)

    def show_levels(self, title: str, decibels: np.ndarray, picture: Picture) -> None:
        """`decibels` is (columns, azimuths), with NaN where nothing is known."""
        if title != self._title:
            self._title = title
            self.redraw()
        self._decibels = decibels
        self._picture = picture
        self._image = to_image(to_levels(decibels, *self._shown)) if decibels.size else QImage()
        self.update()

    def describe_column(self, share: float) -> str:
        """The value on the x axis, that far along it."""
        raise NotImplementedError

    def height_of(self, azimuth: float) -> float:
        return self.area.bottom() - self.area.height() * azimuth / 360

    def draw_backdrop(self, painter: QPainter) -> None:
        area = self.area
        title = painter.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideLeft, self.width() - 52)
        axes.write(painter, 10, 10, title, axes.LEFT, theme.current().text)
        steps = axes.ticks(COMPASS, area.height() / 18, (30, 45, 90, 180))
        axes.draw_y_axis(painter, area, COMPASS, steps, axes.degrees)
        axes.draw_colour_bar(
            painter, QRectF(area.right() + 26, area.top(), 8, area.height()), self._shown, ""
        )
        axes.write(painter, area.right() + 26, 10, "dB", axes.LEFT)

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.area, self._image)
        edge = self.area.right() + 12
        for azimuth in self._picture.noises:
            marks.draw_noise(painter, QPointF(edge, self.height_of(azimuth)), 4)
        for output, azimuth in self._picture.directions.items():
            at = QPointF(edge, self.height_of(azimuth))
            marks.draw_talker(painter, at, self._picture.beams[output], 7)

    def read_out(self, point: QPointF) -> str:
        area = self.area
        if not (area.contains(point) and self._decibels.size):
            return ""
        across, up = (point.x() - area.left()) / area.width(), (area.bottom() - point.y()) / area.height()
        columns, rows = self._decibels.shape
        level = self._decibels[min(int(across * columns), columns - 1), int(up * rows) % rows]
        place = f"{self.describe_column(across)} · {axes.degrees(360 * up)}"
        return f"{place} · {axes.decibels(level)}" if np.isfinite(level) else place


class FrequencyMap(DirectionMap):
    def __init__(self) -> None:
        tip = "The selected output's gain. Dark lines are the talkers that it cancels."
        super().__init__("Angle-by-frequency map", tip, SHOWN_DB)
        self._top = 8000.0
        self._band: Span = (0, 0)

    def set_frequencies(self, top: float, band: Span) -> None:
        """`band`, in Hz like `top`, is the one that the dials show."""
        self._top = top
        self._band = band
        self.redraw()

    def describe_column(self, share: float) -> str:
        return f"{share * self._top:.0f} Hz"

    def draw_backdrop(self, painter: QPainter) -> None:
        super().draw_backdrop(painter)
        area = self.area
        span = (0, self._top / 1000)
        axes.draw_x_axis(painter, area, span, axes.ticks(span, area.width() / 26, (1, 2, 4)))
        axes.write(painter, area.right() + 19, area.bottom() + 12, "kHz", axes.LEFT)
        low, high = np.interp(self._band, (0, self._top), (area.left(), area.right()))
        painter.fillRect(QRectF(low - 1, area.bottom() + 1, high - low + 2, 2), QColor(theme.current().text))


class TimeMap(DirectionMap):
    """The last seconds, with the talkers' directions dotted over them and a line at each mark."""

    def __init__(self, name: str, tip: str, shown: Span) -> None:
        super().__init__(name, tip, shown)
        self._span: Span = (-SECONDS, 0)
        self._tracks: dict[int, np.ndarray] = {}
        self._marks: Sequence[Event] = ()

    def set_past(self, now: float, tracks: dict[int, np.ndarray], events: Sequence[Event]) -> None:
        """`tracks` holds each output's azimuths, evenly spaced up to `now`, with NaN where it has none."""
        self._span = (now - SECONDS, now)
        self._tracks = tracks
        self._marks = [mark for mark in events if now - SECONDS <= mark.time <= now]

    def describe_column(self, share: float) -> str:
        return clock(self._span[0] + share * SECONDS, 1)

    def draw(self, painter: QPainter) -> None:
        super().draw(painter)
        look, area = theme.DARK, self.area  # the picture is dark in every theme
        axes.draw_time_axis(painter, area, self._span)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for output, azimuths in self._tracks.items():
            across = np.linspace(area.left(), area.right() - 3, len(azimuths))
            dots = np.column_stack([across, area.bottom() - area.height() * azimuths / 360])[::-DOT_SPACING]
            points = QPolygonF([QPointF(x, y) for x, y in dots[np.isfinite(dots[:, 1])].round().tolist()])
            for colour, size in ((QColor(look.window), 5), (look.source(output), 3)):
                painter.setPen(QPen(colour, size))
                painter.drawPoints(points)
        for mark in self._marks:
            x = float(np.interp(mark.time, self._span, (area.left(), area.right())))
            style = Qt.PenStyle.SolidLine if mark.by == "user" else Qt.PenStyle.DashLine
            painter.setPen(QPen(look.source(mark.source), 1, style))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom() - 1))
