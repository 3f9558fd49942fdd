"""What the timeline draws of each talker: when they speak, and their score, direction or level."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPolygonF

from bssgui.engine.snapshot import Timeline
from bssgui.gui import theme
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.separation.methods import Trait
from bssgui.ticks import Span, ticks

TICK_GAP = 15  # px
RIBBON, ALL_RIBBONS = 4, 16  # px at most for one talker's turns under a chart of curves, and for everyone's
TALLEST_ROW = 22  # px for one talker's turns when they are the chart


@dataclass(frozen=True)
class TimelineChart:
    name: str
    unit: str
    span: Span = (0, 1)
    steps: tuple[int, ...] = ()  # between ticks, of which the finest that fits is used


CHARTS = {  # by the field of `Timeline`; the first that an input has is the usual one
    "scores": TimelineChart("Score (SI-SDRi)", "dB", (-5, 25), (5, 10)),
    "speaking": TimelineChart("Who speaks when", "lane"),
    "azimuths": TimelineChart("Direction", "deg", (0, 360), (15, 30, 45, 90, 180)),
    "levels": TimelineChart("Level", "dBFS", (-70, 0), (10, 20, 30)),
}


def shown_outputs(player: Player, field: str) -> list[int]:
    """Whoever has a lane now, or speaks anywhere along the timeline."""
    if player.has(Trait.EXTRACTS) and field != "levels":
        return [0]
    timeline = player.snapshot.timeline
    if not timeline or timeline.speaking is None or player.rest is None:
        return list(player.talkers)
    return sorted({*player.talkers, *np.flatnonzero(timeline.speaking.any(0)).tolist()})


def draw_chart(painter: QPainter, area: QRectF, span: Span, field: str, player: Player) -> None:
    timeline = player.snapshot.timeline
    painter.setFont(theme.font(10))
    if not timeline or not len(timeline.times):
        return
    outputs = [output for output in shown_outputs(player, field) if output < timeline.azimuths.shape[1]]
    x = area.left() + (timeline.times - span[0]) * area.width() / (span[1] - span[0])
    if field == "speaking":
        height = min(area.height() / max(len(outputs), 1), TALLEST_ROW)
        rows = QRectF(area.left(), area.center().y() - height * len(outputs) / 2, area.width(), height)
        _draw_row_numbers(painter, rows, outputs)
        painter.setClipRect(area)
        _draw_envelope(painter, area, x, timeline)
        _draw_turns(painter, rows, x, timeline, outputs)
        return
    above = QRectF(area)
    if player.rest is not None and outputs:
        height = min(RIBBON, ALL_RIBBONS // len(outputs))
        above.setBottom(area.bottom() - height * len(outputs) - 1)
        painter.setClipRect(area)
        _draw_turns(
            painter, QRectF(area.left(), above.bottom() + 1, area.width(), height), x, timeline, outputs
        )
        painter.setClipping(False)
    _draw_grid(painter, above, CHARTS[field])
    painter.setClipRect(above)
    _draw_envelope(painter, above, x, timeline)
    _draw_curves(painter, above, x, timeline, field, outputs)


def _draw_grid(painter: QPainter, area: QRectF, chart: TimelineChart) -> None:
    values = ticks(chart.span, area.height() / TICK_GAP, chart.steps)
    axes.draw_y_axis(painter, area, chart.span, values)
    for y in np.interp(values, chart.span, (area.bottom() - 1, area.top())):
        painter.fillRect(QRectF(area.left(), round(y), area.width(), 1), QColor(theme.current().grid))


def _draw_envelope(painter: QPainter, area: QRectF, x: np.ndarray, timeline: Timeline) -> None:
    """The mixture's level, behind the rest. It has no axis of its own, so a figure goes without it."""
    if theme.current() is theme.PAPER:
        return
    starts = np.arange(0, len(x), _step(x, area))
    amplitude = np.nan_to_num(10 ** (np.fmax.reduceat(timeline.levels[:, 0], starts) / 40))
    half = amplitude / max(amplitude.max(), 0.03) * area.height() * 0.45
    outline = zip(
        np.r_[x[starts], x[starts][::-1]], area.center().y() + np.r_[-half, half[::-1]], strict=True
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.tint(theme.current().muted, 0.13))
    painter.drawPolygon(QPolygonF([QPointF(*point) for point in outline]))


def _draw_curves(
    painter: QPainter, area: QRectF, x: np.ndarray, timeline: Timeline, field: str, outputs: list[int]
) -> None:
    values = timeline.levels[:, 1:] if field == "levels" else getattr(timeline, field)
    step = _step(x, area)
    for output in outputs if values is not None else ():
        curve = values[::step, output]
        y = np.interp(curve, CHARTS[field].span, (area.bottom() - 1, area.top() + 1))
        if field == "azimuths":  # lift the pen where the talker passes 0°
            y[1:][np.abs(np.diff(curve)) > 180] = np.nan
        axes.draw_curve(painter, x[::step], y, theme.current().source(output), field != "levels")


def _draw_row_numbers(painter: QPainter, first: QRectF, outputs: list[int]) -> None:
    for index, output in enumerate(outputs):
        y = first.center().y() + index * first.height()
        axes.write(
            painter, first.left() - 6, y, str(output + 1), axes.RIGHT, theme.current().source(output).name()
        )


def _draw_turns(
    painter: QPainter, first: QRectF, x: np.ndarray, timeline: Timeline, outputs: list[int]
) -> None:
    """A row of bars for each of `outputs`, the first of them in `first`."""
    if timeline.speaking is None:
        return
    half = (x[1] - x[0]) / 2 if len(x) > 1 else 1
    gap = int(first.height() // 4)
    for index, output in enumerate(outputs):
        top = round(first.top() + index * first.height() + gap / 2)
        colour = theme.current().source(output)
        edges = np.flatnonzero(np.diff(np.r_[False, timeline.speaking[:, output], False]))
        for start, end in edges.reshape(-1, 2):
            width = max(x[end - 1] - x[start] + 2 * half, 1)
            painter.fillRect(QRectF(x[start] - half, top, width, int(first.height()) - gap), colour)


def _step(x: np.ndarray, area: QRectF) -> int:
    """A point for every second pixel is enough."""
    return max(1, int(len(x) / area.width() * 2))
