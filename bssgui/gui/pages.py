"""The window's three pages, welcome, lanes and comparison, and the turns between them."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QStackedWidget, QWidget

from bssgui.engine import commands
from bssgui.engine.session import Session
from bssgui.gui.banner import saved
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.player import Message, Player
from bssgui.gui.welcome import Welcome
from bssgui.gui.workspace import Workspace
from bssgui.separation.methods import Trait
lazy from bssgui.gui.compare import CompareView


class Pages(QStackedWidget):
    turned = pyqtSignal()  # also when the same page gets another input

    def __init__(self, player: Player, library: Library, live: Live) -> None:
        super().__init__()
        self._player = player
        self._library = library
        self._live = live
        self.welcome = Welcome(player, library, live)
        self.workspace = Workspace(player, library)
        self.comparison: CompareView | None = None  # built when first asked for
        self.addWidget(self.welcome)
        self.addWidget(self.workspace)
        player.opened.connect(self.stop_comparison)
        player.opened.connect(self.show_input)
        # Queued, to come after the turn to the lanes that the same new input brings.
        library.comparison_opened.connect(self.compare, Qt.ConnectionType.QueuedConnection)
        self.workspace.coach.comparison_wanted.connect(
            lambda: self.reproduce("switching" if player.has(Trait.EXTRACTS) else "poster")
        )
        self.workspace.room.compare_requested.connect(self.toggle_comparison)

    @property
    def comparing(self) -> bool:
        return self.currentWidget() is self.comparison

    def session(self) -> Session:
        if self.comparison and self.comparing:
            return self.comparison.session()
        return self._library.session()

    def export(self) -> None:
        if self.comparison and self.comparing:
            self.comparison.export()
        else:
            self._library.ask_to_export()

    def show_input(self) -> None:
        self._turn_to(self.workspace if self._player.stream else self.welcome)

    def toggle_comparison(self) -> None:
        if not (self.comparison and self.comparing):
            self._show_comparison().open(self._library.session(), self._player.snapshot.position)
            return
        session = self.comparison.session()
        stream = self._player.stream
        if stream and (session.files, session.scene) == (stream.paths, stream.scene):
            self._library.kept = session
        self.comparison.pause()
        self.show_input()

    def compare(self, session: Session) -> None:
        self._show_comparison().open(session)

    def reproduce(self, figure: str) -> None:
        self._show_comparison().reproduce(figure)

    def stop_comparison(self) -> None:
        if self.comparison:
            self.comparison.stop()

    def _show_comparison(self) -> CompareView:
        if self.comparison is None:
            tell = self._player.told.emit
            self.comparison = CompareView(self)
            self.comparison.problem.connect(lambda text: tell(Message(text)))
            self.comparison.exported.connect(
                lambda folder: tell(saved(f"Saved the comparison in {folder}.", folder))
            )
            self.addWidget(self.comparison)
        if self._player.seekable:
            self._player.send(commands.Play(False))
        self.comparison.set_speaker(self._live.speaker)
        self._turn_to(self.comparison)
        self.comparison.setFocus()
        return self.comparison

    def _turn_to(self, page: QWidget) -> None:
        self.setCurrentWidget(page)
        self.turned.emit()
