"""The controls to the left of a spectrogram."""

from functools import partial

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QAbstractButton, QLayout, QLineEdit, QMenu, QSizePolicy, QWidget

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import icons, theme
from bssgui.gui.lanes.meter import Meter
from bssgui.gui.lanes.slots import draw_states
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.gui.widgets import column, describe, icon_button, label, mnemonic_free, row
from bssgui.separation.methods import Trait

SECOND_LINE = 24  # px
LIT_SECONDS = 2.5  # after a mark
KEYS = 9  # outputs that have a number key
PHASES = (
    "Speaking or silent, and the talker's direction. Tracking: following a move. "
    "Learning: just started. Adapting: every filter follows the sound. "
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
        key = f" (key {output + 1})" if output < KEYS else ""
        describe(self, f"Source {output + 1} moved", f"Press when this talker moves, to follow them{key}")
        self.lit = self.wanted = False
        self._output = output

    def show_state(self, lit: bool, wanted: bool) -> None:
        """`wanted` rings the button, as the demo does when it is time to press."""
        if (lit, wanted) != (self.lit, self.wanted):
            self.lit = lit
            self.wanted = wanted
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look = theme.current()
        colour = theme.current().source(self._output)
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
    """For one output or the Rest, or with None for the mixture. A click anywhere on it listens."""

    def __init__(self, player: Player, output: int | None) -> None:
        super().__init__()
        self._player = player
        self.output = output
        self.is_rest = player.is_rest(output)
        self.speaking = True  # a lane that is nobody's is never dimmed
        self._talker = None if self.is_rest else output
        self._heard = False
        self._large = False
        if self._talker is None:
            title = "the rest" if self.is_rest else "the mixture"
            key = f" (Shift+{KEYS})" if self.is_rest else " (key 0)"
        else:
            title = f"source {self._talker + 1}"
            key = f" (Shift+{self._talker + 1})" if self._talker < KEYS else ""
        self.name = describe(QLineEdit(), f"Name of {title}", "Click to give this talker a name")
        self.name.setMaxLength(60)
        self.listen = icon_button(
            "listen", f"Listen to {title}", f"Hear only {title}{key}", lambda: player.listen(output)
        )
        self.listen.setFixedSize(28, 24)
        self.more = icon_button(
            "more", f"Join or drop {title}", "Join this lane to another, or drop it", self._ask
        )
        self.more.setFixedSize(20, 24)
        self.menu = QMenu(self)
        self.meter = Meter(self._talker, title)
        self.status = label(role="caption")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.moved = MovedButton(output or 0)
        self.controls = (self.name, self.moved, self.more, self.listen, self.meter)  # in the order of tabbing
        self._title = row(self.name, self.more, self.listen, spacing=2)
        self._details = row(self.moved, self.status, spacing=7, margins=(3, 0, 0, 0))
        self._details.setStretch(1, 1)
        controls = column(None, self._title, self._details, None, spacing=1)
        layout = row(controls, self.meter, spacing=5, margins=(32, 0, 0, 0))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        if self._talker is None:
            self.name.setReadOnly(True)
            self.name.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.name.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        else:
            talker = self._talker
            describe(self.status, f"State of {title}", PHASES)
            self.moved.clicked.connect(lambda: player.mark(talker))
            self.name.editingFinished.connect(lambda: player.rename(talker, self.name.text()))
            self.name.returnPressed.connect(self.name.clearFocus)

    def refresh(self, large: bool) -> None:
        player = self._player
        if not self.name.hasFocus():
            self.name.setText(player.name(self.output))
            self.name.setCursorPosition(0)
        self._large = large
        self.moved.setVisible(self._talker is not None and player.has(Trait.MARKS))
        self.more.setVisible(self._can_regroup and not large)
        if self.is_rest:
            self.status.setText("what no talker owns")
        elif self.output is None and player.setup:
            self.status.setText(f"microphone {player.setup.reference + 1}")
        self._fit()

    def tick(self, snapshot: Snapshot, wanted: bool) -> None:
        meters = snapshot.meters
        lane = 0 if self.output is None else self.output + 1
        if meters and lane < len(meters.peak):
            self.meter.show_levels(float(meters.peak[lane]), float(meters.rms[lane]), meters.clipped[lane])
        if self._heard != (snapshot.listening == self.output):
            self._heard = not self._heard
            icons.assign(self.listen, "listen", "#ffffff" if self._heard else "muted")
            theme.set_role(self.listen, "heard" if self._heard else "")
            self.update()
        if self._talker is not None:
            self._show_talker(self._talker, snapshot, wanted)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._player.listen(self.output)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        if self._can_regroup:
            self._ask()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if event and event.rect().left() >= self.meter.x():
            return  # only the meter has moved, as it does with every frame
        look = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if self._heard:
                painter.setBrush(look.source(self._talker, 0.13))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0, 0, -10, 0), 6, 6)
            centre = QPointF(17, QRectF(self.name.geometry()).center().y())
            radius = 12 if self._large else 10
            if self._talker is None:
                axes.draw_badge(painter, centre, "R" if self.is_rest else "Σ", look.source(None), radius)
                return
            if self.speaking:
                painter.setBrush(look.source(self._talker, 0.3))
                painter.drawEllipse(centre, radius + 3.5, radius + 3.5)
            colour = look.source(self._talker)
            axes.draw_badge(painter, centre, str(self._talker + 1), colour, radius, solid=self.speaking)

    @property
    def _can_regroup(self) -> bool:
        return self._talker is not None and self._player.rest is not None

    def _show_talker(self, output: int, snapshot: Snapshot, wanted: bool) -> None:
        if self.speaking != self._player.speaking(output):
            self.speaking = not self.speaking
            self._fit()
            self.update()
        recent = [
            mark
            for mark in snapshot.marks
            if mark.source == output and -0.1 <= snapshot.position - mark.time < LIT_SECONDS
        ]
        beams = snapshot.beams if snapshot.beams and output < len(snapshot.beams.view.phases) else None
        remainder = self._player.has(Trait.EXTRACTS) and output > 0
        phase = beams.view.phases[output] if beams and not remainder else ""
        self.moved.show_state(bool(recent) or phase == "tracking", wanted)
        if recent and recent[-1].by == "detector":
            words = ["detected"]
        elif self._player.rest is not None and phase != "tracking":
            words = ["speaking" if self.speaking else "silent"]
        else:
            words = [phase]
        if beams and (azimuth := beams.azimuths[output]) is not None:
            words.append(axes.degrees(round(azimuth) % 360))
        self.status.setText(" · ".join(words))

    def _fit(self) -> None:
        """In a low lane, everything goes on one line, and the phase is left to the status bar."""
        self.name.setFixedHeight(30 if self._large else 22)
        theme.set_role(self.name, "name", large=self._large, silent=not self.speaking)
        low = self.height() < self.name.height() + SECOND_LINE
        if low != (self._title.indexOf(self.moved) >= 0):
            self.status.setHidden(low)
            (self._title if low else self._details).insertWidget(int(low), self.moved)

    def _ask(self) -> None:
        """Offer to join this lane to another, or to drop it."""
        player = self._player
        talker = self._talker
        assert talker is not None
        self.menu.clear()
        for other in player.talkers:
            if other != talker:
                text = f"Join to lane {other + 1}, {mnemonic_free(player.name(other))}: the same person"
                self.menu.addAction(text, partial(player.join, talker, other))
        self.menu.addSeparator()
        self.menu.addAction("Drop this lane: it is nobody", partial(player.drop, talker))
        self.menu.popup(self.mapToGlobal(self.more.geometry().bottomLeft()))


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
