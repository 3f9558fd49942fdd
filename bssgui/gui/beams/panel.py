"""The Beampattern tab: its controls, and what it makes of each snapshot."""

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QBoxLayout, QCheckBox, QStackedWidget, QWidget

from bssgui.dsp.direction import fold
from bssgui.engine import commands
from bssgui.engine.beams import Beams
from bssgui.engine.snapshot import Snapshot
from bssgui.gui.beams.details import Details
from bssgui.gui.beams.dials import Dials, Layout
from bssgui.gui.beams.history import USUAL_BAND, Band, BeamHistory, Patterns
from bssgui.gui.beams.picture import Beam, Ghost, Picture
from bssgui.gui.beams.question import ArrayQuestion
from bssgui.gui.player import Player
from bssgui.gui.widgets import button, choice, column, describe, fill, label, row
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

BANDS = {
    (300, 4000): "0.3–4 kHz",
    (177, 354): "250 Hz octave",
    (354, 707): "500 Hz octave",
    (707, 1414): "1 kHz octave",
    (1414, 2828): "2 kHz octave",
    (2828, 5657): "4 kHz octave",
    **{(centre, centre): f"{centre / 1000:g} kHz only" for centre in (500, 1000, 2000, 3000, 4000)},
}
LAYOUTS: dict[Layout, str] = {"apart": "Side by side", "one": "One output", "together": "Overlaid"}
AIMING = "Click a direction to aim."
SWITCHING = "Live, switching helps when the talker returns to a place, but not on a steady walk."
LOWEST_WITH_DETAILS = 440  # px
CONTROLS_GAPS = 24  # px, around and between them
Direction = QBoxLayout.Direction


class BeamPanel(QStackedWidget):
    array_wanted = pyqtSignal(str)  # "preset", "circle", "line" or "file"

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._history = BeamHistory()
        self._setup: Setup | None = None  # that the history is of
        self._patterns: Patterns | None = None
        self._shown: Beams | None = None
        self._layout: Layout = "apart"
        self._band: Band = USUAL_BAND

        self.question = ArrayQuestion()
        self.dials = Dials()
        self.details = Details(self._history)
        self.arrangement = choice("Layout", "How the outputs' patterns are arranged", self._choose_layout)
        self.band = choice("Band", "The frequencies that a pattern is averaged over", self._choose_band)
        self.whole = describe(
            QCheckBox("Whole filter"),
            "Whole filter",
            "Also show the part of each filter that cancels echoes. It blurs the lobes and the nulls.",
        )
        self.whole.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.release = button(
            "Stop aiming", "Let the method choose whom to extract", lambda: self._aim(None), "link"
        )
        self.hint = label(role="caption", wrap=True)
        fill(self.arrangement, LAYOUTS, self._layout)
        fill(self.band, BANDS, self._band)
        self._controls = row(
            row(self.arrangement, self.band, None, spacing=4),
            row(self.release, self.whole, None, spacing=4),
            spacing=4,
            margins=(6, 6, 4, 2),
        )
        self._plots = self._lay_out()
        self.addWidget(self.question)
        self.addWidget(self._plots)

        self.question.array_wanted.connect(self.array_wanted)
        self.dials.aimed.connect(self._aim)
        self.dials.picked.connect(player.listen)
        self.whole.toggled.connect(self._refresh)
        self.details.currentChanged.connect(self._refresh)
        player.opened.connect(self._history.clear)
        player.changed.connect(self._refresh)
        player.ticked.connect(self._tick)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.details.setVisible(self.height() >= LOWEST_WITH_DETAILS)
        self._refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _lay_out(self) -> QWidget:
        for box in (self.arrangement, self.band):
            box.setMinimumWidth(70)  # so that the panel can narrow until the controls take two lines
            box.setStyleSheet("QComboBox { padding-right: 0; }")
        self.hint.setContentsMargins(10, 0, 10, 0)
        layout = column(self._controls, self.hint, self.dials, self.details, spacing=2, margins=(1, 0, 1, 4))
        layout.setStretchFactor(self.dials, 2)
        layout.setStretchFactor(self.details, 1)
        page = QWidget()
        page.setLayout(layout)
        return page

    def _fit_controls(self, aimable: bool) -> None:
        """One line if they fit, and otherwise two. Room is kept for Stop aiming, so that nothing jumps."""
        shown = [self.band, self.whole]
        if aimable:
            shown.append(self.release)
        if not self.arrangement.isHidden():
            shown.append(self.arrangement)
        fits = sum(control.sizeHint().width() for control in shown) + CONTROLS_GAPS <= self.width()
        self._controls.setDirection(Direction.LeftToRight if fits else Direction.TopToBottom)
        self._controls.setStretch(0, int(fits))

    def _choose_layout(self, layout: Layout) -> None:
        self._layout = layout
        self._refresh()

    def _choose_band(self, band: Band) -> None:
        self._band = band
        self._refresh()

    def _aim(self, azimuth: float | None) -> None:
        self._player.send(commands.Aim(azimuth))

    def _refresh(self) -> None:
        player = self._player
        setup = self._player.setup
        array = setup and setup.settings.array
        aimable = bool(setup and setup.settings.applies("direction"))
        if setup != self._setup:
            self._setup = setup
            self._history.clear()
        self.setCurrentWidget(self._plots if array else self.question)
        self.question.explain(aimable)
        self._shown = self._patterns = None
        self.dials.show_picture(Picture())
        if not (array and player.stream):
            return
        extracts = player.has(Trait.EXTRACTS)
        self.arrangement.setVisible(not extracts)
        self.release.hide()
        self._fit_controls(aimable)
        hints = {AIMING: aimable, SWITCHING: player.has(Trait.SWITCHING) and player.has(Trait.ONLINE)}
        self.hint.setText(" ".join(text for text, applies in hints.items() if applies))
        self.hint.setVisible(bool(self.hint.text()))
        caption = f"{'Whole filter' if self.whole.isChecked() else 'Direct sound'}, {BANDS[self._band]}."
        self.dials.prepare("one" if extracts else self._layout, array.positions, caption, aimable)
        self.details.frequency.set_frequencies(player.stream.top_frequency, self._band)
        self._tick(player.snapshot)

    def _tick(self, snapshot: Snapshot) -> None:
        beams = snapshot.beams
        setup = self._setup
        past = snapshot.columns.beams if snapshot.columns else ()
        if not (setup and setup.settings.array) or (beams is self._shown and not past):
            return
        self._history.add([then for then in past if then.fits(setup)], snapshot.position)
        if not (beams and beams.fits(setup)):
            return
        self._history.add([beams], snapshot.position)
        self._shown = beams
        if not self.isVisible():
            return
        positions = setup.settings.array.positions
        if self._patterns is None:
            self._patterns = Patterns(positions, beams.frequencies, self._band, self.whole.isChecked())
        picture = self._picture(beams, self._patterns, positions)
        self.dials.show_picture(picture)
        self.release.setVisible(picture.sector is not None and self._player.has(Trait.ONLINE))
        if self.details.isVisible():
            self.details.show_moment(snapshot, picture, self._patterns)

    def _picture(self, beams: Beams, patterns: Patterns, positions: np.ndarray) -> Picture:
        player = self._player
        scene = self._player.scene
        gains = patterns.of_outputs(beams)
        outputs = {
            output: Beam(
                output, player.name(output), gains[output], beams.azimuths[output], player.speaking(output)
            )
            for output in (talker.output for talker in beams.view.talkers)
        }
        noises = [scene.azimuth(*noise.place(beams.time)) for noise in scene.noises] if scene else []
        return Picture(
            outputs,
            player.selected,
            noises=tuple(fold(noises, positions).tolist()),
            ghost=self._ghost(beams.time, patterns),
            states=patterns.of_states(beams) if player.selected == 0 else (),
            arrivals=self._history.arrivals([beams.time])[0],
            sector=beams.view.sector,
        )

    def _ghost(self, now: float, patterns: Patterns) -> Ghost | None:
        found = self._history.before_mark(self._player.snapshot.marks, now)
        if not found:
            return None
        mark, then = found
        gains = patterns.of_outputs(then)
        before = {talker.output: gains[talker.output] for talker in then.view.talkers}
        return Ghost(mark.time, mark.source, then.azimuths[mark.source], before)
