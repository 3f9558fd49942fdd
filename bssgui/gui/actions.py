"""What the toolbar and the menus can both be told to do, enabled and ticked as the engine says."""

from collections.abc import Callable

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QWidget

from bssgui.engine import commands
from bssgui.engine.snapshot import KEEP_SECONDS
from bssgui.gui import icons
from bssgui.gui.history import UndoHistory
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.pages import Pages
from bssgui.gui.player import Player
from bssgui.gui.video import Camera
from bssgui.gui.widgets import tooltip
from bssgui.separation.methods import Trait


class Actions(QObject):
    def __init__(
        self,
        window: QWidget,
        player: Player,
        pages: Pages,
        library: Library,
        live: Live,
        history: UndoHistory,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._player = player
        self._pages = pages
        self._history = history
        self._state: object = None
        self.camera = Camera(player, window)
        make = self.make
        tip = "Open a recording, take, session or scene"
        self.open = make("&Open…", library.ask_to_open, "Ctrl+O", "open", tip)
        tip = "Separate live sound from an array"
        self.microphone = make("&Microphone…", live.ask_for_microphone, "Ctrl+I", "microphone", tip)
        self.save = make("&Save session…", lambda: library.ask_to_save(pages.session()), "Ctrl+S")
        self.export = make("&Export sources…", pages.export, "Ctrl+E")
        self.video = make("Record a &video of the window…", self.camera.toggle, "Ctrl+Shift+E")
        self.close = make("&Close input", player.close_input, "Ctrl+W", "close", "Let go of the microphone")
        self.undo = make("&Undo", history.undo, "Ctrl+Z")
        self.redo = make("&Redo", history.redo)
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        self.play = make("&Play or pause\tSpace", self._toggle_play, tip="Play or pause (Space)")
        self.stop = make("&Stop", self._stop, "Ctrl+.", "stop", "Stop and go back to the start")
        self.loop = make("&Loop", self._toggle_loop, "L", "loop", "Repeat the selection, or else everything")
        self.mute = make("&Mute", self._toggle_mute, "M", tip="Silence the output, or hear it again")
        tip = "Start or end a take: inputs, outputs and marks"
        self.record = make("&Record", live.toggle_recording, "Ctrl+R", tip=tip)
        tip = "Save what was just heard as a take"
        self.keep = make(f"&Keep the last {KEEP_SECONDS} s", live.keep, "Ctrl+K", "keep", tip)
        tip = "Play the last seconds aloud: the mixture, then each talker. Nothing is learnt meanwhile"
        self.replay = make("Repla&y", live.toggle_replay, "R", "replay", tip)
        tip = "Run several methods side by side on this audio"
        self.compare = make("&Compare", pages.toggle_comparison, "Ctrl+D", "compare", tip)
        self.reload = make("Reload your &method", self._reload, "Ctrl+Shift+R")
        for action in (self.loop, self.mute, self.record, self.replay, self.compare):
            action.setCheckable(True)
        for signal in (player.ticked, player.changed, pages.turned, self.camera.changed):
            signal.connect(self.refresh)

    def make(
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
        action.setToolTip(tooltip(f"{tip} ({shown})" if keys else tip))
        action.triggered.connect(trigger)
        self._window.addAction(action)  # so that its keys work while the menus are hidden
        if icon:
            icons.assign(action, icon)
        return action

    def refresh(self) -> None:
        player = self._player
        snapshot = player.snapshot
        comparing = self._pages.comparing
        undoable = "" if comparing else self._history.undoable
        redoable = "" if comparing else self._history.redoable
        switches = {
            self.loop: snapshot.looping,
            self.mute: snapshot.muted,
            self.record: snapshot.take is not None,
            self.replay: snapshot.replay is not None,
            self.compare: comparing,
        }
        state = (player.stream, snapshot.playing, switches, undoable, redoable, self.camera.running)
        if state == self._state:
            return
        self._state = state
        for action, on in switches.items():
            action.setChecked(on)
        for action in (self.play, self.stop, self.loop):
            action.setEnabled(player.seekable and not comparing)
        for action in (self.save, self.export, self.compare):
            action.setEnabled(player.seekable or comparing)
        for action in (self.record, self.keep, self.replay):
            action.setEnabled(player.live)
        for action in (self.mute, self.close, self.video):
            action.setEnabled(player.stream is not None and not comparing)
        self.reload.setEnabled(comparing or player.has(Trait.OUTSIDE))
        for action, verb, what in ((self.undo, "&Undo", undoable), (self.redo, "&Redo", redoable)):
            action.setEnabled(bool(what))
            action.setText(f"{verb} {what}".strip())
        self.video.setText("Finish the &video" if self.camera.running else "Record a &video of the window…")
        self.compare.setIconText(" Back" if comparing else " Compare")
        self.export.setText("&Export comparison…" if comparing else "&Export sources…")
        icons.assign(self.record, "stop" if snapshot.take else "record", "danger")
        icons.assign(self.compare, "back" if comparing else "compare")
        icons.assign(self.play, "pause" if snapshot.playing else "play", "#ffffff")
        icons.assign(self.mute, *(("muted", "warning") if snapshot.muted else ("sound",)))

    def _reload(self) -> None:
        if self._pages.comparison and self._pages.comparing:
            self._pages.comparison.reload()
        else:
            self._player.send(commands.Configure(self._player.settings))

    def _toggle_play(self) -> None:
        self._player.send(commands.Play(not self._player.snapshot.playing))

    def _toggle_loop(self) -> None:
        self._player.send(commands.Loop(self.loop.isChecked()))

    def _toggle_mute(self) -> None:
        self._player.send(commands.Mute(self.mute.isChecked()))

    def _stop(self) -> None:
        self._player.send(commands.Play(False))
        self._player.seek(0)
