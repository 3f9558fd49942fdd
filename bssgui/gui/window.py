"""The main window: it puts the parts together, switches pages and remembers its layout."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PyQt6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from bssgui.engine import commands
from bssgui.engine.session import Session
from bssgui.gui import icons, theme
from bssgui.gui.actions import Actions
from bssgui.gui.banner import Banner, saved
from bssgui.gui.geometry import GeometryDialog
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.player import Message, Player
from bssgui.gui.status import StatusBar
from bssgui.gui.toolbar import Toolbar
from bssgui.gui.welcome import Welcome
from bssgui.gui.widgets import column
from bssgui.gui.workspace import Workspace
from bssgui.separation.methods import Trait

if TYPE_CHECKING:
    from bssgui.gui.compare import CompareView

SIZE, SMALLEST = QSize(1440, 860), QSize(860, 470)  # the smallest suits Full HD at 200%
SEEK_SECONDS, LONG_SEEK_SECONDS = 2, 10


class MainWindow(QMainWindow):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self.player = player
        self._theme = QSettings().value("theme", "system", str)
        theme.apply(self._theme)
        self.banner = Banner(player)  # first, so that it is cleared before others speak of a new input
        self.library, self.live = Library(player, self), Live(player, self)
        self.welcome = Welcome(player, self.library, self.live)
        self.workspace = Workspace(player, self.library)
        self.comparison: CompareView | None = None  # built when first asked for
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.workspace)
        self.commands = Actions(self)
        self.toolbar = Toolbar(player, self.commands)
        self.status = StatusBar(player)
        self.setStatusBar(self.status)
        body = QWidget()
        body.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click leaves the keys to the window
        body.setLayout(column(self.toolbar, column(self.banner, self.pages, margins=(8, 0, 8, 2)), spacing=0))
        self.setCentralWidget(body)
        self.setAcceptDrops(True)
        self.setMinimumSize(SMALLEST)
        self._connect()
        self._restore_layout()
        self._show_input()

    @property
    def comparing(self) -> bool:
        return self.pages.currentWidget() is self.comparison

    def session(self) -> Session:
        return self.comparison.session() if self.comparison and self.comparing else self.library.session()

    def export(self) -> None:
        if self.comparison and self.comparing:
            self.comparison.export()
        else:
            self.library.ask_to_export()

    def toggle_comparison(self) -> None:
        if not (self.comparison and self.comparing):
            self._show_comparison().open(self.library.session(), self.player.snapshot.position)
            return
        session, stream = self.comparison.session(), self.player.stream
        if stream and (session.files, session.scene) == (stream.paths, stream.scene):
            self.library.kept = session
        self.comparison.pause()
        self._show_input()

    def compare(self, session: Session) -> None:
        self._show_comparison().open(session)

    def reproduce(self, figure: str) -> None:
        self._show_comparison().reproduce(figure)

    def set_theme(self, choice: str) -> None:
        self._theme = choice
        self._follow_theme()

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The keys that a focused control may want for itself, which is why they are not shortcuts."""
        assert event
        key, now = event.key(), self.player.snapshot.position
        step = LONG_SEEK_SECONDS if event.modifiers() & Qt.KeyboardModifier.ControlModifier else SEEK_SECONDS
        targets: dict[int, float] = {
            Qt.Key.Key_Left: now - step,
            Qt.Key.Key_Right: now + step,
            Qt.Key.Key_Home: 0,
        }
        if key == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.commands.play.trigger()
        elif key in targets and not self.comparing:
            self.player.seek(targets[key])
        elif key == Qt.Key.Key_Escape:
            self.banner.dismiss()
            self._take_keys()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped(event):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (paths := _dropped(event)):
            event.setDropAction(Qt.DropAction.CopyAction)  # told of a move, the source would delete them
            event.accept()
            QTimer.singleShot(0, lambda: self.library.open_unordered(paths))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        settings = QSettings()
        settings.setValue("layout/window", self.saveGeometry())
        settings.setValue("layout/rows", self.workspace.rows.saveState())
        settings.setValue("layout/columns", self.workspace.columns.saveState())
        self._stop_comparison()
        self.player.close_input()

    def _connect(self) -> None:
        self.player.opened.connect(self._stop_comparison)
        self.player.opened.connect(self._show_input)
        # Queued, to come after the turn to the lanes that the same new input brings.
        self.library.comparison_opened.connect(self.compare, Qt.ConnectionType.QueuedConnection)
        self.workspace.coach.comparison_wanted.connect(
            lambda: self.reproduce("switching" if self.player.has(Trait.EXTRACTS) else "poster")
        )
        self.workspace.room.compare_requested.connect(self.toggle_comparison)
        self.workspace.beams.array_wanted.connect(self._ask_for_array)
        if hints := QGuiApplication.styleHints():
            hints.colorSchemeChanged.connect(self._follow_theme)

    def _restore_layout(self) -> None:
        settings, screen = QSettings(), self.screen()
        self.resize(SIZE.boundedTo(screen.availableSize() * 0.96) if screen else SIZE)
        self.restoreGeometry(settings.value("layout/window", QByteArray()))
        self.workspace.share_out(self.width())
        self.workspace.rows.restoreState(settings.value("layout/rows", QByteArray()))
        self.workspace.columns.restoreState(settings.value("layout/columns", QByteArray()))

    def _follow_theme(self) -> None:
        theme.apply(self._theme)
        icons.refresh()

    def _ask_for_array(self, shape: str) -> None:
        if setup := self.player.setup:
            dialog = GeometryDialog(
                setup.settings.array, len(setup.settings.mics or range(setup.channels)), self, start=shape
            )
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.geometry_chosen.connect(self.toolbar.set_array)
            dialog.open()

    def _stop_comparison(self) -> None:
        if self.comparison:
            self.comparison.stop()

    def _show_input(self) -> None:
        stream = self.player.stream
        self.setWindowTitle(f"{stream.name} – bssgui" if stream else "bssgui")
        self._turn_to(self.workspace if stream else self.welcome)
        self._take_keys()

    def _show_comparison(self) -> CompareView:
        if self.comparison is None:
            from bssgui.gui.compare import CompareView

            self.comparison = CompareView(self)
            self.comparison.problem.connect(lambda text: self.banner.tell(Message(text)))
            self.comparison.exported.connect(
                lambda folder: self.banner.tell(saved(f"Saved the comparison in {folder}.", folder))
            )
            self.pages.addWidget(self.comparison)
        if self.player.seekable:
            self.player.send(commands.Play(False))
        self.comparison.set_speaker(self.live.speaker)
        self._turn_to(self.comparison)
        self.comparison.setFocus()
        return self.comparison

    def _turn_to(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        self.status.setVisible(page is self.workspace or self.player.live)
        self.commands.refresh()
        self.toolbar.refresh()

    def _take_keys(self) -> None:
        if body := self.centralWidget():
            body.setFocus()


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
