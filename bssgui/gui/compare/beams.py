"""Every variant's beampattern for the chosen talker, at the cursor."""

from PyQt6.QtGui import QAction, QPainter

from bssgui.engine.comparison.result import FIRST_BAND
from bssgui.engine.comparison.style import letter
from bssgui.errors import InputError
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.drawing import variant_colour, variant_dashes
from bssgui.gui.plots import axes
from bssgui.gui.plots.polar import Curve, PolarPlot
lazy from bssgui.engine.comparison.report.take_charts import beam_charts
lazy from bssgui.gui.compare.experiment.results import ask_to_save


class BeamPlot(PolarPlot):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.setMinimumSize(180, 140)
        self.bench = bench
        self.band = FIRST_BAND  # an index into BANDS
        self._shown = -1.0
        for action in self.findChildren(QAction, "export figure"):
            action.triggered.disconnect()
            action.triggered.connect(self._export)
        bench.changed.connect(self._follow_array)
        bench.moved.connect(self._follow_cursor)

    def draw_backdrop(self, painter: QPainter) -> None:
        if self.bench.session.settings.array:
            super().draw_backdrop(painter)
        else:
            for line, text in enumerate(("Beampatterns need the array.", "Leave Compare and choose one.")):
                axes.write(painter, self.width() / 2, self.height() / 2 + 16 * line - 8, text)

    def draw(self, painter: QPainter) -> None:
        bench = self.bench
        self._shown = bench.status.position
        outputs = bench.rows[bench.row].outputs if bench.rows else {}
        self.curves = [
            Curve(
                pattern.astype(float),
                variant_colour(index),
                index == bench.column,
                letter(index),
                variant_dashes(index),
            )
            for index, result in enumerate(bench.results)
            if (pattern := result.pattern(self._shown, self.band, outputs.get(result))) is not None
        ]
        super().draw(painter)

    def _export(self) -> None:
        """As the report draws it: every talker, with the names, the band and the time."""
        bench = self.bench
        rows = [row for row in bench.rows if row.number is not None]
        charts = bench.comparison and beam_charts(bench.comparison, rows, [bench.status.position], self.band)
        if not charts:
            raise InputError("there is no beampattern at the cursor to save")
        ask_to_save(self, charts[0])

    def _follow_array(self) -> None:
        setups = (result.setup for result in self.bench.results if result.setup)
        if (setup := next(setups, None)) and setup.settings.array:
            self.set_mics(setup.settings.array.positions)
        self.redraw()

    def _follow_cursor(self) -> None:
        if abs(self.bench.status.position - self._shown) > 0.1 or not self.bench.status.playing:
            self.update()
