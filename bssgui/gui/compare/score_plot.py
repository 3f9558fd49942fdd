"""Each variant's SI-SDR improvement over time."""

import math

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from bssgui.engine.comparison.style import score_range
from bssgui.gui import theme
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.drawing import LETTER, TimePlot, draw_letter, variant_colour, variant_dashes, x_of
from bssgui.gui.plots import axes
from bssgui.ticks import ticks

LEFT, TOP, RIGHT, BOTTOM = 46, 18, 52, 22
LEGEND_LINE = 22  # an exported figure has no table beside it to name the letters


class ScorePlot(TimePlot):
    def __init__(self, bench: Bench) -> None:
        super().__init__(
            bench,
            "Score over time",
            "How much cleaner each variant is than the mixture. A curve breaks in silence.",
        )
        self.setMinimumSize(260, 120)
        self.talker: int | None = None  # whose score; None for the mean

    def area_at(self, point: QPointF | None = None) -> QRectF:
        legend_lines = math.ceil(len(self.bench.results) / 2) if self.on_paper else 0
        top = TOP + LEGEND_LINE * legend_lines
        return QRectF(LEFT, top, self.width() - LEFT - RIGHT, max(10, self.height() - top - BOTTOM))

    def draw_backdrop(self, painter: QPainter) -> None:
        bench = self.bench
        look = theme.current()
        area = self.area_at()
        curves = self._curves()
        low, high = scale = score_range(np.concatenate([[], *(curve for _, curve in curves.values())]))
        levels = ticks(scale, area.height() / 24)
        for level in levels:
            y = round(np.interp(level, scale, (area.bottom() - 1, area.top())))
            painter.fillRect(
                QRectF(area.left(), y, area.width(), 1), QColor(look.grid if level else look.faint)
            )
        axes.draw_y_axis(painter, area, scale, levels)
        axes.draw_time_axis(painter, area, bench.span)
        axes.write_upright(painter, 12, area.center().y(), "SI-SDRi (dB)")
        self._draw_moments(painter, area)
        ends = {}
        painter.save()
        painter.setClipRect(area.adjusted(0, -2, 0, 2))
        for index in sorted(curves):  # the solid one first, so that dashes show on it where they coincide
            times, curve = curves[index]
            x = area.left() + (times - bench.span[0]) * area.width() / (bench.span[1] - bench.span[0])
            y = area.bottom() - (np.clip(curve, low, high) - low) / (high - low) * area.height()
            near = slice(max(0, np.searchsorted(x, area.left()) - 1), np.searchsorted(x, area.right()) + 1)
            axes.draw_curve(
                painter, x[near], y[near], QColor(variant_colour(index)), style=variant_dashes(index)
            )
            if len(known := y[near][np.isfinite(y[near])]):
                ends[index] = float(known[-1])
        painter.restore()
        self._draw_letters(painter, area, ends)

    def draw(self, painter: QPainter) -> None:
        area = self.area_at()
        x = x_of(area, self.bench.span, self.bench.status.position)
        if area.left() <= x <= area.right() and not self.on_paper:
            painter.fillRect(QRectF(round(x), area.top(), 1, area.height()), QColor(theme.current().text))

    def _curves(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        return {
            index: (
                scores.times,
                scores.mean(scores.curve) if self.talker is None else scores.curve[:, self.talker],
            )
            for index, result in enumerate(self.bench.results)
            if (scores := result.scores)
        }

    def _draw_moments(self, painter: QPainter, area: QRectF) -> None:
        free = 0.0  # from where a label would not run into the last
        for time, text in self.bench.comparison.moments() if self.bench.comparison else ():
            x = round(x_of(area, self.bench.span, time))
            half = painter.fontMetrics().horizontalAdvance(text) / 2
            if area.left() <= x <= area.right():
                painter.setPen(QPen(QColor(theme.current().muted), 1, Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
                if x - half >= free:
                    axes.write(painter, x, area.top() - 9, text)
                    free = x + half + 6

    def _draw_letters(self, painter: QPainter, area: QRectF, ends: dict[int, float]) -> None:
        """At the curves' ends, pushed apart where they would overlap."""
        order = sorted(ends, key=ends.__getitem__)
        pitch = LETTER + 1
        y = -np.inf
        for place, index in enumerate(order):
            y = min(max(ends[index], y + pitch), area.bottom() - pitch * (len(order) - 1 - place))
            draw_letter(painter, area.right() + 6, y, index)
        for index, result in enumerate(self.bench.results if self.on_paper else ()):
            x, y = area.left() + index % 2 * area.width() / 2, LEGEND_LINE * (index // 2 + 0.5)
            draw_letter(painter, x, y, index)
            axes.write(painter, x + LETTER + 6, y, result.variant.label, axes.LEFT)
