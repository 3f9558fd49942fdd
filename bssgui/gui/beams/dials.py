"""The outputs' beampatterns: side by side, one alone, or all on one dial."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPixmap

from bssgui.dsp.direction import angle_between
from bssgui.gui import theme
from bssgui.gui.beams import marks
from bssgui.gui.beams.picture import Beam, Picture, State
from bssgui.gui.lanes.slots import state_colour, state_name
from bssgui.gui.plots import axes
from bssgui.gui.plots.polar import LABELLED_RADIUS, Curve, Dial, draw_key
from bssgui.gui.plots.readout import ReadablePlot
from bssgui.ticks import clock

type Layout = Literal["apart", "one", "together"]

AIM_STEP = 5  # degrees per key press
TITLE = 18  # px above each dial
FOOT = 32  # px under all of them, for two lines of explanation
MOST_FIGURES = 5  # talkers, beyond which a small dial has no room for the depths


@dataclass(frozen=True)
class Cell:
    """The part of the plot that one dial has."""

    area: QRectF
    output: int  # whose pattern it is
    large: bool

    @property
    def badge(self) -> float:
        """The radius of a talker's badge."""
        return 9 if self.large else min(max(self.area.width() / 24, 5.5), 9)

    @property
    def margin(self) -> float:
        """From the dial's rim to the middle of the badges."""
        return self.badge + (marks.RING if self.large else 0)

    @property
    def reach(self) -> float:
        """From the dial's centre to the middle of the badges."""
        return self.dial.radius + self.margin

    @cached_property
    def dial(self) -> Dial:
        free = self.area.adjusted(6, 6, -6, 0) if self.large else self.area.adjusted(0, TITLE - 4, 0, 0)
        radius = min(free.width(), free.height()) / 2 - self.margin - self.badge - (6 if self.large else 2)
        return Dial(free.center(), max(radius, 10))


class Dials(ReadablePlot):
    aimed = pyqtSignal(float)
    picked = pyqtSignal(int)  # an output

    def __init__(self) -> None:
        super().__init__(
            "Beampattern",
            "How loudly each output hears each direction. It keeps its own talker, and has a dip, or null, "
            "toward each of the others. Click a talker to hear them.",
        )
        self.setMinimumSize(200, 200)
        self.picture = Picture()
        self._layout: Layout = "apart"
        self._positions = np.zeros((1, 3))
        self._caption = ""
        self._aimable = False

    def prepare(self, layout: Layout, positions: np.ndarray, caption: str, aimable: bool) -> None:
        """`caption` says which part of the filters is shown, and in which band."""
        self._layout = layout
        self._positions = positions
        self._caption = caption
        self._aimable = aimable
        self.setCursor(Qt.CursorShape.CrossCursor if aimable else Qt.CursorShape.ArrowCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if aimable else Qt.FocusPolicy.NoFocus)
        self.redraw()

    def show_picture(self, picture: Picture) -> None:
        before = self.picture
        self.picture = picture
        if len(before.beams) != len(picture.beams):
            self.redraw()
        self.update()

    @property
    def cells(self) -> list[Cell]:
        whole = QRectF(0, 0, self.width(), self.height() - FOOT)
        outputs = list(self.picture.beams)
        if self._layout != "apart" or len(outputs) < 2:
            return [Cell(whole, self.picture.selected, large=True)]

        def size(columns: int) -> tuple[float, float]:
            return whole.width() // columns, whole.height() // math.ceil(len(outputs) / columns)

        columns = max(
            range(1, len(outputs) + 1), key=lambda count: min(size(count)[0], size(count)[1] - TITLE)
        )
        width, height = size(columns)
        return [
            Cell(
                QRectF(index % columns * width, index // columns * height, width, height), output, large=False
            )
            for index, output in enumerate(outputs)
        ]

    def curves(self, output: int) -> list[Curve]:
        """What is drawn on the dial of that output."""
        picture = self.picture
        if picture.states:
            most = max(picture.states, key=lambda state: state.share)
            return [
                Curve(state.decibels, state_colour(state.number), state is most, _label(state))
                for state in picture.states
            ]
        curves = [
            Curve(
                beam.decibels,
                beam.output,
                beam.output == output,
                opacity=1 if beam.speaking else marks.SILENT,
            )
            for beam in picture.filtering
            if beam.output == output or self._layout == "together"
        ]
        if picture.ghost and output in picture.ghost.patterns:
            ghost = picture.ghost.patterns[output]
            curves.append(Curve(ghost, theme.current().text, style=Qt.PenStyle.DashLine, opacity=0.8))
        return curves

    def draw_backdrop(self, painter: QPainter) -> None:
        for cell in self.cells:
            cell.dial.draw_grid(painter, 30 if cell.large else 90)
            cell.dial.draw_mics(painter, self._positions)

    def draw(self, painter: QPainter) -> None:
        cells = self.cells
        for cell in cells:
            self._draw_patterns(painter, cell)
        self._draw_bearings(painter, cells)
        for cell in cells:
            self._draw_words(painter, cell)
        self._draw_foot(painter)

    def read_out(self, point: QPointF) -> str:
        cell = self._cell_at(point)
        return cell.dial.read_out(point, self.curves(cell.output)) if cell else ""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.button() == Qt.MouseButton.LeftButton):
            return
        point = event.position()
        if not (cell := self._cell_at(point)):
            return
        if self._aimable:
            self.aimed.emit(cell.dial.azimuth_at(point))
        elif not cell.large:
            self.picked.emit(cell.output)
        else:
            places = marks.badge_places(cell.dial, self.picture, cell.reach, cell.badge)
            for output, place in places.items():
                if QLineF(place, point).length() < 1.3 * cell.badge:
                    self.picked.emit(output)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Up: AIM_STEP, Qt.Key.Key_Down: -AIM_STEP}
        if event and self._aimable and event.key() in steps:
            sector = self.picture.sector
            self.aimed.emit(round((sector[0] if sector else 0) + steps[event.key()]) % 360)
        else:
            super().keyPressEvent(event)

    def _cell_at(self, point: QPointF) -> Cell | None:
        return next((cell for cell in self.cells if cell.area.contains(point)), None)

    def _draw_patterns(self, painter: QPainter, cell: Cell) -> None:
        picture = self.picture
        dial = cell.dial
        curves = self.curves(cell.output)
        if picture.sector:
            marks.draw_sector(painter, dial, *picture.sector)
        if cell.large and picture.arrivals is not None:
            marks.draw_arrivals(painter, dial, picture.arrivals)
        dial.draw_curves(painter, curves)
        if cell.large:
            self._write_scales(painter, cell)
        draw_key(painter, curves, top=TITLE + 12)

    def _draw_bearings(self, painter: QPainter, cells: list[Cell]) -> None:
        """They are the same on every dial, so on screen they are drawn once and copied."""
        if self.on_paper or len(cells) == 1:
            for cell in cells:
                marks.draw_bearings(painter, cell.dial, self.picture, cell.reach, cell.badge)
            return
        first = cells[0]
        ratio = self.devicePixelRatioF()
        stamp = QPixmap((first.area.size() * ratio).toSize())
        stamp.setDevicePixelRatio(ratio)
        stamp.fill(Qt.GlobalColor.transparent)
        with QPainter(stamp) as stamper:
            marks.draw_bearings(stamper, first.dial, self.picture, first.reach, first.badge)
        for cell in cells:
            painter.drawPixmap(cell.area.topLeft(), stamp)

    def _draw_words(self, painter: QPainter, cell: Cell) -> None:
        picture = self.picture
        dial = cell.dial
        if beam := picture.beams.get(cell.output):
            self._draw_title(painter, cell, beam)
            if beam.has_filter and self._shows_depths(cell):
                marks.draw_depths(painter, dial, picture, beam, 12 if dial.radius > 75 else 10)

    def _shows_depths(self, cell: Cell) -> bool:
        picture = self.picture
        radius = cell.dial.radius
        rivals = len(picture.directions.keys() - {cell.output}) + len(picture.noises)
        return rivals > 0 and radius >= LABELLED_RADIUS * (1 if rivals < MOST_FIGURES else 1.5)

    def _write_scales(self, painter: QPainter, cell: Cell) -> None:
        """The degrees and dB, where no talker or noise is in their way."""
        taken = [*self.picture.directions.values(), *self.picture.noises]

        def clearance(azimuth: int) -> float:
            return float(np.abs(angle_between(taken, azimuth)).min(initial=180))

        for azimuth in range(0, 360, 30):
            if math.radians(clearance(azimuth)) * cell.reach > 26:
                cell.dial.write_azimuth(painter, azimuth, gap=marks.RING - 4)
        cell.dial.write_levels(painter, max((75, 105, 285, 255), key=lambda way: min(clearance(way), 30)))

    def _draw_title(self, painter: QPainter, cell: Cell, beam: Beam) -> None:
        look = theme.current()
        area = cell.area
        painter.save()
        if not cell.large and beam.output == self.picture.selected and not self.on_paper:
            painter.setPen(look.source(beam.output, 0.35))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(area.adjusted(2.5, 0.5, -2.5, -0.5), 6, 6)
        painter.setFont(theme.font(12 if cell.large else 11, bold=True))
        room = round(area.width() * (0.4 if cell.large else 0.85))
        number = str(beam.output + 1)
        title = beam.name if beam.name.endswith(f" {number}") else f"{number}  {beam.name}"
        text = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, room)
        colour = look.source(beam.output).name() if beam.speaking else look.muted
        axes.write(painter, area.left() + 10, area.top() + 11, text, axes.LEFT, colour)
        painter.restore()

    def _draw_foot(self, painter: QPainter) -> None:
        picture = self.picture
        cell = self.cells[0]
        top = self.height() - FOOT
        caption = self._caption
        if not picture.filtering:
            caption = "The method has no filters to show." if picture.beams else "Nobody has spoken yet."
        elif len(picture.beams) == 1 and not picture.noises:
            caption += " There is nobody to reject."
        elif self._shows_depths(cell):
            caption += " Figures: null depth, dB."
        axes.write(painter, 10, top + 9, caption, axes.LEFT)
        at = QPointF(10, top + 24)

        def name(text: str, indent: float) -> None:
            axes.write(painter, at.x() + indent, at.y(), text, axes.LEFT)
            at.setX(at.x() + indent + painter.fontMetrics().horizontalAdvance(text) + 12)

        if picture.ghost:
            painter.setPen(QPen(QColor(theme.current().text), 1, Qt.PenStyle.DashLine))
            painter.drawLine(at, at + QPointF(16, 0))
            name(f"before the mark at {clock(picture.ghost.time)}", 21)
        if picture.noises:
            marks.draw_noise(painter, at + QPointF(5, 0), 5)
            name("noise", 14)
        if cell.large and picture.arrivals is not None:
            painter.fillRect(QRectF(at.x(), at.y() - 4, 10, 8), marks.arrivals_colour())
            name("sound arriving", 15)


def _label(state: State) -> str:
    """With its share of the band, where bins switch one by one."""
    name = f"State {state_name(state.number)}"
    return f"{name} {state.share:.0%}" if 0 < state.share < 1 else name
