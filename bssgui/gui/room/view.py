"""The floor plan under the mouse and the keyboard."""

from PyQt6.QtCore import QEvent, QLineF, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent

from bssgui.gui.room.plan import FloorPlan

GRAB = 18  # pixels around a source
STRIDE, LONG_STRIDE = 0.1, 0.5  # metres per key press, and with Shift
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_TURNS: dict[int, int] = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}


class RoomView(FloorPlan):
    picked = pyqtSignal(int)
    dragged = pyqtSignal(int, float, float)  # a source, and where to in metres
    array_dragged = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__(
            "Room from above",
            "Drag a talker, a noise or the array. The arrow keys move the selected one, further with "
            "Shift, and Page Up and Page Down select another. A talker has the number and colour of the "
            "output that carries it, and its SI-SDR improvement beside its name.",
        )
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._grip: QPointF | None = None  # from the pointer to what is held
        self._holds_array = False
        self.pinned: dict[int, tuple[float, float]] = {}  # a drag is drawn at once, and heard a moment later

    def place(self, index: int) -> tuple[float, float]:
        return self.pinned.get(index) or super().place(index)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            index = self._source_at(event.position())
            if index is not None:
                self._grip = self.to_pixels(*self.place(index)) - event.position()
                self.picked.emit(index)
            elif self._array_at(event.position()):
                self._grip = self.array_centre - event.position()
            self._holds_array = index is None
            if self._grip is not None:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._grip is not None:
            x, y = self.to_metres(event.position() + self._grip)
            if self._holds_array:
                self.array_dragged.emit(x, y)
            else:
                self.dragged.emit(self.selected, x, y)
        elif event:
            self._hover(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self._grip = None
        self._hover(event.position() if event else None)

    def leaveEvent(self, event: QEvent | None) -> None:
        self._hover(None)

    def event(self, event: QEvent | None) -> bool:
        # With the focus here the arrows move a source, and do not seek as they do elsewhere.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() in _ARROWS
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and self.scene and event.key() in _ARROWS:
            stride = LONG_STRIDE if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else STRIDE
            x, y = self.place(self.selected)
            east, north = _ARROWS[event.key()]
            self.dragged.emit(self.selected, x + stride * east, y + stride * north)
        elif event and self.scene and event.key() in _TURNS:
            self.picked.emit((self.selected + _TURNS[event.key()]) % len(self.scene.sources))
        else:
            super().keyPressEvent(event)

    def _hover(self, position: QPointF | None) -> None:
        index = None if position is None else self._source_at(position)
        movable = index is not None or (position is not None and self._array_at(position))
        self.setCursor(Qt.CursorShape.OpenHandCursor if movable else Qt.CursorShape.ArrowCursor)
        if index != self.hovered:
            self.hovered = index
            self.update()

    def _array_at(self, position: QPointF) -> bool:
        return self.scene is not None and QLineF(position, self.array_centre).length() <= GRAB

    def _source_at(self, position: QPointF) -> int | None:
        indices = range(len(self.scene.sources) if self.scene else 0)
        gaps = {index: QLineF(position, self.to_pixels(*self.place(index))).length() for index in indices}
        return min((index for index in gaps if gaps[index] <= GRAB), key=gaps.__getitem__, default=None)
