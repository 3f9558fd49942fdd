"""Beampatterns from above: a curve per filter, the microphones, and a badge at each direction."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot
from bssgui.ticks import ticks

RANGE_DB = (-25, 5)
HUB = 0.24  # the share of the radius that shows the microphones
AIM_STEP = 5  # degrees per key press


@dataclass(frozen=True)
class Curve:
    decibels: np.ndarray  # (angles,), evenly spaced counter-clockwise from 0°, without 360°
    colour: int | str | None  # as `Theme.source` takes it
    strong: bool = False
    label: str = ""  # for the legend
    style: Qt.PenStyle = Qt.PenStyle.SolidLine


class PolarPlot(Plot):
    """Azimuth runs counter-clockwise from +x, which points right."""

    aimed = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__(
            "Beampattern",
            "How loudly each output hears each direction. A good filter has dips toward the other talkers.",
        )
        self.setMinimumSize(200, 200)
        self.curves: Sequence[Curve] = ()
        self.directions: Mapping[int, float] = {}
        self.sector: tuple[float, float] | None = None
        self._mics = np.zeros((0, 2))
        self._aimable = False

    def set_mics(self, positions: np.ndarray) -> None:
        """(mics, 3) in metres; drawn to fit the hub."""
        flat = positions[:, :2] - positions[:, :2].mean(axis=0)
        self._mics = flat / max(np.hypot(*flat.T).max(), 1e-9)
        self.redraw()

    def set_aimable(self, aimable: bool) -> None:
        self._aimable = aimable
        self.setCursor(Qt.CursorShape.CrossCursor if aimable else Qt.CursorShape.ArrowCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if aimable else Qt.FocusPolicy.NoFocus)

    def show_curves(
        self,
        curves: Sequence[Curve],
        directions: Mapping[int, float] | None = None,
        sector: tuple[float, float] | None = None,
    ) -> None:
        """`directions` maps outputs to degrees; `sector` is a centre and a half-width."""
        self.curves, self.directions, self.sector = curves, directions or {}, sector
        self.update()

    def point(self, azimuth: float, radius: float) -> QPointF:
        angle = math.radians(azimuth)
        return QRectF(self.rect()).center() + QPointF(math.cos(angle), -math.sin(angle)) * radius

    @property
    def radius(self) -> float:
        return min(self.width() / 2 - 36, self.height() / 2 - 24)

    def draw_backdrop(self, painter: QPainter) -> None:
        look, centre, hub = theme.current(), self.point(0, 0), self.radius * HUB
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for azimuth in range(0, 360, 30):
            painter.setPen(QColor(look.grid))
            painter.drawLine(self.point(azimuth, hub), self.point(azimuth, self.radius))
            at = self.point(azimuth, self.radius + 14 + 7 * abs(math.cos(math.radians(azimuth))))
            axes.write(painter, at.x(), at.y(), axes.degrees(azimuth))
        painter.setFont(theme.font(10))
        for level in (*RANGE_DB, *ticks(RANGE_DB, 4)):
            radius = float(self._radii(np.array(level)))
            painter.setPen(QColor(look.faint if level == 0 else look.grid))
            painter.drawEllipse(centre, radius, radius)
            if RANGE_DB[0] < level < RANGE_DB[1]:
                at = self.point(78, radius + 7)
                axes.write(painter, at.x(), at.y(), axes.number(level) + (" dB" if level == 0 else ""))
        gaps = np.linalg.norm(self._mics[:, None] - self._mics, axis=-1)
        closest = gaps[gaps > 1e-6].min(initial=2)
        spread = max(hub - 8, min(12 / closest, 0.4 * self.radius))  # past the hub, if the numbers need it
        size = float(np.clip(spread * closest / 2, 3.5, 6.5))
        for index, (x, y) in enumerate(self._mics * spread):
            axes.draw_badge(painter, centre + QPointF(x, -y), str(index + 1), QColor(look.muted), size)

    def draw(self, painter: QPainter) -> None:
        look, centre = theme.current(), self.point(0, 0)
        if self.sector:
            self._draw_sector(painter, *self.sector)
        for curve in sorted(self.curves, key=lambda curve: curve.strong):
            angles = np.linspace(0, 2 * np.pi, len(curve.decibels) + 1)
            radii = self._radii(np.append(curve.decibels, curve.decibels[0]))
            x, y = centre.x() + radii * np.cos(angles), centre.y() - radii * np.sin(angles)
            if curve.strong:
                inside = pg.arrayToQPath(x, y)
                inside.addEllipse(centre, self.radius * HUB, self.radius * HUB)
                painter.fillPath(inside, look.source(curve.colour, 0.14))
            axes.draw_curve(painter, x, y, look.source(curve.colour), curve.strong, curve.style)
        self._draw_directions(painter)
        for line, curve in enumerate(curve for curve in self.curves if curve.label):
            painter.setFont(theme.font(11, curve.strong))
            axes.write(painter, 10, 10 + 14 * line, curve.label, axes.LEFT, look.source(curve.colour).name())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._aimable and event.button() == Qt.MouseButton.LeftButton:
            offset = event.position() - self.point(0, 0)
            self.aimed.emit(round(math.degrees(math.atan2(-offset.y(), offset.x()))) % 360)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Up: AIM_STEP, Qt.Key.Key_Down: -AIM_STEP}
        if event and self._aimable and event.key() in steps:
            self.aimed.emit(round((self.sector[0] if self.sector else 0) + steps[event.key()]) % 360)
        else:
            super().keyPressEvent(event)

    def _radii(self, decibels: np.ndarray) -> np.ndarray:
        return np.interp(np.nan_to_num(decibels, nan=RANGE_DB[0]), RANGE_DB, (self.radius * HUB, self.radius))

    def _draw_directions(self, painter: QPainter) -> None:
        look, places = theme.current(), list[QPointF]()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for output, azimuth in self.directions.items():
            painter.setPen(QPen(look.source(output, 0.7), 1, Qt.PenStyle.DashLine))
            painter.drawLine(self.point(azimuth, self.radius * HUB), self.point(azimuth, self.radius))
            inward = [self.point(azimuth, self.radius - 2 - 17 * step) for step in range(4)]
            free = (at for at in inward if all(QLineF(at, other).length() > 14 for other in places))
            places.append(next(free, inward[0]))
        for output, place in zip(self.directions, places, strict=True):
            axes.draw_badge(painter, place, str(output + 1), look.source(output))

    def _draw_sector(self, painter: QPainter, azimuth: float, half_width: float) -> None:
        angles = np.radians(np.linspace(azimuth - half_width, azimuth + half_width, 16))
        edge = np.exp(-1j * angles) * self.radius
        outline = np.concatenate([edge, edge[::-1] * HUB])
        centre = self.point(0, 0)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        wedge = pg.arrayToQPath(centre.x() + outline.real, centre.y() + outline.imag)
        painter.fillPath(wedge, theme.tint(theme.current().text, 0.1))
        axes.draw_curve(painter, centre.x() + edge.real, centre.y() + edge.imag, theme.current().source(0))
