"""Ticks, labels, badges, curves and colour bars, drawn straight onto a painter."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from bssgui.gui import theme
from bssgui.gui.plots.colours import to_image
from bssgui.ticks import CLOCK_STEPS, Span, clock, number, ticks
from bssgui.ticks import degrees as degrees

LEFT = Qt.AlignmentFlag.AlignLeft
CENTRE = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight


def decibels(level: float) -> str:
    return f"{number(round(level))} dB"


def write(
    painter: QPainter, x: float, y: float, text: str, align: Qt.AlignmentFlag = CENTRE, colour: str = ""
) -> None:
    """One line of text, centred on `y`, in the muted colour unless told otherwise."""
    left = x - {LEFT: 0, CENTRE: 500, RIGHT: 1000}[align]
    painter.setPen(QColor(colour or theme.current().muted))
    painter.drawText(QRectF(left, y - 20, 1000, 40), align | Qt.AlignmentFlag.AlignVCenter, text)


def write_upright(painter: QPainter, x: float, y: float, text: str) -> None:
    """A y axis's title."""
    painter.save()
    painter.translate(x, y)
    painter.rotate(-90)
    write(painter, 0, 0, text)
    painter.restore()


def draw_x_axis(
    painter: QPainter,
    area: QRectF,
    span: Span,
    values: Sequence[float],
    text: Callable[[float], str] = number,
) -> None:
    """Ticks and labels in the 20 px under `area`."""
    for value in values:
        x = round(area.left() + area.width() * (value - span[0]) / (span[1] - span[0]))
        painter.fillRect(QRectF(x, area.bottom(), 1, 4), QColor(theme.current().faint))
        write(painter, x, area.bottom() + 12, text(value))


def draw_time_axis(painter: QPainter, area: QRectF, span: Span) -> None:
    """Minutes and seconds under `area`, with the unit in the 50 px to its right."""
    values = [value for value in ticks(span, area.width() / 70, CLOCK_STEPS) if value >= 0]
    decimals = int(any(value % 1 for value in values))
    draw_x_axis(painter, area, span, values, lambda value: clock(value, decimals))
    write(painter, area.right() + 19, area.bottom() + 12, "min:s", LEFT)


def draw_y_axis(
    painter: QPainter,
    area: QRectF,
    span: Span,
    values: Sequence[float],
    text: Callable[[float], str] = number,
) -> None:
    """Ticks and labels to the left of `area`. Labels at the ends stay within its height."""
    for value in values:
        y = area.bottom() - (area.height() - 1) * (value - span[0]) / (span[1] - span[0]) - 1
        painter.fillRect(QRectF(area.left() - 3, round(y), 3, 1), QColor(theme.current().faint))
        write(painter, area.left() - 6, min(max(y, area.top() + 5), area.bottom() - 5), text(value), RIGHT)


def draw_colour_bar(painter: QPainter, area: QRectF, span: Span, unit: str = "dB") -> None:
    """An upright bar in `area`, with labels in the 32 px to its right and the unit under it."""
    painter.drawImage(area, to_image(np.arange(256, dtype=np.uint8)[None]))
    for value in ticks(span, min(area.height() / 22, 8)):
        y = area.bottom() - area.height() * (value - span[0]) / (span[1] - span[0])
        write(painter, area.right() + 4, min(max(y, area.top() + 5), area.bottom() - 5), number(value), LEFT)
    write(painter, area.left(), area.bottom() + 12, unit, LEFT)


def draw_badge(
    painter: QPainter, centre: QPointF, text: str, colour: QColor, radius: float = 9, solid: bool = True
) -> None:
    """A numbered disc, so that a source is never told by its colour alone."""
    panel = QColor(theme.current().panel)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(Qt.PenStyle.NoPen) if solid else QPen(colour, 1.5))
    painter.setBrush(colour if solid else panel)
    painter.drawEllipse(centre, radius, radius)
    painter.setFont(theme.font(round(radius * 1.25), bold=True))
    write(painter, centre.x(), centre.y(), text, CENTRE, (panel if solid else colour).name())
    painter.restore()


def draw_curve(
    painter: QPainter,
    x: np.ndarray,
    y: np.ndarray,
    colour: QColor,
    bold: bool = True,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
) -> None:
    """A line through pixel positions, broken at NaN."""
    path = pg.arrayToQPath(np.asarray(x, float), np.asarray(y, float), connect="finite")
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if theme.current() is theme.PAPER or (bold and style != Qt.PenStyle.SolidLine):
        painter.strokePath(path, QPen(colour, 1.8 if bold else 1, style, join=Qt.PenJoinStyle.RoundJoin))
    else:
        # Qt draws hairlines many times faster than wide pens, so a bold line is three of them.
        device = painter.device()
        dense = device is not None and device.devicePixelRatioF() > 1.5
        spread = 1 if bold else 0.5 * dense
        for across, down in ((-0.4, -0.3), (0.8, 0), (-0.4, 0.7)) if spread else ((0, 0),):
            painter.translate(across * spread, down * spread)
            painter.strokePath(path, QPen(colour, 0, style))
    painter.restore()
