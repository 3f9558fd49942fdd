"""What is drawn on a dial besides curves: talkers, noises, null depths, arrivals and the aimed sector."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from bssgui.dsp.direction import angle_between
from bssgui.gui import theme
from bssgui.gui.beams.picture import Beam, Picture
from bssgui.gui.plots import axes
from bssgui.gui.plots.polar import Dial

RING = 11  # px, the greatest height of the arrivals
LEAST_MOVE = 10  # degrees that are worth drawing
SILENT = 0.45  # the opacity of what belongs to a silent talker


def draw_talker(painter: QPainter, at: QPointF, beam: Beam, radius: float) -> None:
    """Filled while speaking, and hollow while silent."""
    colour = theme.current().source(beam.output)
    axes.draw_badge(painter, at, str(beam.output + 1), colour, radius, solid=beam.speaking)


def draw_noise(painter: QPainter, at: QPointF, radius: float) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.current().muted))
    painter.drawPolygon(QPolygonF([at + QLineF.fromPolar(radius, 90 * corner).p2() for corner in range(4)]))
    painter.restore()


def badge_places(dial: Dial, picture: Picture, reach: float, size: float) -> dict[int, QPointF]:
    """By output: `reach` from the centre, or further in if another talker is in the way."""
    places: dict[int, QPointF] = {}
    for output, azimuth in picture.directions.items():
        inward = [dial.point(azimuth, reach - 1.8 * size * step) for step in range(3)]
        free = (
            at for at in inward if all(QLineF(at, other).length() > 1.4 * size for other in places.values())
        )
        places[output] = next(free, inward[0])
    return places


def draw_bearings(painter: QPainter, dial: Dial, picture: Picture, reach: float, size: float) -> None:
    """A spoke and a badge for each talker and noise, and an arc from where a marked talker was."""
    look = theme.current()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for azimuth in picture.noises:
        painter.setPen(QPen(look.source(None, 0.5), 1))
        painter.drawLine(dial.point(azimuth, dial.hub), dial.point(azimuth, reach))
        draw_noise(painter, dial.point(azimuth, reach), 0.7 * size)
    for output, azimuth in picture.directions.items():
        painter.setPen(QPen(look.source(output, 0.7 if picture.beams[output].speaking else 0.3), 1))
        painter.drawLine(dial.point(azimuth, dial.hub), dial.point(azimuth, reach))
    ghost = picture.ghost
    if ghost and ghost.azimuth is not None and ghost.output in picture.directions:
        _draw_move(painter, dial, ghost.azimuth, picture.directions[ghost.output], ghost.output)
    for output, place in badge_places(dial, picture, reach, size).items():
        draw_talker(painter, place, picture.beams[output], size)


def draw_depths(painter: QPainter, dial: Dial, picture: Picture, beam: Beam, font: int) -> None:
    """On the others' spokes, how far down `beam` is that way. Crowded figures are left out."""
    look = theme.current()
    taken = list[QRectF]()
    rivals = [(output, azimuth) for output, azimuth in picture.directions.items() if output != beam.output]
    painter.save()
    painter.setFont(theme.font(font, bold=True))
    for output, azimuth in [*rivals, *((None, noise) for noise in picture.noises)]:
        text = axes.number(round(beam.against_own(azimuth)))
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, font + 2)
        box.moveCenter(dial.point(azimuth, dial.radius - 0.5 * box.width() - 3))
        if not any(map(box.intersects, taken)):
            taken.append(box)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint(look.panel, 0.85))
            painter.drawRoundedRect(box, 3, 3)
            axes.write(painter, box.center().x(), box.center().y(), text, colour=look.source(output).name())
    painter.restore()


def arrivals_colour() -> QColor:
    return theme.tint(theme.current().text, 0.35)


def draw_arrivals(painter: QPainter, dial: Dial, arrivals: np.ndarray) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(dial.band(dial.radius, dial.radius + RING * arrivals), arrivals_colour())


def draw_sector(painter: QPainter, dial: Dial, azimuth: float, half_width: float) -> None:
    edge = _arc(dial, dial.radius, azimuth - half_width, azimuth + half_width)
    outline = np.hstack([edge, _arc(dial, dial.hub, azimuth + half_width, azimuth - half_width)])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(pg.arrayToQPath(*outline), theme.tint(theme.current().text, 0.1))
    axes.draw_curve(painter, edge[0], edge[1], theme.current().source(0))


def _draw_move(painter: QPainter, dial: Dial, before: float, now: float, output: int) -> None:
    turn = float(angle_between(now, before))
    reach = dial.radius + 3
    if abs(turn) < LEAST_MOVE:
        return
    colour = theme.current().source(output)
    x, y = _arc(dial, reach, before, before + turn)
    axes.draw_curve(painter, x, y, colour, bold=False, style=Qt.PenStyle.DashLine)
    axes.draw_badge(painter, dial.point(before, reach), "", colour, 3, solid=False)


def _arc(dial: Dial, radius: float, first: float, last: float) -> np.ndarray:
    """(2, points): x and y from one azimuth to another."""
    angles = np.radians(np.linspace(first, last, 32))
    return np.array([dial.centre.x() + radius * np.cos(angles), dial.centre.y() - radius * np.sin(angles)])
