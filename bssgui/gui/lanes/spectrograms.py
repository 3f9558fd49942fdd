"""Every lane's scrolling spectrogram, in one picture."""

import math
from dataclasses import replace

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen

from bssgui.engine.snapshot import COLUMN_RATE, Snapshot
from bssgui.gui import theme
from bssgui.gui.lanes.slots import MIXTURE, STATES, VACANT, draw_states, output_in
from bssgui.gui.lanes.tiles import TILE, Style, Tiles
from bssgui.gui.lanes.viewport import LONGEST, Band, Stretch
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.gui.plots.colours import colour_table
from bssgui.gui.plots.readout import ReadablePlot
from bssgui.separation.method import Event
from bssgui.ticks import Span, number

LEFT, RIGHT, BOTTOM, GAP = 46, 54, 22, 4  # px
LEAST_SPEED = 45  # px per second, unless the user zooms out
TICK_GAP = 20  # px between the labels of frequencies
PAPER_RATIO = 3
SCALES = {"Normal": (-85, -25), "Quiet": (-100, -40), "Wide": (-100, -20)}  # dBFS, within DB_RANGE


def draw_selection(painter: QPainter, box: QRectF) -> None:
    colour = theme.current().accent_hover
    painter.fillRect(box, theme.tint(colour, 0.22))
    for edge in (box.left(), box.right() - 1):
        painter.fillRect(QRectF(round(edge), box.top(), 1, box.height()), QColor(colour))


class Spectrograms(ReadablePlot):
    def __init__(self, player: Player) -> None:
        super().__init__("Spectrograms", "The last seconds of each lane; now is on the right.")
        self._player = player
        self.slots: tuple[int, ...] = (MIXTURE,)
        self.band = Band()
        self.stretch = Stretch()
        self._decibels = SCALES["Normal"]
        self._tiles = Tiles()
        self._shown: object = None

    @property
    def lane_height(self) -> int:
        """The gap under it included."""
        return max((self.height() - BOTTOM + GAP) // len(self.slots), GAP + 1)

    @property
    def area(self) -> QRectF:
        width = max(self.width() - LEFT - RIGHT, 1)
        return QRectF(LEFT, 0, width, self.lane_height * len(self.slots) - GAP)

    @property
    def span(self) -> Span:
        """Unzoomed, all the history, or all of a shorter file, or what fits without blurring syllables."""
        stream = self._player.stream
        length = stream.duration if stream and stream.duration else math.inf
        usual = max(min(length, self.area.width() / LEAST_SPEED, LONGEST), 2)
        return self.stretch.span(self._player.snapshot.position, usual)

    def x_of(self, time: float) -> float:
        start, end = self.span
        return LEFT + self.area.width() * (time - start) / (end - start)

    def box_of(self, slot: int) -> QRectF:
        return QRectF(LEFT, slot * self.lane_height, self.area.width(), self.lane_height - GAP)

    def clear(self) -> None:
        self._tiles.clear()
        self.show_all()

    def show_all(self) -> None:
        """Undo any zoom."""
        self.look_at(Stretch(), replace(self.band, start=0.0, size=1.0))

    def look_at(self, stretch: Stretch, band: Band) -> None:
        if band != self.band:
            self.redraw()
        self.stretch = stretch
        self.band = band
        self.update()

    def set_scale(self, name: str) -> None:
        """Choose the levels that the colours span, from `SCALES`."""
        self._decibels = SCALES[name]
        self.redraw()

    def set_axis(self, name: str) -> None:
        """Choose how frequencies are spaced, from `AXES`."""
        self.look_at(self.stretch, Band(name, self.band.top))

    def set_slots(self, slots: tuple[int, ...]) -> None:
        if stream := self._player.stream:
            self.look_at(self.stretch, replace(self.band, top=stream.top_frequency))
        if slots != self.slots:
            self.slots = slots
            self.redraw()

    def tick(self, snapshot: Snapshot) -> None:
        if snapshot.columns:
            self._tiles.store(snapshot.columns)
        shown = (snapshot.position, snapshot.marks, self._player.selection)
        if snapshot.columns or shown != self._shown:
            self._shown = shown
            self.update()

    def draw_backdrop(self, painter: QPainter) -> None:
        area = self.area
        painter.setFont(theme.font(10))
        labels = {
            self.band.height(hertz): number(hertz / 1000)
            for hertz in self.band.ticks(TICK_GAP / (self.lane_height - GAP))
        }
        for slot, lane in enumerate(self.slots):
            if lane != VACANT:
                axes.draw_y_axis(painter, self.box_of(slot), (0, 1), list(labels), labels.__getitem__)
        painter.setFont(theme.font(11))
        spacing = "" if self.band.axis == "Linear" else f", {self.band.axis.lower()}"
        axes.write_upright(painter, 10, area.center().y(), f"Frequency (kHz{spacing})")
        height = area.height() - self.lane_height * self.slots.count(STATES)
        axes.write(painter, area.right() + 8, 6, "dBFS", axes.LEFT)
        axes.draw_colour_bar(painter, QRectF(area.right() + 8, 18, 8, height - 18), self._decibels, "")

    def draw(self, painter: QPainter) -> None:
        area = self.area
        if self.on_paper:  # as one picture, since viewers of SVG show seams between tiles
            sheet = QImage((area.size() * PAPER_RATIO).toSize(), QImage.Format.Format_RGB32)
            sheet.setDevicePixelRatio(PAPER_RATIO)
            with QPainter(sheet) as on_sheet:
                on_sheet.translate(-area.topLeft())
                self._draw_tiles(on_sheet, PAPER_RATIO)
            painter.drawImage(area, sheet)
            self._draw_names(painter)
        painter.setClipRect(area)
        if not self.on_paper:
            self._draw_tiles(painter, self.devicePixelRatioF())
            self._draw_selection(painter)
        for mark in self._player.snapshot.marks:
            self._draw_mark(painter, mark)
        painter.setClipping(False)
        painter.setFont(theme.font(11))
        axes.draw_time_axis(painter, area, self.span)

    def _draw_tiles(self, painter: QPainter, ratio: float) -> None:
        """Fill `area`, at `ratio` device pixels to the pixel."""
        area = self.area
        look = theme.current()
        start, end = self.span
        speed = area.width() / round(end - start, 6)  # px per second
        width = speed * TILE / COLUMN_RATE
        size = (math.ceil(width * ratio), round(self.lane_height * len(self.slots) * ratio))
        style = Style(self.slots, self.band, self._decibels, size, GAP / (self.lane_height - GAP))
        placed = painter.deviceTransform()  # at 125% or 150%, the widget may start between device pixels
        top = -(placed.dy() % 1) / ratio
        for index in range(math.floor(start * COLUMN_RATE / TILE), math.ceil(end * COLUMN_RATE / TILE) + 1):
            left = math.floor((area.right() - end * speed + index * width) * ratio) - placed.dx() % 1
            box = QRectF(left / ratio, top, size[0] / ratio, size[1] / ratio)
            if index < 0:
                painter.fillRect(box, QColor(look.window))
            elif picture := self._tiles.picture(index, style):
                painter.drawImage(box, picture)
            else:
                painter.fillRect(box, QColor(int(colour_table()[0])))
        for slot, lane in enumerate(self.slots):
            blank = self.box_of(slot).adjusted(0, 0, 0, GAP)
            if lane != VACANT:
                blank.setTop(blank.bottom() - GAP)
            painter.fillRect(blank, QColor(look.panel))

    def _draw_selection(self, painter: QPainter) -> None:
        if selection := self._player.selection:
            left, right = (round(min(max(self.x_of(time), 0), self.width())) for time in selection)
            draw_selection(painter, QRectF(left, 0, right - left, self.height()))

    def _draw_names(self, painter: QPainter) -> None:
        """On screen, the headers do this."""
        painter.setFont(theme.font(12, bold=True))
        for slot, lane in enumerate(self.slots):
            if lane == VACANT:
                continue
            name = "Active state" if lane == STATES else self._player.name(output_in(lane))
            tag = QRectF(
                LEFT, self.box_of(slot).top(), painter.fontMetrics().horizontalAdvance(name) + 12, 18
            )
            painter.fillRect(tag, QColor(theme.DARK.window))
            axes.write(painter, LEFT + 6, tag.center().y(), name, axes.LEFT, theme.DARK.text)
            beams = self._player.snapshot.beams
            if lane == STATES and beams and beams.view.state_filters is not None:
                first = QPointF(tag.right() + 14, tag.top() + 11)
                draw_states(painter, first, len(beams.view.state_filters), theme.DARK)

    def _draw_mark(self, painter: QPainter, mark: Event) -> None:
        start, end = self.span
        if not (start <= mark.time <= end + 0.1 and mark.source + 1 in self.slots):
            return
        x = round(self.x_of(min(mark.time, end)))
        box = self.box_of(self.slots.index(mark.source + 1))
        colour = theme.DARK.source(mark.source)
        by_user = mark.by == "user"
        painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine if by_user else Qt.PenStyle.DotLine))
        painter.drawLine(QPointF(x, box.top() + 1), QPointF(x, box.bottom() - 1))
        painter.fillRect(QRectF(x - 1, box.top(), 62, 16), colour)
        painter.setFont(theme.font(11, bold=True))
        text = "Moved" if by_user else "Detected"
        axes.write(painter, x + 5, box.top() + 8, text, axes.LEFT, theme.DARK.window)
