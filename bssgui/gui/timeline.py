"""The whole input at a glance: its level, a curve per source, the marks and the playhead."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QAction, QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PyQt6.QtWidgets import QWidget

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.gui import theme
from bssgui.gui.charts import CHARTS, draw_chart, shown_outputs
from bssgui.gui.lanes.panel import HEADER_WIDTH
from bssgui.gui.lanes.spectrograms import LEFT, RIGHT, draw_selection
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot
from bssgui.gui.widgets import choice, column, describe, fill, label, row
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait

LIVE_SECONDS = 60
STRIP = 20  # px above the curves, for the marks
REACH = 9  # px from a mark that still grab it
NUDGE_SECONDS = 0.25


class TimelinePlot(Plot):
    def __init__(self, player: Player) -> None:
        tip = (
            "Click to seek, and Shift+drag to select. Drag a mark to move it; Delete removes it. From the "
            "keyboard, Up and Down choose a mark, and Shift with Left or Right moves it."
        )
        super().__init__("Timeline", tip)
        self.setMinimumHeight(84)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._player = player
        self.curves = "levels"
        self.chosen: Event | None = None
        self._dragged_to: float | None = None
        self._selecting_from: float | None = None
        self._seen = Snapshot()
        self.remove = QAction("Remove this mark", self)
        self.remove.triggered.connect(self._remove_chosen)
        self.addAction(self.remove)
        self._choose(None)
        player.ticked.connect(self._tick)
        player.changed.connect(self.redraw)

    @property
    def area(self) -> QRectF:
        return QRectF(LEFT, STRIP, max(self.width() - LEFT - RIGHT, 1), self.height() - STRIP - 21)

    @property
    def span(self) -> axes.Span:
        stream = self._player.stream
        timeline = self._player.snapshot.timeline
        if stream and stream.duration:
            return 0, stream.duration
        end = max(LIVE_SECONDS, timeline.times[-1] if timeline and len(timeline.times) else 0)
        return end - LIVE_SECONDS, end

    def x_of(self, time: float) -> float:
        return float(np.interp(time, self.span, (self.area.left(), self.area.right())))

    def draw_backdrop(self, painter: QPainter) -> None:
        area = self.area
        chart = CHARTS[self.curves]
        painter.fillRect(area, QColor(theme.current().panel if self.on_paper else theme.current().window))
        axes.draw_time_axis(painter, area, self.span)
        axes.write(painter, area.left() - 6, STRIP - 9, chart.unit, axes.RIGHT)
        if self.on_paper:
            self._draw_legend(painter, chart.name)
        draw_chart(painter, area, self.span, self.curves, self._player)

    def draw(self, painter: QPainter) -> None:
        area = self.area
        look = theme.current()
        snapshot = self._player.snapshot
        if self._player.selection and not self.on_paper:
            left, right = map(self.x_of, self._player.selection)
            draw_selection(painter, QRectF(left, area.top(), right - left, area.height()))
        for mark in snapshot.marks:
            chosen = mark == self.chosen and not self.on_paper
            time = self._dragged_to if chosen and self._dragged_to is not None else mark.time
            if time >= self.span[0]:
                x = round(self.x_of(time))
                colour = look.source(mark.source)
                by_user = mark.by == "user"
                painter.setPen(QPen(colour, 1, Qt.PenStyle.SolidLine if by_user else Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(x, STRIP - 4), QPointF(x, area.bottom() - 1))
                badge = QPointF(x + 0.5, STRIP + 4 if self.on_paper else 10)  # under the figure's legend
                if chosen:
                    axes.draw_badge(painter, badge, "", QColor(look.text), 10)
                axes.draw_badge(painter, badge, str(mark.source + 1), colour, 8, by_user)
        if not self.on_paper:
            x = round(self.x_of(snapshot.position))
            painter.fillRect(QRectF(x - 1, area.top(), 2, area.height()), QColor(look.text))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._selecting_from = self._time_at(event.position())
        elif event:
            self._choose(self._mark_at(event.position()))
            if not self.chosen and event.button() == Qt.MouseButton.LeftButton:
                self._player.seek(self._time_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not event:
            return
        if not event.buttons() & Qt.MouseButton.LeftButton:
            over = self._mark_at(event.position())
            self.setCursor(Qt.CursorShape.SizeHorCursor if over else Qt.CursorShape.ArrowCursor)
        elif self._selecting_from is not None:
            self._player.select((self._selecting_from, self._time_at(event.position())))
        elif not self.chosen:
            self._player.seek(self._time_at(event.position()))
        elif self._dragged_to is not None or self._mark_at(event.position(), reach=3) != self.chosen:
            self._dragged_to = self._time_at(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._selecting_from = None
        if self._dragged_to is not None:
            self._move_chosen(self._dragged_to)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event
        key = event.key()
        marks = self._player.snapshot.marks
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if self.chosen and key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove_chosen()
        elif self.chosen and shifted and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._move_chosen(self.chosen.time + NUDGE_SECONDS * (1 if key == Qt.Key.Key_Right else -1))
        elif marks and self._player.seekable and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            step = 1 if key == Qt.Key.Key_Down else -1
            self._choose(marks[(marks.index(self.chosen) + step) % len(marks) if self.chosen in marks else 0])
        else:
            super().keyPressEvent(event)

    def _draw_legend(self, painter: QPainter, title: str) -> None:
        axes.write(painter, self.area.left(), STRIP - 9, title, axes.LEFT)
        right = self.area.right()
        for output in reversed(shown_outputs(self._player, self.curves)):
            name = self._player.name(output)
            axes.write(painter, right, STRIP - 9, name, axes.RIGHT, theme.current().source(output).name())
            right -= painter.fontMetrics().horizontalAdvance(name) + 10

    def _tick(self, snapshot: Snapshot) -> None:
        seen = self._seen
        self._seen = snapshot
        if self.chosen and self.chosen not in snapshot.marks and self._player.engine.settled:
            near = (mark for mark in snapshot.marks if abs(mark.time - self.chosen.time) < 0.01)
            self._choose(next(near, None))
        if snapshot.timeline is not seen.timeline:
            self.redraw()
        elif (snapshot.marks, snapshot.region) != (seen.marks, seen.region):
            self.update()
        elif (now := round(self.x_of(snapshot.position))) != (was := round(self.x_of(seen.position))):
            self.update(min(now, was) - 2, 0, abs(now - was) + 4, self.height())

    def _time_at(self, point: QPointF) -> float:
        return float(np.interp(point.x(), (self.area.left(), self.area.right()), self.span))

    def _mark_at(self, point: QPointF, reach: int = REACH) -> Event | None:
        """Marks are grabbed by their badges, so that one can still seek to just before one."""
        marks = self._player.snapshot.marks if self._player.seekable and point.y() <= STRIP + 4 else ()
        nearest = min(marks, key=lambda mark: abs(self.x_of(mark.time) - point.x()), default=None)
        return nearest if nearest and abs(self.x_of(nearest.time) - point.x()) <= reach else None

    def _choose(self, mark: Event | None) -> None:
        self.chosen = mark
        self._dragged_to = None
        self.remove.setVisible(mark is not None)
        self.update()

    def _move_chosen(self, time: float) -> None:
        if self.chosen:
            time = round(min(max(time, 0), self.span[1] - 0.01), 3)
            self._player.send(commands.MoveMark(self.chosen, time))
            self._choose(Event(time, self.chosen.source))

    def _remove_chosen(self) -> None:
        if self.chosen:
            self._player.send(commands.RemoveMark(self.chosen))
            self._choose(None)


class TimelinePanel(QWidget):
    """The timeline, beside the clock and the choice of curves."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._preferred = ""
        self.plot = TimelinePlot(player)
        self.clock = describe(label(), "Position", "The moment being heard, in minutes and seconds")
        self.clock.setFont(theme.font(22, bold=True))
        self.clock.setFixedSize(104, 28)
        self.length = label(role="caption")
        self.curves = choice("Timeline curves", "What the timeline draws for each source", self._prefer)
        self.legend = label("● your mark    ○ detected", "caption")
        self.side = QWidget()
        self.side.setFixedWidth(HEADER_WIDTH)
        clocks = row(self.clock, None, self.length, spacing=0)
        self.side.setLayout(
            column(None, clocks, self.curves, self.legend, None, spacing=4, margins=(8, 0, 12, 0))
        )
        self.setLayout(row(self.side, self.plot, spacing=0))
        player.changed.connect(self._refresh)
        player.ticked.connect(self._tick)

    def _prefer(self, curves: str) -> None:
        self._preferred = curves
        self._refresh()

    def _refresh(self) -> None:
        stream = self._player.stream
        setup = self._player.setup
        known = {
            "scores": stream and stream.scene,
            "speaking": setup and setup.has_rest,
            "azimuths": setup and setup.settings.array,
            "levels": True,
        }
        scene = self._player.scene
        usual = "speaking" if scene and scene.has_turns else ""  # the score would only follow the turns
        fill(self.curves, {key: CHARTS[key].name for key in CHARTS if known[key]}, self._preferred or usual)
        self.plot.curves = self.curves.currentData()
        self.plot.redraw()
        self.length.setText(f"of {axes.clock(stream.duration)}" if stream and stream.duration else "live")
        self.legend.setVisible(self._player.has(Trait.MARKS))

    def _tick(self, snapshot: Snapshot) -> None:
        self.clock.setText(axes.clock(snapshot.position, 1))
