"""An array from above, to scale, with numbered microphones."""

from itertools import combinations

from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen

from bssgui.arrays import Geometry
from bssgui.gui import theme
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot

GRAB = 16  # pixels around a microphone


class ArrayDrawing(Plot):
    """A click picks a microphone, and dragging it onto another exchanges them."""

    picked = pyqtSignal(int)
    exchanged = pyqtSignal(int, int)

    def __init__(self) -> None:
        super().__init__("Array from above", "Drag one microphone onto another to exchange their numbers.")
        self.setMinimumSize(340, 340)
        self._array: Geometry | None = None
        self._selected = -1
        self._pointer: QPointF | None = None  # while dragging

    def show_array(self, array: Geometry, selected: int) -> None:
        self._array = array
        self._selected = selected
        self.redraw()

    def points(self) -> list[QPointF]:
        """Where each microphone is drawn."""
        if not self._array:
            return []
        area = self._area
        (x0, y0, _) = self._array.centre
        scale = area.width() / 2 / self._reach
        return [area.center() + QPointF(x - x0, y0 - y) * scale for x, y, _ in self._array.points]

    @property
    def _area(self) -> QRectF:
        side = min(self.width() - 62, self.height() - 52)
        return QRectF((self.width() - side + 38) // 2, (self.height() - side - 28) // 2, side, side)

    @property
    def _reach(self) -> float:
        """Metres from the centre to the edge. It does not change as the array turns."""
        assert self._array
        return 1.62 * max(self._array.radius, 0.005)

    def draw_backdrop(self, painter: QPainter) -> None:
        if not self._array:
            return
        look = theme.current()
        area = self._area
        centre = self._area.center()
        across, up = ((1000 * (at - self._reach), 1000 * (at + self._reach)) for at in self._array.centre[:2])
        xs, ys = (axes.ticks(span, area.width() / 44) for span in (across, up))
        scale = area.width() / (across[1] - across[0])
        for x in xs:
            painter.fillRect(
                QRectF(round(area.left() + (x - across[0]) * scale), area.top(), 1, area.height()),
                QColor(look.grid),
            )
        for y in ys:
            painter.fillRect(
                QRectF(area.left(), round(area.bottom() - (y - up[0]) * scale) - 1, area.width(), 1),
                QColor(look.grid),
            )
        axes.draw_x_axis(painter, area, across, xs)
        axes.draw_y_axis(painter, area, up, ys)
        axes.write(painter, centre.x(), area.bottom() + 28, "x (mm)")
        axes.write_upright(painter, area.left() - 40, centre.y(), "y (mm)")

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        radius = area.width() / 2 * 0.88
        painter.setPen(QPen(QColor(look.faint), 1))
        painter.setBrush(theme.tint(look.accent, 0.07))
        painter.drawEllipse(centre, radius, radius)
        for azimuth in range(0, 360, 90):
            at = centre + QLineF.fromPolar(radius, azimuth).p2()
            painter.fillRect(QRectF(at.x() - 15, at.y() - 8, 30, 16), QColor(look.panel))
            axes.write(painter, at.x(), at.y(), axes.degrees(azimuth))

    def draw(self, painter: QPainter) -> None:
        look = theme.current()
        points = self.points()
        if not points:
            return
        gap = min(QLineF(*pair).length() for pair in combinations(points, 2))
        radius = min(max(gap / 2 - 1, 7), 13)
        target = self._mic_at(self._pointer) if self._pointer else None
        for mic, point in enumerate(points):
            chosen = mic in (self._selected, target) and not self.on_paper
            axes.draw_badge(
                painter, point, str(mic + 1), QColor(look.accent_hover if chosen else look.text), radius
            )
        if self._pointer:
            colour = QColor(look.accent_hover)
            axes.draw_badge(painter, self._pointer, str(self._selected + 1), colour, radius, solid=False)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            mic = self._mic_at(event.position())
            if mic is not None:
                self._pointer = event.position()
                self.picked.emit(mic)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._pointer:
            self._pointer = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        target = self._mic_at(event.position()) if event and self._pointer else None
        self._pointer = None
        self.update()
        if target not in (None, self._selected):
            self.exchanged.emit(self._selected, target)

    def _mic_at(self, position: QPointF) -> int | None:
        distance, mic = min(
            (QLineF(position, point).length(), mic) for mic, point in enumerate(self.points())
        )
        return mic if distance <= GRAB else None
