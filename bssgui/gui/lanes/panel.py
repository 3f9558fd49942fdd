"""The lanes together: headers kept level with their spectrograms."""

from itertools import pairwise

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import theme
from bssgui.gui.lanes.examining import ExaminedSpectrograms
from bssgui.gui.lanes.header import LaneHeader, StatesHeader
from bssgui.gui.lanes.slots import MIXTURE, STATES, VACANT, arrange, output_in
from bssgui.gui.lanes.spectrograms import BOTTOM, GAP
from bssgui.gui.player import Player
from bssgui.gui.status import TaskProgress
from bssgui.gui.widgets import column, label, row

HEADER_WIDTH, LARGE_HEADER_WIDTH = 244, 320
LOWEST_LANE = 30


class Lanes(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._headers: dict[int, LaneHeader] = {}  # by lane
        self._wanted: int | None = None
        self._large = False
        self._header_column = QWidget(self)  # the headers come first when tabbing
        self.legend = StatesHeader(0)
        self.legend.setParent(self._header_column)
        self.spectrograms = ExaminedSpectrograms(player)
        self.spectrograms.setParent(self)
        self.vacancy = label(wrap=True)
        self.vacancy.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.vacancy.setParent(self)
        self._waiting = QWidget()
        progress = TaskProgress(player, "strong")
        progress.setContentsMargins(16, 12, 16, 12)
        theme.set_role(progress, "card")
        self._waiting.setLayout(column(None, row(None, progress, None), None))
        self._waiting.setParent(self)
        self._waiting.hide()
        player.opened.connect(self._clear)
        player.changed.connect(self._refresh)
        player.ticked.connect(self._tick)

    @property
    def headers(self) -> list[LaneHeader]:
        """From the top."""
        return [self._headers[lane] for lane in sorted(self._headers)]

    @property
    def header_width(self) -> int:
        return LARGE_HEADER_WIDTH if self._large else HEADER_WIDTH

    def ask_for(self, output: int | None) -> None:
        """Ring the Moved button of `output`."""
        self._wanted = output

    def set_large(self, large: bool) -> None:
        """Names that can be read from the back of a hall."""
        self._large = large
        self._refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._arrange()

    def _clear(self) -> None:
        self.spectrograms.clear()
        for header in self.headers:
            header.meter.light(False)

    def _refresh(self) -> None:
        slots = arrange(self._player)
        lanes = [lane for lane in slots if lane >= MIXTURE]
        for lane, header in list(self._headers.items()):
            if lane not in lanes or header.is_rest != self._player.is_rest(header.output):
                header.hide()
                self._headers.pop(lane).deleteLater()
        if arrivals := [lane for lane in lanes if lane not in self._headers]:
            for lane in arrivals:
                header = self._headers[lane] = LaneHeader(self._player, output_in(lane))
                header.setParent(self._header_column)
                header.show()
            self._order_tabs()
        for header in self.headers:
            header.refresh(self._large)
        self.legend.setVisible(STATES in slots)
        self.spectrograms.set_slots(slots)
        self.setMinimumHeight(len(slots) * LOWEST_LANE + BOTTOM - GAP)
        self._arrange()

    def _order_tabs(self) -> None:
        for one, following in pairwise(control for header in self.headers for control in header.controls):
            QWidget.setTabOrder(one, following)

    def _arrange(self) -> None:
        width = self.header_width
        self._header_column.resize(width, self.height())
        self.spectrograms.setGeometry(width, 0, self.width() - width, self.height())
        self._waiting.setGeometry(self.spectrograms.geometry())
        vacant = QRect()
        for slot, lane in enumerate(self.spectrograms.slots):
            box = self.spectrograms.box_of(slot).toRect()
            if lane == VACANT:
                vacant |= box.translated(width, 0)
            else:
                header = self.legend if lane == STATES else self._headers.get(lane)
                if header:
                    header.setGeometry(0, box.top(), width, box.height())
        self.vacancy.setGeometry(vacant)
        if self._player.talkers:
            self.vacancy.setText("Listening for more talkers")
        else:
            self.vacancy.setText("Listening…\nEach person gets a lane when they first speak.")
        theme.set_role(self.vacancy, "vacant" if self._player.talkers else "empty")

    def _tick(self, snapshot: Snapshot) -> None:
        self.spectrograms.tick(snapshot)
        waiting = snapshot.task is not None and snapshot.beams is None  # nothing to see yet
        self._waiting.setVisible(waiting)
        self.vacancy.setVisible(VACANT in self.spectrograms.slots and not waiting)
        for header in self._headers.values():
            header.tick(snapshot, header.output is not None and header.output == self._wanted)
        filters = snapshot.beams.view.state_filters if snapshot.beams else None
        if filters is not None and len(filters) != self.legend.states:
            self.legend.states = len(filters)
            self.legend.update()
