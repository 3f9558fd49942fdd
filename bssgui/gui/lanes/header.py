"""The controls to the left of a spectrogram."""

from __future__ import annotations

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QAbstractButton, QLayout, QLineEdit, QSizePolicy, QWidget

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import icons, theme
from bssgui.gui.lanes.meter import Meter
from bssgui.gui.lanes.spectrograms import draw_states
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.gui.widgets import column, describe, icon_button, label, row
from bssgui.separation.methods import Trait

TWO_LINES = 46  # px
LIT_SECONDS = 2.5  # after a mark
KEYS = 9  # outputs that have a number key
PHASES = (
    "Learning: just started. Adapting: every filter follows the sound. Tracking: following a move. "
    "Held: taken to be still while another moves. Fixed: the filter no longer changes."
)


class MovedButton(QAbstractButton):
    """Fills with its source's colour while that source is followed."""

    def __init__(self, output: int) -> None:
        super().__init__()
        self.setText("Moved")
        self.setFixedSize(72, 22)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        key = f" (key {output + 1})" * (output < KEYS)
        describe(self, f"Source {output + 1} moved", f"Press when this talker moves, to follow them{key}")
        self.lit = self.wanted = False
        self._output = output

    def show_state(self, lit: bool, wanted: bool) -> None:
        """`wanted` rings the button, as the demo does when it is time to press."""
        if (lit, wanted) != (self.lit, self.wanted):
            self.lit, self.wanted = lit, wanted
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look, colour = theme.current(), theme.current().source(self._output)
        lit = self.lit or self.isDown()
        edge = colour if lit or self.underMouse() or self.wanted else QColor(look.faint)
        fill = theme.tint(colour, 0.25) if self.wanted else QColor(look.raised)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            width = 2 if self.wanted or self.hasFocus() else 1
            painter.setPen(QPen(QColor(look.text) if self.hasFocus() else edge, width))
            painter.setBrush(colour if lit else fill)
            inset = width / 2
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 6, 6)
            painter.setFont(theme.font(12, bold=True))
            axes.write(painter, 9, 11, self.text(), axes.LEFT, look.panel if lit else look.text)
            if self._output < KEYS:
                painter.setFont(theme.font(11))
                axes.write(painter, 60, 11, str(self._output + 1), colour=look.panel if lit else look.muted)


class LaneHeader(QWidget):
    """For one output, or with None for the mixture. A click anywhere on it listens."""

    def __init__(self, player: Player, output: int | None) -> None:
        super().__init__()
        self._player, self.output, self._heard = player, output, False
        title = "the mixture" if output is None else f"source {output + 1}"
        key = " (key 0)" if output is None else f" (Shift+{output + 1})" * (output < KEYS)
        self.name = describe(QLineEdit(), f"Name of {title}", "Click to give this talker a name")
        self.name.setMaxLength(60)
        self.name.setFixedHeight(22)
        theme.set_role(self.name, "name")
        self.listen = icon_button(
            "listen", f"Listen to {title}", f"Hear only {title}{key}", lambda: player.listen(output)
        )
        self.listen.setFixedSize(28, 24)
        self.meter = Meter(output, title)
        self.status = label(role="caption")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.moved = MovedButton(output or 0)
        self._title = row(self.name, self.listen, spacing=2)
        self._details = row(self.moved, self.status, spacing=7, margins=(3, 0, 0, 0))
        self._details.setStretch(1, 1)
        controls = column(None, self._title, self._details, None, spacing=1)
        layout = row(controls, self.meter, spacing=5, margins=(32, 0, 0, 0))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        if output is None:
            self.name.setReadOnly(True)
            self.name.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.name.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        else:
            describe(self.status, f"State of {title}", PHASES)
            self.moved.clicked.connect(lambda: player.mark(output))
            self.name.editingFinished.connect(lambda: player.rename(output, self.name.text()))
            self.name.returnPressed.connect(self.name.clearFocus)

    def refresh(self) -> None:
        if not self.name.hasFocus():
            self.name.setText(self._player.name(self.output))
            self.name.setCursorPosition(0)
        self.moved.setVisible(self.output is not None and self._player.has(Trait.MARKS))

    def tick(self, snapshot: Snapshot, wanted: bool) -> None:
        output, meters = self.output, snapshot.meters
        lane = 0 if output is None else output + 1
        if meters and lane < len(meters.peak):
            self.meter.show_levels(float(meters.peak[lane]), float(meters.rms[lane]), meters.clipped[lane])
        if self._heard != (snapshot.listening == output):
            self._heard = not self._heard
            icons.assign(self.listen, "listen", "#ffffff" if self._heard else "muted")
            theme.set_role(self.listen, "heard" if self._heard else "")
            self.update()
        if output is None:
            setup = self._player.setup
            self.status.setText(f"microphone {setup.settings.reference_mic + 1}" if setup else "")
            return
        recent = [
            mark
            for mark in snapshot.marks
            if mark.source == output and -0.1 <= snapshot.position - mark.time < LIT_SECONDS
        ]
        beams = snapshot.beams if snapshot.beams and output < len(snapshot.beams.view.phases) else None
        remainder = self._player.has(Trait.EXTRACTS) and output > 0
        phase = beams.view.phases[output] if beams and not remainder else ""
        azimuth = beams.azimuths[output] if beams else None
        self.moved.show_state(bool(recent) or phase == "tracking", wanted)
        words = ["detected" if recent and recent[-1].by == "detector" else phase]
        self.status.setText(
            " · ".join(words + ([] if azimuth is None else [axes.degrees(round(azimuth) % 360)]))
        )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """In a low lane, everything goes on one line, and the phase is left to the status bar."""
        low = self.height() < TWO_LINES
        if low != (self._title.indexOf(self.moved) >= 0):
            self.status.setHidden(low)
            (self._title if low else self._details).insertWidget(int(low), self.moved)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._player.listen(self.output)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._heard:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(look.source(self.output, 0.13))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0, 0, -10, 0), 6, 6)
            text = "Σ" if self.output is None else str(self.output + 1)
            centre = QPointF(18, QRectF(self.name.geometry()).center().y())
            axes.draw_badge(painter, centre, text, look.source(self.output), 10)


class StatesHeader(QWidget):
    """The legend of the state map."""

    def __init__(self, states: int) -> None:
        super().__init__()
        self.states = states
        tip = "Which switching filter is in use at each time and frequency; brighter where the talker is loud"
        describe(self, "Active state", tip)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        middle = self.height() / 2
        with QPainter(self) as painter:
            painter.setFont(theme.font(13, bold=True))
            axes.write(painter, 36, middle - 12, "Active state", axes.LEFT, theme.current().text)
            draw_states(painter, QPointF(45, middle + 11), self.states, theme.current())
