"""How much of each talker each output lets through."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter

from bssgui.dsp.beampattern import SHOWN_DB
from bssgui.gui import theme
from bssgui.gui.beams import marks
from bssgui.gui.beams.picture import Picture
from bssgui.gui.plots import axes
from bssgui.gui.plots.colours import colour_table, to_levels
from bssgui.gui.plots.readout import ReadablePlot

BRIGHT = 165  # the level of 255 above which a cell needs dark figures
LARGEST_CELL = (64, 44)  # px


class Leakage(ReadablePlot):
    """A row for each output, and a column for each talker and noise."""

    def __init__(self) -> None:
        super().__init__(
            "Leakage matrix",
            "Each output's gain toward each talker, against that toward its own. Dark is well rejected.",
        )
        self.setMinimumHeight(120)
        self.decibels = np.zeros((0, 0))  # (outputs, talkers + noises)
        self._picture = Picture()

    def show_picture(self, picture: Picture) -> None:
        azimuths = [*picture.directions.values(), *picture.noises]
        rows = [[beam.against_own(azimuth) for azimuth in azimuths] for beam in picture.filtering]
        self.decibels = np.reshape(rows, (len(rows), len(azimuths)))
        self._picture = picture
        self.update()

    def cell(self, row: int, column: int) -> QRectF:
        rows, columns = self.decibels.shape
        width = min((self.width() - 62) / columns, LARGEST_CELL[0])
        height = min((self.height() - 42) / rows, LARGEST_CELL[1])
        left = (self.width() + 40 - width * columns) / 2
        return QRectF(left + column * width, 40 + row * height, width - 1, height - 1)

    def draw_backdrop(self, painter: QPainter) -> None:
        title = "Each talker's level in each output, dB"
        axes.write(painter, 10, 10, title, axes.LEFT, theme.current().text)

    def draw(self, painter: QPainter) -> None:
        if not self.decibels.size:
            return
        beams = self._picture.beams
        first = self.cell(0, 0)
        size = min(7.5, first.height() / 2)
        rows, columns = self.decibels.shape
        axes.write(painter, first.left() - 4, first.top() - 10, "Talker", axes.RIGHT)
        axes.write_upright(painter, first.left() - 32, (first.top() + self.cell(rows, 0).top()) / 2, "Output")
        for row, beam in enumerate(self._picture.filtering):
            marks.draw_talker(painter, QPointF(first.left() - 12, self.cell(row, 0).center().y()), beam, size)
        heads = [QPointF(self.cell(0, column).center().x(), first.top() - 10) for column in range(columns)]
        for head, output in zip(heads, self._picture.directions, strict=False):
            marks.draw_talker(painter, head, beams[output], 7.5)
        for head in heads[len(self._picture.directions) :]:
            marks.draw_noise(painter, head, 5)
        painter.setFont(theme.font(11 if min(first.width() / 2, first.height()) > 15 else 9))
        for (row, column), level in np.ndenumerate(to_levels(self.decibels, *SHOWN_DB)):
            cell = self.cell(row, column)
            text = axes.number(round(float(self.decibels[row, column])))
            painter.fillRect(cell, QColor(int(colour_table()[level])))
            painter.setPen(Qt.GlobalColor.black if level > BRIGHT else Qt.GlobalColor.white)
            painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, text)

    def read_out(self, point: QPointF) -> str:
        picture = self._picture
        sources = [picture.beams[output].name for output in picture.directions]
        sources += [f"Noise at {axes.degrees(azimuth)}" for azimuth in picture.noises]
        for (row, column), level in np.ndenumerate(self.decibels):
            if self.cell(row, column).contains(point):
                return (
                    f"{sources[column]} in output {picture.filtering[row].output + 1}: {axes.decibels(level)}"
                )
        return ""
