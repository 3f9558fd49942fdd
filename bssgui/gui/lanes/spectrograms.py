"""Every lane's scrolling spectrogram, in one picture.

Columns are kept in half-second tiles. A tile is coloured and scaled only when it changes, so a frame
costs one new tile and a plain copy of the others.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen

from bssgui.engine.snapshot import COLUMN_RATE, DB_RANGE, HISTORY_COLUMNS, ROWS, Columns, Snapshot
from bssgui.gui import theme
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.gui.plots.colours import colour_table, pixels_to_image, to_levels
from bssgui.gui.plots.plot import Plot

TILE = COLUMN_RATE // 2  # columns
TILES = HISTORY_COLUMNS // TILE
LEFT, RIGHT, BOTTOM, GAP = 40, 54, 22, 4  # px
LEAST_SPEED = 45  # px per second
PAPER_RATIO = 3
SCALES = {"Normal": (-85, -25), "Quiet": (-100, -40), "Wide": (-100, -20)}  # dBFS, within DB_RANGE


def state_colour(state: int) -> int:
    """Switching states take the colours after those of the talker and the rest."""
    return state + 2


def state_name(state: int) -> str:
    return chr(ord("A") + state)


def draw_states(painter: QPainter, first: QPointF, states: int, look: theme.Theme) -> None:
    """The state map's legend."""
    for state in range(states):
        axes.draw_badge(
            painter, first + QPointF(21 * state, 0), state_name(state), look.source(state_colour(state))
        )


class Spectrograms(Plot):
    def __init__(self, player: Player) -> None:
        super().__init__(
            "Spectrograms", "The last seconds of each lane; now is on the right. Click one to hear it."
        )
        self._player = player
        self.lanes = 1
        self.has_states = False  # as one more lane, at the bottom
        self._tiles: dict[int, np.ndarray] = {}  # (lanes, TILE, ROWS) uint8
        self._pictures: dict[int, QImage] = {}
        self._picture_size = (0, 0)
        self._shown: object = None
        self.set_scale("Normal")

    @property
    def lane_height(self) -> int:
        """The gap under it included."""
        return max((self.height() - BOTTOM + GAP) // self.lanes, GAP + 1)

    @property
    def area(self) -> QRectF:
        return QRectF(LEFT, 0, max(self.width() - LEFT - RIGHT, 1), self.lane_height * self.lanes - GAP)

    def clear(self) -> None:
        self._tiles.clear()
        self._pictures.clear()
        self.redraw()

    def set_scale(self, name: str) -> None:
        """Choose the levels that the colours span, from `SCALES`."""
        self._range = SCALES[name]
        self._table = colour_table()[to_levels(np.linspace(*DB_RANGE, 256), *self._range)]
        self._pictures.clear()
        self.redraw()

    def set_lanes(self, lanes: int, has_states: bool) -> None:
        if (lanes, has_states) != (self.lanes, self.has_states):
            self.lanes, self.has_states = lanes, has_states
            self.clear()

    def tick(self, snapshot: Snapshot) -> None:
        if snapshot.columns:
            self._store(snapshot.columns)
        if snapshot.columns or self._shown != (snapshot.position, snapshot.marks):
            self._shown = (snapshot.position, snapshot.marks)
            self.update()

    def draw_backdrop(self, painter: QPainter) -> None:
        area, stream = self.area, self._player.stream
        span = (0, stream.top_frequency / 1000 if stream else 8)
        painter.setFont(theme.font(10))
        for lane in range(self.lanes):
            box = self._lane_box(lane)
            axes.draw_y_axis(painter, box, span, axes.ticks(span, box.height() / 22, (1, 2, 4, 8)))
        painter.setFont(theme.font(11))
        axes.write_upright(painter, 13, area.center().y(), "Frequency (kHz)")
        height = self.lane_height * (self.lanes - self.has_states) - GAP
        axes.write(painter, area.right() + 8, 6, "dBFS", axes.LEFT)
        axes.draw_colour_bar(painter, QRectF(area.right() + 8, 18, 8, height - 18), self._range, "")

    def draw(self, painter: QPainter) -> None:
        area = self.area
        if self.on_paper:  # as one picture, since viewers of SVG show seams between tiles
            sheet = QImage((area.size() * PAPER_RATIO).toSize(), QImage.Format.Format_RGB32)
            sheet.setDevicePixelRatio(PAPER_RATIO)
            with QPainter(sheet) as on_sheet:
                on_sheet.translate(-area.topLeft())
                span = self._draw_tiles(on_sheet, PAPER_RATIO)
            painter.drawImage(area, sheet)
            self._draw_names(painter)
        else:
            painter.setClipRect(area)
            span = self._draw_tiles(painter, self.devicePixelRatioF())
        for mark in self._player.snapshot.marks:
            if span[0] <= mark.time <= span[1] + 0.1 and mark.source + 1 < self.lanes:
                x = float(np.interp(mark.time, span, (area.left() + 1, area.right())))
                self._draw_mark(painter, x, mark.source, mark.by == "user")
        painter.setClipping(False)
        painter.setFont(theme.font(11))
        axes.draw_time_axis(painter, area, span)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            lane = int(event.position().y() // self.lane_height)
            self._player.listen(lane - 1 if lane > 0 else None)

    def _tiles_across(self) -> float:
        """All the history there is, or all of a shorter file, or what fits without blurring syllables."""
        stream = self._player.stream
        seconds = stream.duration if stream and stream.duration else math.inf
        seconds = min(seconds, self.area.width() / LEAST_SPEED)
        return min(max(seconds * COLUMN_RATE / TILE, 4), TILES - 1)

    def _lane_box(self, lane: int) -> QRectF:
        return QRectF(LEFT, lane * self.lane_height, self.area.width(), self.lane_height - GAP)

    def _draw_tiles(self, painter: QPainter, ratio: float) -> axes.Span:
        """Fill `area`, at `ratio` device pixels to the pixel. Gives the times at its edges."""
        area, now, look = self.area, self._player.snapshot.position, theme.current()
        size = (
            math.ceil(area.width() * ratio / self._tiles_across()),
            round(self.lane_height * self.lanes * ratio),
        )
        if size != self._picture_size:
            self._pictures, self._picture_size = {}, size
        width = size[0] / ratio
        speed = width * COLUMN_RATE / TILE  # px per second
        origin = round((area.right() - now * speed) * ratio) / ratio  # where time 0 is
        placed = painter.deviceTransform()  # at 125% or 150%, the widget may start between device pixels
        origin, top = origin - placed.dx() % 1 / ratio, -(placed.dy() % 1) / ratio
        for index in range(
            math.floor((area.left() - origin) / width), math.ceil((area.right() - origin) / width)
        ):
            box = QRectF(origin + index * width, top, width, size[1] / ratio)
            if index >= 0 and index in self._tiles:
                painter.drawImage(box, self._picture(index))
            else:
                painter.fillRect(box, QColor(look.window) if index < 0 else QColor(int(self._table[0])))
        for lane in range(self.lanes - 1):
            painter.fillRect(
                QRectF(area.left(), self._lane_box(lane).bottom(), area.width(), GAP), QColor(look.panel)
            )
        return now - area.width() / speed, now

    def _draw_names(self, painter: QPainter) -> None:
        """On screen, the headers do this."""
        names = [self._player.name(output) for output in (None, *range(self._player.outputs))]
        painter.setFont(theme.font(12, bold=True))
        for lane, name in enumerate(names + ["Active state"] * self.has_states):
            tag = QRectF(
                LEFT, self._lane_box(lane).top(), painter.fontMetrics().horizontalAdvance(name) + 12, 18
            )
            painter.fillRect(tag, QColor(theme.DARK.window))
            axes.write(painter, LEFT + 6, tag.center().y(), name, axes.LEFT, theme.DARK.text)
        beams = self._player.snapshot.beams
        if self.has_states and beams and beams.view.state_filters is not None:
            draw_states(
                painter, QPointF(tag.right() + 14, tag.top() + 11), len(beams.view.state_filters), theme.DARK
            )

    def _draw_mark(self, painter: QPainter, x: float, output: int, by_user: bool) -> None:
        box, colour = self._lane_box(output + 1), theme.DARK.source(output)
        painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine if by_user else Qt.PenStyle.DotLine))
        painter.drawLine(QPointF(round(x), box.top() + 1), QPointF(round(x), box.bottom() - 1))
        painter.fillRect(QRectF(round(x) - 1, box.top(), 62, 16), colour)
        painter.setFont(theme.font(11, bold=True))
        text = "Moved" if by_user else "Detected"
        axes.write(painter, round(x) + 5, box.top() + 8, text, axes.LEFT, theme.DARK.window)

    def _store(self, columns: Columns) -> None:
        levels = columns.levels
        if self.has_states:
            states = np.full_like(levels[0], 255) if columns.states is None else columns.states
            levels = np.concatenate([levels, states[None]])
        if len(levels) != self.lanes:
            return
        last = (columns.end - 1) // TILE
        for index in range(columns.first // TILE, last + 1):
            start, end = max(columns.first, index * TILE), min(columns.end, (index + 1) * TILE)
            if index not in self._tiles:
                self._tiles[index] = np.zeros((self.lanes, TILE, ROWS), np.uint8)
            part = levels[:, start - columns.first : end - columns.first]
            self._tiles[index][:, start - index * TILE : end - index * TILE] = part
            self._pictures.pop(index, None)
        for index in [index for index in self._tiles if abs(index - last) > TILES + 2]:
            del self._tiles[index]
            self._pictures.pop(index, None)

    def _picture(self, index: int) -> QImage:
        if index not in self._pictures:
            tile = self._tiles[index].transpose(0, 2, 1)[:, ::-1]  # (lanes, ROWS from the top, TILE)
            gap = round(ROWS * GAP / (self.lane_height - GAP))
            pixels = np.full((self.lanes, ROWS + gap, TILE), colour_table()[0])
            pixels[:, :ROWS] = self._table.take(tile)
            if self.has_states:
                step = math.ceil(3 * ROWS / self.lane_height)  # thinner rows would blend into grey
                pixels[-1, :ROWS] = _state_table()[tile[-1, np.arange(ROWS) // step * step], tile[1]]
            self._pictures[index] = pixels_to_image(pixels.reshape(-1, TILE)).scaled(
                *self._picture_size, transformMode=Qt.TransformationMode.SmoothTransformation
            )
        return self._pictures[index]


@cache
def _state_table() -> np.ndarray:
    """(state, the talker's level) -> pixel. `NO_STATE` is black."""
    hues = np.array(
        [theme.DARK.source(state_colour(state)).getRgb()[:3] for state in range(255)] + [(0, 0, 0)]
    )
    brightness = np.interp(np.arange(256), (0, 1, 40, 150), (0, 0.12, 0.16, 1))
    rgb = (hues[:, None] * brightness[:, None]).astype(np.uint32)
    return 0xFF000000 | rgb[..., 0] << 16 | rgb[..., 1] << 8 | rgb[..., 2]
