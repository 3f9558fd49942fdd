"""The tabs under the dials. Only the one in view is worked out."""

import numpy as np
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QTabWidget

from bssgui.dsp.beampattern import SHOWN_DB
from bssgui.engine.beams import Beams
from bssgui.engine.snapshot import Snapshot
from bssgui.gui.beams.history import SECONDS, BeamHistory, Patterns
from bssgui.gui.beams.leakage import Leakage
from bssgui.gui.beams.maps import ARRIVALS_DB, FrequencyMap, TimeMap
from bssgui.gui.beams.picture import Picture
from bssgui.gui.widgets import describe

DELAY_MS = 35
COLUMNS = 60  # of a map over time
COLUMN_SECONDS = SECONDS / COLUMNS


class Details(QTabWidget):
    def __init__(self, history: BeamHistory) -> None:
        super().__init__()
        self._history = history
        self._moment: tuple[Snapshot, Picture, Patterns] | None = None
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.setInterval(DELAY_MS)
        self._soon.timeout.connect(self._draw)
        self.time = TimeMap(
            "Gain over time",
            "The selected output's gain in each direction. A dark line is a null: watch it follow a talker.",
            SHOWN_DB,
        )
        self.frequency = FrequencyMap()
        self.leakage = Leakage()
        self.arrivals = TimeMap(
            "Arrivals over time",
            "Where sound comes from, by steering a beam all round. It is the same whatever the method.",
            ARRIVALS_DB,
        )
        self.addTab(self.time, "Time")
        self.addTab(self.frequency, "Frequency")
        self.addTab(self.leakage, "Leakage")
        self.addTab(self.arrivals, "Arrivals")
        if bar := self.tabBar():
            describe(bar, "Detail", "Gain over time or frequency, leakage, or where sound comes from")

    def show_moment(self, snapshot: Snapshot, picture: Picture, patterns: Patterns) -> None:
        """It is drawn a frame or two after the dials, so that no one frame has to do both."""
        self._moment = snapshot, picture, patterns
        if not self._soon.isActive():
            self._soon.start()

    def _draw(self) -> None:
        assert self._moment
        snapshot, picture, patterns = self._moment
        if not (snapshot.beams and self._history.at(snapshot.beams.time)):  # it is of settings that have gone
            return
        beams = snapshot.beams
        shown = self.currentWidget()
        output = picture.selected
        name = picture.beams[output].name if output in picture.beams else "Nobody yet"
        now = round(snapshot.position / COLUMN_SECONDS)
        times = [column * COLUMN_SECONDS for column in range(now + 1 - COLUMNS, now + 1)]
        past = [self._history.at(time) for time in times]
        if shown is self.leakage:
            self.leakage.show_picture(picture)
        elif shown is self.frequency:
            gains = patterns.by_frequency(beams, output)
            self.frequency.show_levels(f"{name}: gain by direction and frequency", gains, picture)
        elif shown is self.time:
            gains = _stacked(
                [patterns.of_outputs(then)[output] if _uses(then, output) else None for then in past]
            )
            tracks = {other: _track(past, other) for other in picture.beams}
            self.time.set_past(times[-1], tracks, snapshot.marks)
            self.time.show_levels(f"{name}: gain by direction and time", gains, picture)
        else:
            shares = self._history.arrivals(times)
            self.arrivals.set_past(times[-1], {}, snapshot.marks)
            self.arrivals.show_levels("Where sound comes from", 10 * np.log10(shares + 1e-3), picture)


def _uses(beams: Beams | None, output: int) -> bool:
    return beams is not None and any(talker.output == output for talker in beams.view.talkers)


def _track(past: list[Beams | None], output: int) -> np.ndarray:
    return np.array([beams.azimuths[output] if beams else None for beams in past], float)


def _stacked(columns: list[np.ndarray | None]) -> np.ndarray:
    """(columns, azimuths), with NaN for those that are missing."""
    blank = np.full(next((len(column) for column in columns if column is not None), 1), np.nan)
    return np.array([blank if column is None else column for column in columns])
