"""Everything the window can be told to do, and the menus that list it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QSettings
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMenu

from bssgui.engine import commands
from bssgui.engine.snapshot import KEEP_SECONDS
from bssgui.gui import icons
from bssgui.gui.help import show_help
from bssgui.gui.lanes.header import KEYS
from bssgui.gui.lanes.spectrograms import SCALES
from bssgui.gui.widgets import mnemonic_free, tooltip
from bssgui.ticks import number

if TYPE_CHECKING:
    from bssgui.gui.window import MainWindow


class Actions(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._player = window, window.player
        self._state: object = None
        player, library, live, make = window.player, window.library, window.live, self._make
        self.open = make(
            "&Open…", library.ask_to_open, "Ctrl+O", "open", "Open a recording, take, session or scene"
        )
        self.microphone = make(
            "&Microphone…",
            live.ask_for_microphone,
            "Ctrl+I",
            "microphone",
            "Separate live sound from an array",
        )
        self.save = make("&Save session…", lambda: library.ask_to_save(window.session()), "Ctrl+S")
        self.export = make("&Export sources…", window.export, "Ctrl+E")
        self.close = make("&Close input", player.close_input, "Ctrl+W", "close", "Let go of the microphone")
        self.play = make("&Play or pause\tSpace", self._toggle_play, "", "", "Play or pause (Space)")
        self.stop = make("&Stop", self._stop, "Ctrl+.", "stop", "Stop and go back to the start")
        self.loop = make("&Loop", self._toggle_loop, "L", "loop", "Start again at the end")
        self.mute = make("&Mute", self._toggle_mute, "M", "", "Silence the output, or hear it again")
        self.record = make(
            "&Record", live.toggle_recording, "Ctrl+R", "", "Start or end a take: inputs, outputs and marks"
        )
        self.keep = make(
            f"&Keep the last {KEEP_SECONDS} s",
            live.keep,
            "Ctrl+K",
            "keep",
            "Save what was just heard as a take",
        )
        self.compare = make(
            "&Compare",
            window.toggle_comparison,
            "Ctrl+D",
            "compare",
            "Run several methods side by side on this audio",
        )
        for action in (self.loop, self.mute, self.record, self.compare):
            action.setCheckable(True)
        window.workspace.addAction(make("", partial(player.listen, None), "0"))
        for output in range(KEYS):
            window.workspace.addAction(make("", partial(player.mark, output), f"{output + 1}"))
            window.workspace.addAction(make("", partial(player.listen, output), f"Shift+{output + 1}"))
        self.demos = self._menu(
            "&Demo",
            make("Four talkers, one &jumps", partial(library.open_demo, "jump")),
            make("One talker &walks among noises", partial(library.open_demo, "walk")),
            None,
            make("Compare the &IVA methods through the jump", partial(window.reproduce, "poster")),
            make("Compare &CSV with switching CSV", partial(window.reproduce, "switching")),
        )
        self.exports = self._menu("Export")
        self.exports.aboutToShow.connect(self._list_exports)
        self._recent = self._menu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        self._build_menu_bar()
        player.ticked.connect(self.refresh)
        player.changed.connect(self.refresh)

    def refresh(self) -> None:
        """Enable and tick what the engine says is so."""
        player, snapshot, comparing = self._player, self._player.snapshot, self._window.comparing
        state = (
            player.stream,
            snapshot.playing,
            snapshot.looping,
            snapshot.muted,
            bool(snapshot.take),
            comparing,
        )
        if state == self._state:
            return
        self._state = state
        for action in (self.play, self.stop, self.loop):
            action.setEnabled(player.seekable and not comparing)
        for action in (self.save, self.export, self.compare):
            action.setEnabled(player.seekable or comparing)
        for action in (self.record, self.keep):
            action.setEnabled(player.live)
        for action in (self.mute, self.close):
            action.setEnabled(player.stream is not None and not comparing)
        self.loop.setChecked(snapshot.looping)
        self.mute.setChecked(snapshot.muted)
        self.record.setChecked(snapshot.take is not None)
        icons.assign(self.record, "stop" if snapshot.take else "record", "danger")
        self.compare.setChecked(comparing)
        self.compare.setIconText(" Back" if comparing else " Compare")
        icons.assign(self.compare, "back" if comparing else "compare")
        self.export.setText("&Export comparison…" if comparing else "&Export sources…")
        icons.assign(self.play, "pause" if snapshot.playing else "play", "#ffffff")
        icons.assign(self.mute, *(("muted", "warning") if snapshot.muted else ("sound",)))

    def _make(
        self, text: str, run: Callable[[], object], keys: str = "", icon: str = "", tip: str = ""
    ) -> QAction:
        def trigger() -> None:
            self._state = None  # Qt has ticked the action, but only the engine knows what came of it
            run()

        action = QAction(text, self)
        action.setShortcut(QKeySequence(keys))
        action.setAutoRepeat(False)
        action.setIconVisibleInMenu(False)
        action.setIconText(" " + text.replace("&", "").split("\t")[0].rstrip("…"))  # Qt leaves no gap
        shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tooltip(tip + f" ({shown})" * bool(keys)))
        action.triggered.connect(trigger)
        if icon:
            icons.assign(action, icon)
        return action

    def _menu(self, title: str, *entries: QAction | QMenu | None) -> QMenu:
        """None is a separator."""
        menu = QMenu(title, self._window)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            else:
                menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        return menu

    def _choices(self, title: str, texts: dict[str, str], choose: Callable[[str], None]) -> QMenu:
        """A menu of which one item is ticked. The choice is remembered, and made again now."""
        key, group = title.replace("&", "").lower(), QActionGroup(self)

        def pick(name: str) -> None:
            QSettings().setValue(key, name)
            choose(name)

        remembered = QSettings().value(key, "", str)
        current = remembered if remembered in texts else next(iter(texts))
        for name, text in texts.items():
            action = self._make(text, partial(pick, name))
            action.setCheckable(True)
            action.setChecked(name == current)
            group.addAction(action)
        choose(current)
        return self._menu(title, *group.actions())

    def _build_menu_bar(self) -> None:
        window, make = self._window, self._make
        themes = self._choices(
            "&Theme", {name: name.title() for name in ("system", "light", "dark")}, window.set_theme
        )
        ranges = {
            name: f"{name}, {number(low)} to {number(high)} dBFS" for name, (low, high) in SCALES.items()
        }
        scales = self._choices("&Spectrogram colours", ranges, window.workspace.lanes.spectrograms.set_scale)
        tabs = [
            make(name, partial(window.workspace.show_tab, index), f"Ctrl+{index + 1}")
            for index, name in enumerate(("Beampattern", "Room", "Settings"))
        ]
        menus = {
            "&File": (
                *(self.open, self._recent, make("Open source &images…", window.library.ask_for_images)),
                *(self.demos, self.microphone, self.close, None, self.save, self.export, None),
                make("&Quit", window.close, "Ctrl+Q"),
            ),
            "&Playback": (
                *(self.play, self.stop, self.loop, None, self.mute, window.live.speakers, None),
                *(self.record, self.keep, make("&Folder for takes…", window.live.ask_for_takes_folder)),
            ),
            "&View": (
                *(self.compare, None, *tabs, None, scales, themes, None),
                make("&Full screen", window.toggle_full_screen, "F11"),
            ),
            "&Help": (make("&Keys and credits", partial(show_help, window), "F1"),),
        }
        if bar := window.menuBar():
            for title, entries in menus.items():
                bar.addMenu(self._menu(title, *entries))

    def _list_recent(self) -> None:
        self._recent.clear()
        for name, paths in self._window.library.recent():
            self._recent.addAction(mnemonic_free(name), partial(self._window.library.open, paths))
        if self._recent.isEmpty() and (nothing := self._recent.addAction("Nothing yet")):
            nothing.setEnabled(False)

    def _list_exports(self) -> None:
        self.exports.clear()
        self.exports.addActions([self.export, self.save])
        self.exports.addSeparator()
        figures = self._window.findChildren(QAction, "export figure")
        self.exports.addActions(action for action in figures if action.parent().isVisible())  # type: ignore[union-attr]

    def _toggle_play(self) -> None:
        self._player.send(commands.Play(not self._player.snapshot.playing))

    def _toggle_loop(self) -> None:
        self._player.send(commands.Loop(self.loop.isChecked()))

    def _toggle_mute(self) -> None:
        self._player.send(commands.Mute(self.mute.isChecked()))

    def _stop(self) -> None:
        self._player.send(commands.Play(False))
        self._player.seek(0)
