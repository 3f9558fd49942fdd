"""The three cards under the spectrograms: the score over time, the table, and the beampattern or the cost."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from bssgui.engine.comparison.result import BANDS, FIRST_BAND
from bssgui.gui.compare.beams import BeamPlot
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.cost_plot import CostPlot
from bssgui.gui.compare.score_plot import ScorePlot
from bssgui.gui.compare.table import ScoreTable
from bssgui.gui.widgets import button, card, choice, column, describe, fill, label, row

NO_REFERENCES = "Scores need references: a file for each talker alone, as the reference mic hears them."
MARGINS = (4, 4, 4, 4)


class Panels(QSplitter):
    def __init__(self, bench: Bench, ask_for_references: Callable[[], None]) -> None:
        super().__init__()
        self._bench = bench
        self.scores = ScorePlot(bench)
        self.table = ScoreTable(bench)
        self.beams = BeamPlot(bench)
        self.cost = CostPlot(bench)
        self.whose = choice(
            "Whose score", "The mean over the talkers, or the chosen row's own", self._choose_whose
        )
        self.band = choice("Band", "The frequencies that the beampattern averages over", self._choose_band)
        fill(self.band, dict(enumerate(BANDS)), FIRST_BAND)
        self._alone = False

        self.unscored = label(NO_REFERENCES, "muted", wrap=True)
        self.unscored.setAlignment(Qt.AlignmentFlag.AlignCenter)
        offer = button("Choose references…", "Pick one audio file for each talker", ask_for_references)
        empty = QWidget()
        empty.setLayout(column(None, self.unscored, row(None, offer, None), None, margins=(24, 0, 24, 0)))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.scores)
        self._pages.addWidget(empty)
        title = row(label("Separation over time", "strong"), None, self.whose, margins=(8, 2, 2, 0))

        self.tabs = describe(
            QTabWidget(), "Beampattern or cost", "The chosen talker's filters, or the CPU time"
        )
        self.tabs.addTab(self.beams, "Beams")
        self.tabs.addTab(self.cost, "Cost")
        self.tabs.setCornerWidget(self.band)
        self.tabs.currentChanged.connect(lambda index: self.band.setEnabled(index == 0))

        for layout, share in (
            (column(title, self._pages, spacing=0), 470),
            (column(self.table), 570),
            (column(self.tabs), 290),
        ):
            layout.setContentsMargins(*MARGINS)
            self.addWidget(card(layout))
            self.setStretchFactor(self.count() - 1, share)
        self.setSizes([470, 570, 290])
        self.setChildrenCollapsible(False)
        self.setHandleWidth(8)
        bench.changed.connect(self._refresh)

    def _refresh(self) -> None:
        bench = self._bench
        inputs = self._bench.inputs
        chosen = bench.rows[bench.row] if bench.rows else None
        self.scores.talker = self.table.talker = chosen.reference if chosen and self._alone else None
        self.table.refresh()
        self._pages.setCurrentIndex(int(bool(inputs and not inputs.references)))
        self.unscored.setText(
            f"Not scored: {inputs.refusal}." if inputs and inputs.refusal else NO_REFERENCES
        )
        fill(self.whose, {False: "Mean of talkers", True: "Chosen talker"}, self._alone)
        self.whose.setVisible(bool(inputs and len(inputs.talkers) > 1))

    def _choose_whose(self, alone: bool) -> None:
        self._alone = alone
        self._bench.changed.emit()

    def _choose_band(self, band: int) -> None:
        self.beams.band = band
        self.beams.update()
