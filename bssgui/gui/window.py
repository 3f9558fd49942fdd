"""The main window: it puts the parts together, takes keys and drops, and remembers its layout."""

from pathlib import Path

from PyQt6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PyQt6.QtWidgets import QMainWindow, QWidget

from bssgui.gui import dialogs
from bssgui.gui.actions import Actions
from bssgui.gui.banner import Banner
from bssgui.gui.geometry import GeometryDialog
from bssgui.gui.history import UndoHistory
from bssgui.gui.keys import digit_of
from bssgui.gui.lanes.header import KEYS
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.menus import ZOOM_STEP, Menus, follow_theme
from bssgui.gui.pages import Pages
from bssgui.gui.player import Message, Player
from bssgui.gui.status import StatusBar
from bssgui.gui.toolbar import Toolbar
from bssgui.gui.widgets import accept_as_copy, column

SIZE, SMALLEST = QSize(1440, 860), QSize(860, 470)  # the smallest suits Full HD at 200%
SEEK_SECONDS, LONG_SEEK_SECONDS = 2, 10
Key = Qt.Key
Modifier = Qt.KeyboardModifier


class MainWindow(QMainWindow):
    def __init__(self, player: Player) -> None:
        super().__init__()
        follow_theme()
        self.player = player
        self._may_abandon_export = False
        self._before_presenting: Qt.WindowState | None = None
        self.banner = Banner(player)  # first, so that it is cleared before others speak of a new input
        self.history = UndoHistory(player)
        self.library = Library(player, self.history, self)
        self.live = Live(player, self)
        self.pages = Pages(player, self.library, self.live)
        self.welcome = self.pages.welcome
        self.workspace = self.pages.workspace
        self.commands = Actions(self, player, self.pages, self.library, self.live, self.history)
        self.present = self.commands.make("&Presentation view", self._toggle_presentation, "F5")
        full_screen = self.commands.make("&Full screen", self._toggle_full_screen, "F11")
        self.menus = Menus(self, self.commands, self.pages, self.library)
        self.menus.fill_bar(self.live, [self.present, full_screen])
        self.toolbar = Toolbar(player, self.commands, self.menus)
        self.status = StatusBar(player, self.commands.camera)
        self.setStatusBar(self.status)
        body = QWidget()
        body.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a click leaves the keys to the window
        body.setLayout(column(self.toolbar, column(self.pages, margins=(8, 2, 8, 2)), spacing=0))
        self.setCentralWidget(body)
        self.banner.float_over(self.pages)
        self.setAcceptDrops(True)
        self.setMinimumSize(SMALLEST)
        self.pages.turned.connect(self._follow_page)
        self.workspace.beams.array_wanted.connect(self._ask_for_array)
        if hints := QGuiApplication.styleHints():
            hints.colorSchemeChanged.connect(self._follow_system_theme)
        self._restore_layout()
        self.pages.show_input()

    @property
    def presenting(self) -> bool:
        return self._before_presenting is not None

    def quit_now(self) -> None:
        """Close with no question, as on a signal."""
        self._may_abandon_export = True
        self.close()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The keys that a focused control may want for itself, which is why they are not shortcuts."""
        assert event
        key = event.key()
        now = self.player.snapshot.position
        step = LONG_SEEK_SECONDS if event.modifiers() & Modifier.ControlModifier else SEEK_SECONDS
        targets: dict[int, float] = {Key.Key_Left: now - step, Key.Key_Right: now + step, Key.Key_Home: 0}
        zooms: dict[int, float] = {
            Key.Key_Plus: ZOOM_STEP,
            Key.Key_Equal: ZOOM_STEP,
            Key.Key_Minus: 1 / ZOOM_STEP,
        }
        if key == Key.Key_Escape:
            self._escape()
        elif not self.workspace.isVisible():
            return
        elif (digit := digit_of(event)) is not None:
            if not event.isAutoRepeat():
                self._press_digit(digit, event.modifiers())
        elif key == Key.Key_Space and not event.isAutoRepeat():
            self.commands.play.trigger()
        elif key in targets:
            self.player.seek(targets[key])
        elif key in zooms:
            self.workspace.lanes.spectrograms.zoom(zooms[key])

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped(event):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (paths := _dropped(event)):
            accept_as_copy(event)
            QTimer.singleShot(0, lambda: self.library.open_unordered(paths))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        task = self.player.snapshot.task
        if event and task and task.saving and not self._may_abandon_export:
            event.ignore()
            text = "An export is still being written. If you quit now, it is discarded."
            dialogs.confirm(
                self, "Quit during an export?", text, "Quit anyway", "Keep exporting", self.quit_now
            )
            return
        if self.presenting:
            self._toggle_presentation()
        settings = QSettings()
        settings.setValue("layout/window", self.saveGeometry())
        settings.setValue("layout/rows", self.workspace.rows.saveState())
        settings.setValue("layout/columns", self.workspace.columns.saveState())
        self.library.drafts.flush()
        self.commands.camera.finish(wait=True)
        self.pages.stop_comparison()
        self.player.close_input()

    def _press_digit(self, digit: int, modifiers: Qt.KeyboardModifier) -> None:
        player = self.player
        if modifiers & Modifier.AltModifier:
            return
        if modifiers & Modifier.ControlModifier:
            self.workspace.show_tab(digit - 1)
        elif digit == 0:
            player.listen(None)
        elif not modifiers & Modifier.ShiftModifier:
            player.mark(digit - 1)
        elif digit == KEYS and player.rest is not None and digit - 1 not in player.talkers:
            player.listen(player.rest)
        elif digit - 1 in player.talkers:
            player.listen(digit - 1)

    def _escape(self) -> None:
        if self.presenting:
            self._toggle_presentation()
        elif self.banner.message:
            self.banner.dismiss()
        else:
            self.player.select(None)
        self._take_keys()

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _toggle_presentation(self) -> None:
        """The whole screen for the lanes and the pictures, with large names and no bars."""
        if self._before_presenting is None:
            self._before_presenting = self.windowState()
            self.setWindowState(Qt.WindowState.WindowFullScreen)
            text = "Esc leaves the presentation view. The keys still work; F1 lists them."
        else:
            self.setWindowState(self._before_presenting)
            self._before_presenting = None
            text = ""
        for bar in (self.menuBar(), self.toolbar):
            if bar:
                bar.setVisible(not self.presenting)
        self.workspace.present(self.presenting)
        self.banner.set_large(self.presenting)
        self._show_status()
        self.banner.tell(Message(text, problem=False, topic="presenting"))

    def _restore_layout(self) -> None:
        settings = QSettings()
        screen = self.screen()
        self.resize(SIZE.boundedTo(screen.availableSize() * 0.96) if screen else SIZE)
        self.restoreGeometry(settings.value("layout/window", QByteArray()))
        self.workspace.share_out(self.width())
        self.workspace.rows.restoreState(settings.value("layout/rows", QByteArray()))
        self.workspace.columns.restoreState(settings.value("layout/columns", QByteArray()))

    def _follow_system_theme(self) -> None:
        follow_theme()

    def _ask_for_array(self, shape: str) -> None:
        if setup := self.player.setup:
            dialog = GeometryDialog(
                setup.settings.array, len(setup.settings.mics or range(setup.channels)), self, start=shape
            )
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.geometry_chosen.connect(self.toolbar.set_array)
            dialog.open()

    def _follow_page(self) -> None:
        stream = self.player.stream
        on_lanes = self.pages.currentWidget() is self.workspace
        self.setWindowTitle(f"{stream.name} – bssgui" if stream else "bssgui")
        self.present.setEnabled(on_lanes)
        if self.presenting and not on_lanes:
            self._toggle_presentation()
        self._show_status()
        self.toolbar.refresh()
        if not self.pages.comparing:
            self._take_keys()

    def _show_status(self) -> None:
        wanted = self.pages.currentWidget() is self.workspace or self.player.live
        self.status.setVisible(wanted and not self.presenting)

    def _take_keys(self) -> None:
        if body := self.centralWidget():
            body.setFocus()


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]
