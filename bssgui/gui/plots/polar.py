"""Beampatterns from above. Azimuth runs counter-clockwise from +x, which points right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath

from bssgui.dsp.beampattern import SHOWN_DB, gain_toward
from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.readout import ReadablePlot

HUB = 0.2  # the share of the radius that shows the microphones
CIRCLES_DB = (0, -10, -20)
LABELLED_RADIUS = 40  # px; a smaller dial has no room for numbers


@dataclass(frozen=True)
class Curve:
    decibels: np.ndarray  # (angles,), evenly spaced counter-clockwise from 0°, without 360°
    colour: int | str | None  # as `Theme.source` takes it
    strong: bool = False
    label: str = ""  # for the legend
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    opacity: float = 1.0


@dataclass(frozen=True)
class Dial:
    """Polar axes, somewhere on a plot."""

    centre: QPointF
    radius: float

    @property
    def hub(self) -> float:
        return HUB * self.radius

    def point(self, azimuth: float, radius: float) -> QPointF:
        return self.centre + QLineF.fromPolar(radius, azimuth).p2()

    def azimuth_at(self, point: QPointF) -> int:
        return round(QLineF(self.centre, point).angle()) % 360

    def holds(self, point: QPointF, margin: float = 0) -> bool:
        return QLineF(self.centre, point).length() <= self.radius + margin

    def radii(self, decibels: np.ndarray | float) -> np.ndarray:
        return np.interp(np.fmax(decibels, SHOWN_DB[0]), SHOWN_DB, (self.hub, self.radius))

    def outline(self, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y of the closed curve with these radii at evenly spaced azimuths."""
        offsets = np.append(radii, radii[0]) * np.exp(-2j * np.pi / len(radii) * np.arange(len(radii) + 1))
        return self.centre.x() + offsets.real, self.centre.y() + offsets.imag

    def band(self, inner: float, radii: np.ndarray) -> QPainterPath:
        """The area between a circle and an outline."""
        path = pg.arrayToQPath(*self.outline(radii))
        path.addEllipse(self.centre, inner, inner)
        return path

    def draw_grid(self, painter: QPainter, step: int = 30) -> None:
        """Circles of gain, and spokes `step` degrees apart."""
        look = theme.current()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(look.grid))
        for azimuth in range(0, 360, step):
            painter.drawLine(self.point(azimuth, self.hub), self.point(azimuth, self.radius))
        for level in (*SHOWN_DB, *CIRCLES_DB):
            radius = float(self.radii(level))
            painter.setPen(QColor(look.faint if level == 0 else look.grid))
            painter.drawEllipse(self.centre, radius, radius)

    def write_azimuth(self, painter: QPainter, azimuth: int, gap: float = 0) -> None:
        at = self.point(azimuth, self.radius + gap + 12 + 7 * abs(math.cos(math.radians(azimuth))))
        axes.write(painter, at.x(), at.y(), axes.degrees(azimuth))

    def write_levels(self, painter: QPainter, azimuth: float = 75) -> None:
        if self.radius < LABELLED_RADIUS:
            return
        painter.save()
        painter.setFont(theme.font(10 if self.radius > 2 * LABELLED_RADIUS else 9))
        for level in CIRCLES_DB:
            at = self.point(azimuth, float(self.radii(level)))
            axes.write(painter, at.x(), at.y(), axes.number(level) + (" dB" if level == 0 else ""))
        painter.restore()

    def draw_mics(self, painter: QPainter, positions: np.ndarray) -> None:
        """(mics, 3) in metres, drawn to fit the hub, and numbered if there is room."""
        flat = positions[:, :2] - positions[:, :2].mean(axis=0)
        flat = flat / max(np.hypot(*flat.T).max(), 1e-9) * 0.68 * self.hub
        gaps = np.linalg.norm(flat[:, None] - flat, axis=-1)
        size = min(gaps[gaps > 1e-6].min(initial=self.hub) / 2, 0.3 * self.hub, 6.5)
        numbered = size >= 5
        for index, (x, y) in enumerate(flat):
            text, radius = (str(index + 1), size) if numbered else ("", 1.5)
            axes.draw_badge(
                painter, self.centre + QPointF(x, -y), text, QColor(theme.current().muted), radius
            )

    def draw_curves(self, painter: QPainter, curves: Sequence[Curve]) -> None:
        look = theme.current()
        for curve in sorted(curves, key=lambda curve: curve.strong):
            radii = self.radii(curve.decibels)
            colour = look.source(curve.colour, curve.opacity)
            if curve.strong:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # the line hides the edge
                painter.fillPath(self.band(self.hub, radii), look.source(curve.colour, 0.2 * curve.opacity))
            axes.draw_curve(painter, *self.outline(radii), colour, curve.strong, curve.style)

    def read_out(self, point: QPointF, curves: Sequence[Curve]) -> str:
        """The direction of `point`, and the gain that way of the strong curve, or else of the first."""
        if not self.holds(point, margin=12):
            return ""
        azimuth = self.azimuth_at(point)
        if not curves:
            return axes.degrees(azimuth)
        curve = max(curves, key=lambda curve: curve.strong)
        return f"{axes.degrees(azimuth)} · {axes.decibels(gain_toward(curve.decibels, azimuth))}"


def draw_key(painter: QPainter, curves: Sequence[Curve], top: float = 10) -> None:
    """The names of those curves that have one, down the left edge."""
    painter.save()
    for line, curve in enumerate(curve for curve in curves if curve.label):
        painter.setFont(theme.font(11, curve.strong))
        colour = theme.current().source(curve.colour).name()
        axes.write(painter, 10, top + 14 * line, curve.label, axes.LEFT, colour)
    painter.restore()


class PolarPlot(ReadablePlot):
    """Any curves on one dial. Set `curves`, then call `update`."""

    def __init__(self) -> None:
        super().__init__(
            "Beampattern",
            "How loudly each filter hears each direction. A good one has dips toward the other talkers.",
        )
        self.curves: Sequence[Curve] = ()
        self._positions: np.ndarray | None = None

    @property
    def dial(self) -> Dial:
        return Dial(QRectF(self.rect()).center(), min(self.width() / 2 - 36, self.height() / 2 - 24))

    def set_mics(self, positions: np.ndarray) -> None:
        self._positions = positions
        self.redraw()

    def draw_backdrop(self, painter: QPainter) -> None:
        self.dial.draw_grid(painter)
        self.dial.write_levels(painter)
        for azimuth in range(0, 360, 30):
            self.dial.write_azimuth(painter, azimuth)
        if self._positions is not None:
            self.dial.draw_mics(painter, self._positions)

    def draw(self, painter: QPainter) -> None:
        self.dial.draw_curves(painter, self.curves)
        draw_key(painter, self.curves)

    def read_out(self, point: QPointF) -> str:
        return self.dial.read_out(point, self.curves)
