"""A meter for each of a device's raw channels."""

from collections.abc import Collection

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from bssgui.engine.snapshot import Meters
from bssgui.gui.lanes.meter import Meter
from bssgui.gui.widgets import label

PER_ROW = 16


class InputMeters(QWidget):
    """Channels that are not microphones are grey. With no channels, it shows `hint`."""

    def __init__(self) -> None:
        super().__init__()
        self.meters: list[Meter] = []
        self.hint = label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._numbers: list[QLabel] = []
        self._shape: object = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(2)
        self._grid.addWidget(self.hint, 0, 0, 1, -1)
        self.setMinimumSize(380, 170)

    def show_levels(self, levels: Meters | None, mics: Collection[int]) -> None:
        channels = len(levels.peak) if levels else 0
        if self._shape != (channels, mics):
            self._shape = channels, mics
            self._build(channels, mics)
        if levels:
            for meter, *level in zip(self.meters, levels.peak, levels.rms, levels.clipped, strict=True):
                meter.show_levels(*level)

    def _build(self, channels: int, mics: Collection[int]) -> None:
        for widget in (*self.meters, *self._numbers):
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self.hint.setVisible(not channels)
        self.meters = [
            Meter(0 if index in mics else None, f"channel {index + 1}") for index in range(channels)
        ]
        self._numbers = [
            label(str(index + 1), "strong" if index in mics else "muted") for index in range(channels)
        ]
        for index, (meter, number) in enumerate(zip(self.meters, self._numbers, strict=True)):
            line, place = divmod(index, PER_ROW)
            meter.setFixedWidth(22 if channels <= PER_ROW // 2 else 12)
            meter.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Expanding)
            number.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._grid.addWidget(meter, 2 * line, place, Qt.AlignmentFlag.AlignHCenter)
            self._grid.addWidget(number, 2 * line + 1, place)
