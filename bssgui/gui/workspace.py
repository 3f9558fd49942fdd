"""The page for an open input: lanes and timeline, beside the beampattern, the room and the settings."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSplitter, QTabWidget, QWidget

from bssgui.engine import commands
from bssgui.gui.beams.panel import BeamPanel
from bssgui.gui.coach import Coach
from bssgui.gui.lanes.panel import Lanes
from bssgui.gui.library import Library
from bssgui.gui.player import Player
from bssgui.gui.room import RoomPanel
from bssgui.gui.settings_form import ON_TOOLBAR, SettingsForm
from bssgui.gui.timeline import TimelinePanel
from bssgui.gui.widgets import card, column, describe, scrolling

SIDE_WIDTH = (290, 420)  # px, at least and usually at most
PRESENTED_SHARE = 0.38  # of the width, for the side panel
TIMELINE_HEIGHT = 140
TABS = ("Beampattern", "Room", "Settings")


class Workspace(QWidget):
    def __init__(self, player: Player, library: Library) -> None:
        super().__init__()
        self._player = player
        self.coach = Coach(player)
        self.lanes = Lanes(player)
        self.timeline = TimelinePanel(player)
        self.beams = BeamPanel(player)
        self.room = RoomPanel(self)
        self.form = SettingsForm(ON_TOOLBAR)
        self._usual_sizes: list[int] = []
        self.form.setContentsMargins(14, 12, 14, 12)
        self.tabs = QTabWidget()
        self.tabs.setMinimumWidth(SIDE_WIDTH[0])
        for page, name in zip((self.beams, scrolling(self.room), scrolling(self.form)), TABS, strict=True):
            self.tabs.addTab(page, name)
        if bar := self.tabs.tabBar():
            describe(
                bar, "Side panel", "The filters' patterns, the simulated room, and the method's settings"
            )
        self.rows = _splitter(
            Qt.Orientation.Vertical,
            card(column(scrolling(self.lanes), margins=(6, 8, 2, 2))),
            card(column(self.timeline, margins=(6, 4, 2, 2))),
        )
        self.columns = _splitter(
            Qt.Orientation.Horizontal, self.rows, card(column(self.tabs, margins=(1, 1, 1, 1)))
        )
        self.rows.setSizes([1, TIMELINE_HEIGHT])
        layout = column(self.coach, self.columns, spacing=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.coach.wants.connect(self.lanes.ask_for)
        self.form.edited.connect(lambda changes: player.configure(**changes))
        self.room.scene_dragged.connect(lambda scene, since: player.send(commands.EditScene(scene, since)))
        self.room.scene_edited.connect(player.rebuild)
        self.room.scene_opened.connect(library.open_scene)
        player.changed.connect(lambda: self.form.show_settings(player.settings, player.setup, player.live))
        player.ticked.connect(lambda snapshot: self.room.show_snapshot(snapshot, player.engine.settled))

    def share_out(self, width: int) -> None:
        """Give the side panel its usual part of a window of this width."""
        side = min(max(round(0.26 * width), SIDE_WIDTH[0]), SIDE_WIDTH[1])
        self.columns.setSizes([width - side, side])

    def present(self, presenting: bool) -> None:
        """For a projector: large names and guide, and more room for the pictures, if there are any."""
        self.coach.set_large(presenting)
        self.lanes.set_large(presenting)
        self.timeline.side.setFixedWidth(self.lanes.header_width)
        if presenting:
            self._usual_sizes = self.columns.sizes()
            screen = self.screen()
            side = round(PRESENTED_SHARE * (screen.size().width() if screen else self.width()))
            if not self._player.settings.array:  # the panel could only ask for one
                side = 0
            self.columns.setSizes([self.width() - side, side])
        else:
            self.columns.setSizes(self._usual_sizes)

    def show_tab(self, index: int) -> None:
        self.tabs.setCurrentIndex(index)
        if not self.columns.sizes()[1]:
            self.share_out(self.width())


def _splitter(orientation: Qt.Orientation, main: QWidget, side: QWidget) -> QSplitter:
    """`side` keeps its size when the window grows."""
    splitter = QSplitter(orientation)
    splitter.setHandleWidth(8)
    splitter.addWidget(main)
    splitter.addWidget(side)
    splitter.setCollapsible(0, False)
    splitter.setStretchFactor(0, 1)
    return splitter
