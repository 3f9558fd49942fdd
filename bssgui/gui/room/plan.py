"""The room from above: who is where, and where the separator takes them to be."""

import math
from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QRadialGradient

from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot
from bssgui.gui.plots.polar import Dial
from bssgui.gui.room.readings import OutputReading
from bssgui.scenes import Scene
from bssgui.ticks import clock

PATTERN_DB = (-24, 0)  # from the array to the pattern's rim; each pattern is drawn against its own peak
BEAM_HALF_WIDTH = 3.5  # degrees
BADGE = 11  # pixels
TRAIL_SECONDS = 20  # of a path, each side of now
TRAIL_POINTS = 300


class FloorPlan(Plot):
    """Only draws. Set the attributes, then call `update`."""

    def __init__(self, name: str, tip: str) -> None:
        super().__init__(name, tip)
        self.setMinimumSize(240, 200)
        self.scene: Scene | None = None
        self.time = 0.0
        self.readings: Mapping[int, OutputReading] = {}  # by output
        self.selected = 0  # one of the scene's sources
        self.hovered: int | None = None

    def set_scene(self, scene: Scene) -> None:
        old = self.scene
        self.scene = scene
        self.selected = min(self.selected, len(scene.sources) - 1)
        if not old or (old.room, old.array, old.array_at) != (scene.room, scene.array, scene.array_at):
            self.redraw()
        self.update()

    def place(self, index: int) -> tuple[float, float]:
        """Where a source is shown, in metres."""
        assert self.scene
        return self.scene.sources[index].place(self.time)

    def to_pixels(self, x: float, y: float) -> QPointF:
        floor, scale = self._floor()
        return floor.bottomLeft() + QPointF(x, -y) * scale

    def to_metres(self, point: QPointF) -> tuple[float, float]:
        floor, scale = self._floor()
        return (point.x() - floor.left()) / scale, (floor.bottom() - point.y()) / scale

    @property
    def array_centre(self) -> QPointF:
        assert self.scene
        return self.to_pixels(*self.scene.array_at[:2])

    def output_of(self, index: int) -> int | None:
        return next((output for output, reading in self.readings.items() if reading.talker == index), None)

    def draw_backdrop(self, painter: QPainter) -> None:
        if not self.scene:
            return
        look = theme.current()
        floor, scale = self._floor()
        (width, depth, _) = self.scene.room
        painter.fillRect(floor, theme.tint(look.window, 0.6))
        step = 1 if scale > 22 else 2 if scale > 11 else 5
        xs, ys = range(0, int(width) + 1, step), range(0, int(depth) + 1, step)
        grid = theme.tint(look.grid, 0.7)
        for x in xs:
            painter.fillRect(QRectF(round(floor.left() + x * scale), floor.top(), 1, floor.height()), grid)
        for y in ys:
            painter.fillRect(
                QRectF(floor.left(), round(floor.bottom() - y * scale) - 1, floor.width(), 1), grid
            )
        axes.draw_x_axis(painter, floor, (0, width), xs)
        axes.draw_y_axis(painter, floor, (0, depth), ys[1:])
        axes.write(painter, floor.left() - 7, floor.bottom() + 12, "m", axes.RIGHT)
        self._draw_legend(painter, QPointF(self.width() / 2 - 148, floor.bottom() + 31))
        painter.setPen(QPen(QColor(look.faint), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(floor, 3, 3)

    def draw(self, painter: QPainter) -> None:
        if not self.scene:
            return
        floor = self._floor()[0]
        centre = self.array_centre
        reach = min(floor.width(), floor.height()) / 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(floor.adjusted(1, 1, -1, -1))
        for output, reading in self.readings.items():
            if reading.pattern is not None:
                self._draw_pattern(painter, centre, 0.85 * reach, output, reading.pattern)
            if reading.azimuth is not None:
                length = math.hypot(floor.width(), floor.height()) * 0.55
                colour = theme.current().source(output, 0.75 if reading.speaking else 0.25)
                _draw_beam(painter, centre, reading.azimuth, length, colour)
        indices = sorted(range(len(self.scene.sources)), key=lambda index: index == self.selected)
        for index in indices:
            self._draw_trail(painter, index)
            if self._has_arrived(index):
                strength = 0.55 if index < len(self.scene.talkers) else 0.25
                painter.setPen(QPen(theme.tint(theme.current().text, strength), 1, Qt.PenStyle.DashLine))
                painter.drawLine(centre, self.to_pixels(*self.place(index)))
        painter.setClipping(False)
        self._draw_array(painter, centre)
        for index in indices:
            self._draw_source(painter, index)
        self._draw_labels(painter, centre)

    def _floor(self) -> tuple[QRectF, float]:
        """Its rectangle, and pixels per metre."""
        assert self.scene
        width, depth, _ = self.scene.room
        free = QRectF(self.rect()).adjusted(24, 6, -8, -42)
        scale = min(free.width() / width, free.height() / depth)
        corner = (free.center() - QPointF(width, depth) * scale / 2).toPoint()
        return QRectF(corner.x(), corner.y(), round(width * scale), round(depth * scale)), scale

    def _has_arrived(self, index: int) -> bool:
        assert self.scene
        first = self.scene.sources[index].next_heard(0)
        return first is not None and first <= self.time

    def _colour(self, index: int, alpha: float = 1.0) -> QColor:
        return theme.current().source(self.output_of(index), alpha)

    def _draw_pattern(
        self, painter: QPainter, centre: QPointF, rim: float, output: int, decibels: np.ndarray
    ) -> None:
        radii = np.interp(decibels - decibels.max(), PATTERN_DB, (BADGE, rim))
        x, y = Dial(centre, rim).outline(radii)
        chosen = output == self.output_of(self.selected)
        if chosen:
            painter.fillPath(pg.arrayToQPath(x, y), theme.current().source(output, 0.12))
        axes.draw_curve(painter, x, y, theme.current().source(output, 0.9 if chosen else 0.22), bold=False)

    def _draw_trail(self, painter: QPainter, index: int) -> None:
        """Where the source has just been, and dotted where it is going."""
        assert self.scene
        source = self.scene.sources[index]
        here = self.place(index)
        if len(source.path) == 1:
            return
        for sign, style in ((-1, Qt.PenStyle.SolidLine), (1, Qt.PenStyle.DotLine)):
            far = self.time + sign * TRAIL_SECONDS
            places = source.route(*sorted((self.time, far)))[::sign]
            if set(places) == {here}:
                continue
            floor, scale = self._floor()
            x, y = np.array([here, *places[:: len(places) // TRAIL_POINTS + 1], places[-1]]).T * scale
            colour = self._colour(index, 0.45 if sign < 0 else 0.9)
            painter.strokePath(pg.arrayToQPath(floor.left() + x, floor.bottom() - y), QPen(colour, 1, style))
            if sign > 0:
                painter.setPen(QPen(colour, 1))
                painter.setBrush(QColor(theme.current().panel))
                painter.drawEllipse(self.to_pixels(*places[-1]), 4, 4)

    def _draw_array(self, painter: QPainter, centre: QPointF) -> None:
        """Enlarged if it would be too small to see."""
        assert self.scene
        look = theme.current()
        (x0, y0, _) = self.scene.array_at
        offsets = [QPointF(x - x0, y0 - y) for x, y, _ in self.scene.microphones]
        widest = max(0.001, *(math.hypot(offset.x(), offset.y()) for offset in offsets))
        scale = max(self._floor()[1], (7 if len(offsets) <= 8 else 10) / widest)
        painter.setPen(QPen(QColor(look.muted), 1))
        painter.setBrush(QColor(look.raised))
        painter.drawEllipse(centre, widest * scale + 5, widest * scale + 5)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(look.text))
        for offset in offsets:
            painter.drawEllipse(centre + offset * scale, 1.7, 1.7)

    def _draw_source(self, painter: QPainter, index: int) -> None:
        assert self.scene
        point = self.to_pixels(*self.place(index))
        output = self.output_of(index)
        if output is not None:
            halo = BADGE + 10 * self.readings[output].loudness
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._colour(index, 0.22))
            painter.drawEllipse(point, halo, halo)
        if index in (self.selected, self.hovered) and not self.on_paper:
            painter.setPen(
                QPen(theme.tint(theme.current().text, 0.9 if index == self.selected else 0.4), 1.5)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(point, BADGE + 3.5, BADGE + 3.5)
        if index < len(self.scene.talkers):
            number = "" if output is None else str(output + 1)
            speaks = self.scene.sources[index].speaks(self.time)
            axes.draw_badge(painter, point, number, self._colour(index), BADGE, solid=speaks)
        else:
            _draw_noise(painter, point)

    def _draw_labels(self, painter: QPainter, centre: QPointF) -> None:
        """In a crowd, a name that finds no room is left out until its source is pointed at."""
        assert self.scene
        look = theme.current()
        names = self.scene.names
        points = [self.to_pixels(*self.place(index)) for index in range(len(names))]
        taken = [QRectF(at.x() - BADGE, at.y() - BADGE, 2 * BADGE, 2 * BADGE) for at in (*points, centre)]
        for index in sorted(range(len(names)), key=lambda one: (one != self.hovered, one != self.selected)):
            text = painter.fontMetrics().elidedText(names[index], Qt.TextElideMode.ElideRight, 90)
            output = self.output_of(index)
            if not self._has_arrived(index):
                first = self.scene.sources[index].next_heard(0)
                text += " · silent" if first is None else f" · from {clock(first)}"
            elif output is not None and (score := self.readings[output].score) is not None:
                text += f" · {axes.number(round(score))} dB"
            boxes = self._label_boxes(
                points[index], centre, painter.fontMetrics().horizontalAdvance(text) + 8
            )
            free = [box for box in boxes if not any(map(box.intersects, taken))]
            if free or index in (self.hovered, self.selected):
                taken.append(box := (free or boxes)[0])
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.tint(look.panel, 0.8))
                painter.drawRoundedRect(box, 5, 5)
                colour = look.text if index < len(self.scene.talkers) else look.muted
                axes.write(painter, box.center().x(), box.center().y(), text, colour=colour)

    def _label_boxes(self, point: QPointF, centre: QPointF, width: float) -> list[QRectF]:
        """Places for a label within the picture, the one away from the array first."""
        turn = math.atan2(point.y() - centre.y(), point.x() - centre.x())
        below = math.copysign(26, turn)
        across = math.copysign(width / 2 + 17, math.cos(turn))
        lean = 0.3 * width * math.cos(turn)
        boxes = [
            QRectF(
                min(max(point.x() + x - width / 2, 2), self.width() - width - 2), point.y() + y - 8, width, 16
            )
            for x, y in ((lean, below), (across, 0), (lean, -below))
        ]
        return [
            box for box in boxes if box.top() > 0 and box.bottom() < self._floor()[0].bottom() + 4
        ] or boxes

    def _draw_legend(self, painter: QPainter, at: QPointF) -> None:
        look = theme.current()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.tint(look.text, 0.55), 1, Qt.PenStyle.DashLine))
        painter.drawLine(at, at + QPointF(20, 0))
        corners = [at + QPointF(*corner) for corner in ((108, 0), (128, -4), (128, 4))]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.tint(look.muted, 0.7))
        painter.drawPolygon(QPolygonF(corners))
        painter.setPen(QPen(QColor(look.muted), 1))
        painter.setBrush(theme.tint(look.muted, 0.1))
        painter.drawEllipse(at + QPointF(210, 0), 8, 5)
        for x, text in ((25, "true direction"), (133, "estimated"), (223, "beampattern")):
            axes.write(painter, at.x() + x, at.y(), text, axes.LEFT)


def _draw_beam(painter: QPainter, centre: QPointF, azimuth: float, length: float, colour: QColor) -> None:
    glow = QRadialGradient(centre, length)
    glow.setColorAt(0, colour)
    glow.setColorAt(1, theme.tint(colour, 0))
    edges = [centre + QLineF.fromPolar(length, azimuth + side * BEAM_HALF_WIDTH).p2() for side in (-1, 1)]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(glow)
    painter.drawPolygon(QPolygonF([centre, *edges]))


def _draw_noise(painter: QPainter, point: QPointF) -> None:
    look = theme.current()
    painter.setPen(QPen(QColor(look.muted), 1.2))
    painter.setBrush(QColor(look.raised))
    painter.drawRoundedRect(QRectF(point.x() - 9, point.y() - 9, 18, 18), 5, 5)
    squiggle = QPainterPath(point + QPointF(-6, 0))
    for x, y in ((-4, -2), (-2, 4), (0, -5), (2, 3), (4, -2), (6, 0)):
        squiggle.lineTo(point + QPointF(x, y))
    painter.strokePath(squiggle, QPen(QColor(look.muted), 1.2, join=Qt.PenJoinStyle.RoundJoin))
