"""The polar plot and the angle-by-frequency map, or the question that has to be answered first."""

from __future__ import annotations

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QWidget

from bssgui.dsp.beampattern import Beampattern
from bssgui.engine import commands
from bssgui.engine.snapshot import Beams, Snapshot
from bssgui.gui import icons, theme
from bssgui.gui.beams.frequency_map import FrequencyMap
from bssgui.gui.lanes.spectrograms import state_colour, state_name
from bssgui.gui.player import Player
from bssgui.gui.plots.polar import Curve, PolarPlot
from bssgui.gui.widgets import button, choice, column, fill, label, row
from bssgui.separation.methods import Trait

BANDS = {
    (300, 4000): "Speech, 0.3–4 kHz",
    (177, 354): "250 Hz octave",
    (354, 707): "500 Hz octave",
    (707, 1414): "1 kHz octave",
    (1414, 2828): "2 kHz octave",
    (2828, 5657): "4 kHz octave",
    **{(centre, centre): f"{centre / 1000:g} kHz only" for centre in (500, 1000, 2000, 3000, 4000)},
}
LOWEST_WITH_MAP = 380  # px


class BeamPanel(QStackedWidget):
    array_wanted = pyqtSignal(str)  # "preset", "circle", "line" or "file"

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._band = (1414, 2828)
        self._beams: Beams | None = None
        self._pattern: Beampattern | None = None
        self.polar, self.map = PolarPlot(), FrequencyMap()
        self.band = choice("Band", "The frequencies that the polar plot averages over", self._choose_band)
        fill(self.band, BANDS, self._band)
        self.hint = label(role="caption")
        self.release = button(
            "Stop aiming", "Let the method choose whom to extract", lambda: self._aim(None), "link"
        )
        self.polar.aimed.connect(self._aim)
        self._plots = QWidget()
        bar = row(self.band, None, self.hint, self.release, margins=(10, 8, 10, 0))
        layout = column(bar, self.polar, self.map, spacing=2, margins=(1, 0, 1, 6))
        layout.setStretch(1, 5)
        layout.setStretch(2, 3)
        self._plots.setLayout(layout)
        self.reason = label(role="muted", wrap=True)
        self.question = self._build_question()
        self.addWidget(self.question)
        self.addWidget(self._plots)
        self._clear()
        player.opened.connect(self._clear)
        player.changed.connect(self._refresh)
        player.ticked.connect(self._tick)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.map.setVisible(self.height() >= LOWEST_WITH_MAP)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _build_question(self) -> QWidget:
        picture, heading = label(), label("Where are the microphones?", "heading")
        picture.setPixmap(icons.picture("array", theme.DARK.faint, 56))
        for each in (picture, heading, self.reason):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        shapes = {
            "preset": "A well-known array, such as a ReSpeaker",
            "circle": "Microphones evenly spaced on a circle",
            "line": "Microphones evenly spaced on a line",
            "file": "Positions from a CSV, ODAS or Acoular file",
        }
        buttons = [
            button(f"{shape.title()}…", tip, lambda shape=shape: self.array_wanted.emit(shape))  # type: ignore[misc]
            for shape, tip in shapes.items()
        ]
        page = QWidget()
        items = (picture, 4, heading, self.reason, 10, row(*buttons[:2]), row(*buttons[2:]))
        page.setLayout(column(None, *items, None, margins=(32, 8, 32, 24)))
        return page

    def _clear(self) -> None:
        self.polar.show_curves(())
        self.map.clear()
        self.hint.clear()
        self.release.hide()

    def _choose_band(self, band: tuple[int, int]) -> None:
        self._band = band
        self._refresh()

    def _aim(self, azimuth: float | None) -> None:
        self._player.send(commands.Aim(azimuth))

    def _refresh(self) -> None:
        player, setup = self._player, self._player.setup
        array = setup and setup.settings.array
        aimable = bool(setup and setup.settings.applies("direction"))
        self.setCurrentWidget(self._plots if array else self.question)
        needs = (
            "Beampatterns, directions and aiming at a talker" if aimable else "Beampatterns and directions"
        )
        self.reason.setText(f"{needs} need the array's geometry. Separation works without it.")
        self._beams = self._pattern = None
        if array and player.stream:
            self.polar.set_mics(array.positions)
            self.polar.set_aimable(aimable)
            self.map.describe_axes(player.name(player.selected), player.stream.top_frequency, self._band)
            self._tick(player.snapshot)

    def _tick(self, snapshot: Snapshot) -> None:
        beams, setup = snapshot.beams, self._player.setup
        if beams is self._beams or not (beams and setup and setup.settings.array and self.isVisible()):
            return
        self._beams, view = beams, beams.view
        if view.filters.shape[:2] != (setup.outputs, len(setup.settings.array)):
            return
        if self._pattern is None or not np.array_equal(self._pattern.frequencies, beams.frequencies):
            self._pattern = Beampattern(setup.settings.array.positions, beams.frequencies)
        directions = {output: azimuth for output, azimuth in enumerate(beams.azimuths) if azimuth is not None}
        self.polar.show_curves(self._curves(self._pattern, beams), directions, view.sector)
        self.release.setVisible(view.sector is not None and self._player.has(Trait.ONLINE))
        self.hint.setText("Click to aim" * (setup.settings.applies("direction") and self.release.isHidden()))
        if self.map.isVisible() and snapshot.stream:
            gains = self._pattern.map(
                view.filters[self._player.selected], 0, snapshot.stream.top_frequency, 128
            )
            self.map.show_gains(gains[1], directions)

    def _curves(self, pattern: Beampattern, beams: Beams) -> list[Curve]:
        view, selected = beams.view, self._player.selected
        if (
            view.state_filters is None
            or view.active_states is None
            or not self._player.has(Trait.SWITCHING)
            or selected
        ):
            gains = pattern.polar(view.filters, *self._band)
            return [Curve(gain, output, output == selected) for output, gain in enumerate(gains)]
        low, high = np.searchsorted(beams.frequencies, self._band)
        active = np.bincount(view.active_states[low : high + 1], minlength=1).argmax()
        return [
            Curve(gain, state_colour(state), state == active, f"State {state_name(state)}")
            for state, gain in enumerate(pattern.polar(view.state_filters, *self._band))
        ]
