"""The lanes together: headers kept level with their spectrograms."""

from __future__ import annotations

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import theme
from bssgui.gui.lanes.header import LaneHeader, StatesHeader
from bssgui.gui.lanes.spectrograms import BOTTOM, GAP, Spectrograms
from bssgui.gui.player import Player
from bssgui.gui.status import Progress
from bssgui.gui.widgets import column, row
from bssgui.separation.methods import Trait

HEADER_WIDTH = 232
LOWEST_LANE = 30


class Lanes(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.headers: list[LaneHeader] = []
        self._wanted: int | None = None
        self._header_column = QWidget(self)  # the headers come first when tabbing
        self.legend = StatesHeader(0)
        self.legend.setParent(self._header_column)
        self.spectrograms = Spectrograms(player)
        self.spectrograms.setParent(self)
        self._waiting = QWidget()
        progress = Progress(player, "strong")
        progress.setContentsMargins(16, 12, 16, 12)
        theme.set_role(progress, "card")
        self._waiting.setLayout(column(None, row(None, progress, None), None))
        self._waiting.setParent(self)
        self._waiting.hide()
        player.opened.connect(self._clear)
        player.changed.connect(self._refresh)
        player.ticked.connect(self._tick)

    def ask_for(self, output: int | None) -> None:
        """Ring the Moved button of `output`."""
        self._wanted = output

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _clear(self) -> None:
        self.spectrograms.clear()
        for header in self.headers:
            header.meter.light(False)

    def _refresh(self) -> None:
        count, switching = self._player.outputs + 1, self._player.has(Trait.SWITCHING)
        while len(self.headers) > count:
            self.headers[-1].hide()
            self.headers.pop().deleteLater()
        while len(self.headers) < count:
            header = LaneHeader(self._player, len(self.headers) - 1 if self.headers else None)
            header.setParent(self._header_column)
            header.show()
            self.headers.append(header)
        for header in self.headers:
            header.refresh()
        self.legend.setVisible(switching)
        self.spectrograms.set_lanes(count + switching, switching)
        self.setMinimumHeight((count + switching) * LOWEST_LANE + BOTTOM - GAP)
        self._arrange()

    def _arrange(self) -> None:
        self._header_column.resize(HEADER_WIDTH, self.height())
        self.spectrograms.setGeometry(HEADER_WIDTH, 0, self.width() - HEADER_WIDTH, self.height())
        self._waiting.setGeometry(self.spectrograms.geometry())
        height = self.spectrograms.lane_height
        for lane, header in enumerate([*self.headers, self.legend]):
            header.setGeometry(0, lane * height, HEADER_WIDTH, height - GAP)

    def _tick(self, snapshot: Snapshot) -> None:
        self.spectrograms.tick(snapshot)
        self._waiting.setVisible(snapshot.task is not None and snapshot.beams is None)  # nothing to see yet
        for header in self.headers:
            header.tick(snapshot, header.output is not None and header.output == self._wanted)
        filters = snapshot.beams.view.state_filters if snapshot.beams else None
        if filters is not None and len(filters) != self.legend.states:
            self.legend.states = len(filters)
            self.legend.update()
