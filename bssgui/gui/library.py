"""Opening and saving: recordings, demos, sessions, the recent ones, and exported sources."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from platformdirs import user_state_path
from PyQt6.QtCore import QObject, QSettings, pyqtSignal
from PyQt6.QtWidgets import QWidget

from bssgui.arrays import read_geometry
from bssgui.audio.recording import SUFFIXES, in_natural_order
from bssgui.engine import commands
from bssgui.engine.session import SUFFIX, Session, save_session
from bssgui.errors import InputError
from bssgui.gui import dialogs, opening
from bssgui.gui.player import Message, Player
from bssgui.scenes import Scene, load_scene
from bssgui.separation.settings import MAX_MICS, Settings

MOST_RECENT = 8
UNSAVED = f"Unsaved work{SUFFIX}"
SHORT_SECONDS = 20  # a cold start takes up much of a file shorter than this
AUDIO = " ".join(f"*{suffix}" for suffix in SUFFIXES)
FILTERS = f"Recordings, takes, sessions and scenes ({AUDIO} *.json *{SUFFIX});;All files (*)"


def unused_folder(parent: Path, name: str) -> Path:
    """`name`, or `name 2` and so on, so that nothing is ever overwritten."""
    candidates = (parent / (name if number == 1 else f"{name} {number}") for number in count(1))
    return next(folder for folder in candidates if not folder.exists())


def _can_prime(settings: Settings) -> bool:
    return settings.applies("prime") and not settings.prime


def _work(session: Session) -> tuple[object, ...]:
    """What would take effort to do again."""
    return session.cues, session.scene, {output: name for output, name in enumerate(session.names) if name}


class Library(QObject):
    recent_changed = pyqtSignal()
    comparison_opened = pyqtSignal(Session)

    def __init__(self, player: Player, window: QWidget) -> None:
        super().__init__(window)
        self._player, self._window = player, window
        self.kept = Session()  # what the lanes do not hold: variants, references
        self._asked: tuple[Session, Sequence[Path]] | None = None  # while the engine opens it
        self._stored = _work(self.kept)  # as it was last opened or saved
        player.leaving.connect(self._keep_unsaved)
        player.opened.connect(self._welcome_input)
        player.changed.connect(self._drop_what_is_past)

    def session(self) -> Session:
        """What is open in the lanes now."""
        player, stream = self._player, self._player.stream
        if not stream or player.live:
            raise InputError("open a recording first; to use live sound here, record a take and open that")
        names = tuple(player.names.get(output, "") for output in range(player.outputs))
        cues, settings = player.snapshot.cues, player.settings
        return replace(
            self.kept,
            files=stream.paths,
            mixed=False,
            scene=stream.scene,
            settings=settings,
            cues=cues,
            names=names,
        )

    def recent(self) -> list[tuple[str, list[Path]]]:
        """Names and paths, newest first."""
        listed = [list(map(Path, paths)) for paths in json.loads(QSettings().value("recent", "[]", str))]
        return [(paths[0].name + f" and {len(paths) - 1} more" * (len(paths) > 1), paths) for paths in listed]

    def ask_to_open(self) -> None:
        dialogs.ask_open(self._window, "Open a recording", FILTERS, self.open_unordered)

    def ask_for_images(self) -> None:
        def compare(paths: list[Path]) -> None:
            settings = self._player.carried
            self.start(Session(files=tuple(in_natural_order(paths)), mixed=True, settings=settings))

        dialogs.ask_open(self._window, "Open one multichannel file per source", f"Audio ({AUDIO})", compare)

    def open_unordered(self, paths: Sequence[Path]) -> None:
        self.open(in_natural_order(paths))

    def open(self, paths: Sequence[Path]) -> None:
        if len(paths) == 1 and opening.is_geometry(paths[0]) and self._player.stream:
            self._player.configure(array=read_geometry(paths[0]))
            return
        self.start(opening.read_paths(paths, self._player.carried), paths)

    def open_demo(self, name: str) -> None:
        self.open_scene(load_scene(name))

    def open_scene(self, scene: Scene) -> None:
        self.start(opening.scene_session(scene, self._player.carried))

    def start(self, session: Session, paths: Sequence[Path] = ()) -> None:
        """Play `session`, which was read from `paths`."""
        session = opening.playable(session)
        if session.mixed:
            self._remember(paths)
            self.comparison_opened.emit(session)
            return
        if session.scene:
            self._player.open(
                commands.OpenScene(session.scene, session.settings, session.cues), session.names
            )
        else:
            self._player.open(
                commands.OpenFiles(session.files, session.settings, session.cues), session.names
            )
        self._asked = (session, paths)
        self._player.send(commands.Play(not session.variants))

    def ask_to_save(self, session: Session) -> None:
        def save(path: Path) -> None:
            self._save(session, path)
            self._player.told.emit(Message(f"Saved the session as {path}.", problem=False, topic="saved"))

        dialogs.ask_save(self._window, "Save session", self._stem(), {SUFFIX[1:]: "bssgui session"}, save)

    def ask_to_export(self) -> None:
        def export(parent: Path) -> None:
            name = f"{self._stem()} {self._player.settings.method}"
            self._player.send(commands.Export(unused_folder(parent, name)))

        dialogs.ask_folder(self._window, "Export the sources to a new folder in", export)

    def _save(self, session: Session, path: Path) -> None:
        save_session(session, path)
        self._stored = _work(session)
        self._remember([path])

    def _keep_unsaved(self) -> None:
        """Put the latest unsaved marks, names and room among the recent files, instead of asking."""
        if self._player.stream and not self._player.live and _work(session := self.session()) != self._stored:
            try:
                folder = user_state_path("bssgui", appauthor=False, ensure_exists=True)
                self._save(session, folder / UNSAVED)
            except OSError as error:
                self._player.told.emit(Message(f"The unsaved work could not be kept: {error}"))

    def _stem(self) -> str:
        stream = self._player.stream
        return stream.paths[0].stem if stream and stream.paths else "room" if stream else "comparison"

    def _welcome_input(self) -> None:
        player, stream = self._player, self._player.stream
        if not (self._asked and stream and player.setup) or player.live:
            return
        session, paths = self._asked
        self.kept, self._stored = session, _work(session)
        self._remember(paths)
        if session.variants:
            self.comparison_opened.emit(session)
        settings = player.setup.settings
        if stream.channels > MAX_MICS and settings.mics == tuple(range(MAX_MICS)):
            text = f"Using the first {MAX_MICS} of {stream.channels} channels. Choose others in Settings."
            player.told.emit(Message(text, problem=False, topic="channels"))
        if (stream.duration or 0) < SHORT_SECONDS and _can_prime(settings):
            text = (
                "This recording is short, and a cold start takes several seconds. "
                "Prime learns from the whole file first, so its result is not causal."
            )
            player.told.emit(Message(text, False, ("Prime (not causal)", self._prime), "prime"))

    def _drop_what_is_past(self) -> None:
        if not self._player.opening:
            self._asked = None
        if not _can_prime(self._player.settings):
            self._player.told.emit(Message("", topic="prime"))

    def _prime(self) -> None:
        self._player.configure(prime=True)
        self._player.seek(0)
        self._player.send(commands.Play())

    def _remember(self, paths: Sequence[Path]) -> None:
        if paths:
            newest = [str(path.absolute()) for path in paths]
            older = [list(map(str, other)) for _, other in self.recent()]
            listed = [newest, *(other for other in older if other != newest)]
            QSettings().setValue("recent", json.dumps(listed[:MOST_RECENT]))
            self.recent_changed.emit()
