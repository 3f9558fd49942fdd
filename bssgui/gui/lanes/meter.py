"""An upright peak and RMS meter under a clip light."""

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QAbstractButton, QSizePolicy

from bssgui.gui import theme
from bssgui.gui.widgets import describe

FLOOR_DB = -60
LIGHT = 5  # px
PEAK_FALL_DB = 0.4  # per update


class Meter(QAbstractButton):
    """The clip light stays on until the meter is pressed."""

    def __init__(self, output: int | None, name: str) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
        self.setFixedWidth(7)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tip = f"RMS bar and peak line, {FLOOR_DB} to 0 dBFS. Red on top means clipping: click to clear it."
        describe(self, f"Level of {name}", tip)
        self.clipped = False
        self._output = output
        self._peak = self._rms = float(FLOOR_DB)
        self.clicked.connect(lambda: self.light(False))

    def show_levels(self, peak: float, rms: float, clipped: bool) -> None:
        before = self._top(self._peak), self._top(self._rms)
        self._peak = max(FLOOR_DB, peak, self._peak - PEAK_FALL_DB)
        self._rms = max(FLOOR_DB, rms)
        if clipped:
            self.light(True)
        if before != (self._top(self._peak), self._top(self._rms)):
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        look = theme.current()
        width = self.width()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(look.grid))
            painter.fillRect(QRect(0, LIGHT, width, 2), QColor(look.panel))
            painter.fillRect(QRect(0, self._top(self._rms), width, self.height()), look.source(self._output))
            painter.fillRect(QRect(0, self._top(self._peak), width, 2), QColor(look.text))
            if self.clipped:
                painter.fillRect(
                    QRect(0, 0, width, LIGHT), QColor(look.text if self.hasFocus() else look.danger)
                )

    def light(self, clipped: bool) -> None:
        self.clipped = clipped
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if clipped else Qt.FocusPolicy.NoFocus)
        self.update()

    def _top(self, decibels: float) -> int:
        return LIGHT + 2 + round((self.height() - LIGHT - 2) * min(decibels, 0) / FLOOR_DB)
