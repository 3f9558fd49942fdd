"""CPU time per frame as bars."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter

from bssgui.engine.comparison.report.tables import cost_bars
from bssgui.gui import theme
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.drawing import LETTER, draw_letter, variant_colour, write_within
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot

MARGIN, VALUE = 10, 58  # pixels at the sides, and for the number after a bar


class CostPlot(Plot):
    def __init__(self, bench: Bench) -> None:
        super().__init__("Cost", "CPU time for one frame, the STFT included. Shorter is cheaper.")
        self.bench = bench
        bench.changed.connect(self.redraw)

    def draw_backdrop(self, painter: QPainter) -> None:
        results = self.bench.results
        look = theme.current()
        columns, dearest = cost_bars(results)
        if not columns:
            axes.write(painter, self.width() / 2, self.height() / 2, "Measured as each variant finishes")
            return
        caption = "CPU per frame: overall (pale), after the mark" if len(columns) > 1 else "CPU per frame"
        write_within(painter, MARGIN, 12, self.width() - MARGIN, caption)
        pitch = min(54, (self.height() - 28) / len(results))
        left = MARGIN + LETTER + 8
        named = pitch > 13 * (len(columns) + 1) + 5
        name_lines = 1 if named else 0
        if self.on_paper and not named:  # a figure has no table beside it to name the letters
            left = self.width() // 2
        for index, result in enumerate(results):
            y = 26 + index * pitch + (pitch - 13 * (len(columns) + name_lines)) / 2 + 6
            draw_letter(painter, MARGIN, 26 + (index + 0.5) * pitch, index)
            if named:
                write_within(painter, left, y - 1, self.width() - left, result.variant.label, look.text)
            elif self.on_paper:
                name = MARGIN + LETTER + 6
                write_within(painter, name, 26 + (index + 0.5) * pitch, left - name - 4, result.variant.label)
            for line, column in enumerate(columns, name_lines):
                value = column.values[index]
                middle = y + 13 * line
                width = (self.width() - left - VALUE) * value / dearest if value > 0 else 0
                colour = theme.tint(variant_colour(index), 1 if column is columns[-1] else 0.4)
                painter.fillRect(QRectF(left, middle - 4.5, width, 9), colour)
                axes.write(painter, left + width + 5, middle, column.cells[index], axes.LEFT)
