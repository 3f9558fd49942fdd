"""The menu bar, and the two menus that the toolbar shares with it."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject, QSettings
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMainWindow, QMenu

from bssgui.engine.comparison.presets import FIGURES
from bssgui.gui import icons, theme
from bssgui.gui.actions import Actions
from bssgui.gui.help import show_help
from bssgui.gui.lanes.spectrograms import SCALES
from bssgui.gui.lanes.viewport import AXES
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.pages import Pages
from bssgui.gui.widgets import mnemonic_free
from bssgui.gui.workspace import TABS
from bssgui.ticks import number
lazy from bssgui.gui.compare.experiment import show_experiment

ZOOM_STEP = 1.5
type Entry = QAction | QMenu | None  # None is a separator


def follow_theme() -> None:
    """Dress the application as was last chosen, or as the system now is."""
    theme.apply(QSettings().value("theme", "system", str))
    icons.refresh()


class Menus(QObject):
    def __init__(self, window: QMainWindow, actions: Actions, pages: Pages, library: Library) -> None:
        super().__init__(window)
        self._window = window
        self._actions = actions
        self._pages = pages
        self._library = library
        make = actions.make
        self.demos = self._menu(
            "&Demo",
            make("A &meeting: people arrive, interrupt and move", partial(library.open_demo, "meeting")),
            make("Four talkers, one &jumps", partial(library.open_demo, "jump")),
            make("One talker &walks among noises", partial(library.open_demo, "walk")),
            make("One talker goes between two &seats", partial(library.open_demo, "seats")),
            None,
            make("Compare the &IVA methods through the jump", partial(pages.reproduce, "poster")),
            make("Compare &CSV with switching CSV", partial(pages.reproduce, "switching")),
            None,
            *(make(figure.menu, partial(self._experiment, key)) for key, figure in FIGURES.items()),
        )
        self.exports = self._menu("Export")
        self.exports.aboutToShow.connect(self._list_exports)
        self._recent = self._menu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)

    def fill_bar(self, live: Live, window_modes: list[QAction]) -> None:
        menus: dict[str, list[Entry]] = {
            "&File": self._file_entries(),
            "&Edit": [self._actions.undo, self._actions.redo, None, self._actions.reload],
            "&Playback": self._playback_entries(live),
            "&View": [*self._view_entries(), None, *window_modes],
            "&Help": [self._actions.make("&Keys and credits", partial(show_help, self._window), "F1")],
        }
        if bar := self._window.menuBar():
            for title, entries in menus.items():
                bar.addMenu(self._menu(title, *entries))

    def _file_entries(self) -> list[Entry]:
        actions = self._actions
        images = actions.make("Open source &images…", self._library.ask_for_images)
        ways_in: list[Entry] = [
            actions.open,
            self._recent,
            images,
            self.demos,
            actions.microphone,
            actions.close,
        ]
        ways_out = [actions.save, actions.export, actions.video]
        return [*ways_in, None, *ways_out, None, actions.make("&Quit", self._window.close, "Ctrl+Q")]

    def _playback_entries(self, live: Live) -> list[Entry]:
        actions = self._actions
        transport = [actions.play, actions.stop, actions.loop]
        folder = actions.make("&Folder for takes…", live.ask_for_takes_folder)
        while_live = [actions.replay, actions.record, actions.keep, folder]
        return [*transport, None, actions.mute, live.speakers, None, *while_live]

    def _view_entries(self) -> list[Entry]:
        make = self._actions.make
        workspace = self._pages.workspace
        spectrograms = workspace.lanes.spectrograms
        tabs = [
            make(f"{name}\tCtrl+{index + 1}", partial(workspace.show_tab, index))
            for index, name in enumerate(TABS)
        ]
        zooms = [
            make("Zoom &in\t+", partial(spectrograms.zoom, ZOOM_STEP)),
            make("Zoom &out\t−", partial(spectrograms.zoom, 1 / ZOOM_STEP)),
            make("&No zoom\tDouble-click", spectrograms.show_all),
        ]
        ranges = {
            name: f"{name}, {number(low)} to {number(high)} dBFS" for name, (low, high) in SCALES.items()
        }
        themes = {name: name.title() for name in ("system", "light", "dark")}
        looks = [
            self._choices("Frequency &axis", {name: name for name in AXES}, spectrograms.set_axis),
            self._choices("&Spectrogram colours", ranges, spectrograms.set_scale),
            self._choices("&Theme", themes, lambda name: follow_theme()),
        ]
        experiment = make("&Experiment…", self._experiment)
        return [self._actions.compare, experiment, None, *tabs, None, *zooms, None, *looks]

    def _experiment(self, figure: str = "") -> None:
        """A paper's figure, or else one that starts from what is open, if anything is."""
        is_open = self._actions.compare.isEnabled()
        show_experiment(self._window, self._pages.session() if is_open and not figure else None, figure)

    def _menu(self, title: str, *entries: Entry) -> QMenu:
        menu = QMenu(title, self._window)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            else:
                menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        return menu

    def _choices(self, title: str, texts: dict[str, str], choose: Callable[[str], None]) -> QMenu:
        """A menu of which one item is ticked. The choice is remembered, and made again now."""
        key = title.replace("&", "").lower()
        group = QActionGroup(self)

        def pick(name: str) -> None:
            QSettings().setValue(key, name)
            choose(name)

        remembered = QSettings().value(key, "", str)
        current = remembered if remembered in texts else next(iter(texts))
        for name, text in texts.items():
            action = self._actions.make(text, partial(pick, name))
            action.setCheckable(True)
            action.setChecked(name == current)
            group.addAction(action)
        choose(current)
        return self._menu(title, *group.actions())

    def _list_recent(self) -> None:
        self._recent.clear()
        for name, paths in self._library.recent():
            self._recent.addAction(mnemonic_free(name), partial(self._library.open, paths))
        if self._recent.isEmpty() and (nothing := self._recent.addAction("Nothing yet")):
            nothing.setEnabled(False)

    def _list_exports(self) -> None:
        self.exports.clear()
        self.exports.addActions([self._actions.export, self._actions.save, self._actions.video])
        self.exports.addSeparator()
        figures = self._window.findChildren(QAction, "export figure")
        self.exports.addActions(action for action in figures if action.parent().isVisible())  # type: ignore[union-attr]
