"""What the page's plots have in common: a variant's colour and letter, and time under the mouse."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPen, QPixmap, QWheelEvent

from bssgui.engine.comparison import style
from bssgui.gui import theme
from bssgui.gui.compare.bench import Bench
from bssgui.gui.plots import axes
from bssgui.gui.plots.plot import Plot
from bssgui.ticks import Span

LETTER = 18  # the side of a letter's square, in pixels
ZOOM_PER_NOTCH = 1.3
NOTCH = 120  # of a mouse wheel, in Qt's units


def variant_colour(index: int) -> str:
    return style.colour(index, dark=theme.current() is theme.DARK)


def variant_dashes(index: int) -> Qt.PenStyle:
    """The nearest to those of the report's figures."""
    pen = Qt.PenStyle
    styles = (pen.SolidLine, pen.DashLine, pen.DotLine, pen.DashDotLine, pen.DashDotDotLine)
    return styles[index % len(styles)]


def draw_letter(painter: QPainter, x: float, y: float, index: int) -> None:
    """Square, where a talker's badge is round. `x` is its left edge and `y` its middle."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(variant_colour(index)))
    painter.drawRoundedRect(QRectF(x, y - LETTER / 2, LETTER, LETTER), 4.5, 4.5)
    painter.setFont(theme.font(11, bold=True))
    axes.write(painter, x + LETTER / 2, y, style.letter(index), colour=theme.current().panel)
    painter.restore()


def draw_outline(painter: QPainter, area: QRectF) -> None:
    """Around the picture of what is being heard."""
    look = theme.current()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(look.text if look is theme.DARK else "#00b4ff"), 2.5))
    painter.drawRoundedRect(area.adjusted(-1, -1, 1, 1), 3, 3)


def letter_icon(index: int) -> QIcon:
    pixmap = QPixmap(3 * LETTER, 3 * LETTER)
    pixmap.setDevicePixelRatio(3)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_letter(painter, 0, LETTER / 2, index)
    return QIcon(pixmap)


def write_within(painter: QPainter, x: float, y: float, width: float, text: str, colour: str = "") -> None:
    """Left-aligned, and shortened if it is wider than `width`."""
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(width))
    axes.write(painter, x, y, shown, axes.LEFT, colour)


def x_of(area: QRectF, span: Span, time: float) -> float:
    return area.left() + area.width() * (time - span[0]) / (span[1] - span[0])


def time_of(area: QRectF, span: Span, x: float) -> float:
    return span[0] + (span[1] - span[0]) * min(max((x - area.left()) / area.width(), 0), 1)


class TimePlot(Plot):
    """A plot of the bench's span. The wheel zooms, sideways or with Shift it scrolls, and so does a drag."""

    DRAG_PIXELS = 5

    def __init__(self, bench: Bench, name: str, tip: str) -> None:
        super().__init__(name, tip)
        self.bench = bench
        self._pressed: tuple[QPointF, Span] | None = None
        self._dragged = False
        bench.changed.connect(self.redraw)
        bench.zoomed.connect(self.redraw)
        bench.moved.connect(self.update)

    def area_at(self, point: QPointF) -> QRectF:
        """The part of the plot, nearest to `point`, that time runs across."""
        raise NotImplementedError

    def click(self, point: QPointF, keep_time: bool) -> None:
        if not keep_time:
            self.bench.seek(time_of(self.area_at(point), self.bench.span, point.x()))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        (start, end) = self.bench.span
        turn = event.angleDelta()
        point = event.position()
        if abs(turn.x()) > abs(turn.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.bench.show_span(start - (turn.x() or turn.y()) / NOTCH * (end - start) / 8, end - start)
        else:
            around = time_of(self.area_at(point), (start, end), point.x())
            self.bench.zoom(ZOOM_PER_NOTCH ** (-turn.y() / NOTCH), around)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = (event.position(), self.bench.span)
            self._dragged = False

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._pressed:
            origin, (start, end) = self._pressed
            pixels = event.position().x() - origin.x()
            self._dragged |= abs(pixels) > self.DRAG_PIXELS
            if self._dragged:
                self.bench.show_span(
                    start - pixels / self.area_at(origin).width() * (end - start), end - start
                )

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        pressed = self._pressed
        self._pressed = None
        if event and pressed and not self._dragged:
            self.click(pressed[0], bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
