"""The spectrograms under the mouse: listen, zoom, pan, select, and read a point."""

from dataclasses import dataclass, replace

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QMouseEvent, QWheelEvent
from PyQt6.QtWidgets import QApplication

from bssgui.engine.snapshot import DB_RANGE, Snapshot
from bssgui.gui.lanes.slots import MIXTURE, VACANT, output_in
from bssgui.gui.lanes.spectrograms import LEFT, Spectrograms
from bssgui.gui.lanes.viewport import LONGEST, Band, Stretch
from bssgui.gui.player import Player
from bssgui.ticks import clock, number

NOTCH = 120  # of a wheel's angle
ZOOM_STEP = 1.25  # per notch
HOW = (
    "The last seconds of each lane. Click one to hear it. The wheel zooms in time, and with Ctrl in "
    "frequency; drag to pan, Shift+drag to select, and double-click to see it all again."
)


@dataclass
class Drag:
    """How things were when the button went down."""

    point: QPointF
    time: float
    end: float
    band: Band
    selecting: bool
    moved: bool = False


class ExaminedSpectrograms(Spectrograms):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.setAccessibleDescription(HOW)
        self.setToolTip("")  # it would cover the read-out
        self._drag: Drag | None = None
        self._was_playing = False

    def zoom(self, factor: float, about: float | None = None) -> None:
        """In time, about a moment or else the middle. While playing, the playhead stays in view."""
        if self.stretch.end is None and self._player.snapshot.playing:
            about = None
        elif about is None and self.stretch.end is not None:
            about = sum(self.span) / 2
        self.look_at(Stretch.zoomed(self.span, factor, about), self.band)

    def read_out(self, point: QPointF) -> str:
        if not self.area.contains(point) or self._lane_at(point) == VACANT:
            return ""
        time = self._time_at(point)
        height = self._height_at(point)
        parts = [clock(time, 2), f"{self.band.hertz(height):.0f} Hz"]
        level = self._tiles.level(self._lane_at(point), time, int(self.band.rows(height)))
        if level is not None:
            bound = {DB_RANGE[0]: "≤ ", DB_RANGE[1]: "≥ "}.get(level, "")
            parts.append(f"{bound}{number(round(level))} dBFS")
        return "   ".join(parts) if time >= 0 else ""

    def tick(self, snapshot: Snapshot) -> None:
        """Follow the playhead again when it starts, or leaves the examined moment out of reach."""
        end = self.stretch.end
        started = snapshot.playing and not self._was_playing
        self._was_playing = snapshot.playing
        if end is not None and not self._drag and self._player.engine.settled:
            out_of_reach = abs(self.span[1] - end) > 0.01
            if started or out_of_reach:
                self.look_at(replace(self.stretch, end=None), self.band)
        super().tick(snapshot)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        point = event.position()
        turn = event.angleDelta()
        factor = ZOOM_STEP ** (turn.y() / NOTCH)
        if abs(turn.x()) > abs(turn.y()):  # a touchpad, sideways
            start, end = self.span
            self._pan_to(end - (end - start) * turn.x() / (10 * NOTCH), self.band)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier or point.x() < LEFT:
            self.look_at(self.stretch, self.band.zoomed(factor, self._height_at(point)))
        else:
            self.zoom(factor, self._time_at(point))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            point = event.position()
            shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._drag = Drag(point, self._time_at(point), self.span[1], self.band, shifted)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        super().mouseMoveEvent(event)
        drag = self._drag
        if drag is None:
            return
        shift = event.position() - drag.point
        drag.moved |= shift.manhattanLength() >= QApplication.startDragDistance()
        if drag.moved and drag.selecting:
            self._player.select((drag.time, self._time_at(event.position())))
        elif drag.moved:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            start, end = self.span
            seconds = (end - start) * shift.x() / self.area.width()
            self._pan_to(drag.end - seconds, drag.band.panned(shift.y() / self.box_of(0).height()))

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        drag = self._drag
        self._drag = None
        self.unsetCursor()
        if drag and not drag.moved and (lane := self._lane_at(drag.point)) >= MIXTURE:
            self._player.listen(output_in(lane))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.show_all()

    def _pan_to(self, end: float, band: Band) -> None:
        """Only the history behind the playhead can be drawn, so in a file the playhead is taken along."""
        seconds = self.span[1] - self.span[0]
        now = self._player.snapshot.position
        end = max(end, min(seconds, now))
        if not now - LONGEST + seconds <= end <= now:
            self._player.seek(end if end > now else end + LONGEST - seconds)
        self.look_at(replace(self.stretch, end=end), band)

    def _lane_at(self, point: QPointF) -> int:
        return self.slots[min(max(int(point.y() // self.lane_height), 0), len(self.slots) - 1)]

    def _time_at(self, point: QPointF) -> float:
        start, end = self.span
        return start + (end - start) * min(max((point.x() - LEFT) / self.area.width(), 0), 1)

    def _height_at(self, point: QPointF) -> float:
        return max(1 - point.y() % self.lane_height / self.box_of(0).height(), 0)
