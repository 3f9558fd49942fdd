"""Opening and saving: recordings, demos, sessions, the recent ones, and unsaved work."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QSettings, pyqtSignal
from PyQt6.QtWidgets import QWidget

from bssgui.arrays import read_geometry
from bssgui.audio.raw import RAW_SUFFIXES, NoHeaderError, RawFormat
from bssgui.audio.recording import SUFFIXES, in_natural_order
from bssgui.engine import commands, opening
from bssgui.engine.session import SUFFIX, Session, save_session
from bssgui.engine.unsaved import find_unsaved
from bssgui.errors import InputError
from bssgui.gui import dialogs
from bssgui.gui.drafts import Drafts
from bssgui.gui.export_dialog import ExportDialog
from bssgui.gui.history import UndoHistory
from bssgui.gui.own_method import ask_to_trust
from bssgui.gui.player import Message, Player
from bssgui.gui.raw_dialog import RawDialog
from bssgui.scenes import Scene, load_scene
from bssgui.separation.settings import MAX_MICS, Settings

MOST_RECENT = 8
SHORT_SECONDS = 20  # a cold start takes up much of a file shorter than this
AUDIO = " ".join(f"*{suffix}" for suffix in SUFFIXES)
HEADERLESS = " ".join(f"*{suffix}" for suffix in RAW_SUFFIXES)
FILTERS = f"Recordings, takes, sessions and scenes ({AUDIO} {HEADERLESS} *.json *{SUFFIX});;All files (*)"


def _can_prime(settings: Settings) -> bool:
    return settings.applies("prime") and not settings.prime


class Library(QObject):
    recent_changed = pyqtSignal()
    comparison_opened = pyqtSignal(Session)

    def __init__(self, player: Player, history: UndoHistory, window: QWidget) -> None:
        super().__init__(window)
        self._player = player
        self._window = window
        self.kept = Session()  # what the lanes do not hold: variants, references
        self._asked: tuple[Session, Sequence[Path]] | None = None  # while the engine opens it
        self.drafts = Drafts(player)
        self.drafts.written.connect(lambda path: self._remember([path]))
        history.edited.connect(lambda: self.drafts.keep(self.session()))
        player.opened.connect(self._welcome_input)
        player.changed.connect(self._drop_what_is_past)

    def session(self) -> Session:
        """What is open in the lanes now."""
        if not self._player.seekable:
            raise InputError("open a recording first; to use live sound here, record a take and open that")
        return replace(self.kept.following(self._player.snapshot), settings=self._player.settings)

    def recent(self) -> list[tuple[str, list[Path]]]:
        """Names and paths, newest first."""
        listed = [list(map(Path, paths)) for paths in json.loads(QSettings().value("recent", "[]", str))]
        return [(_title(paths), paths) for paths in listed]

    def ask_to_open(self) -> None:
        dialogs.ask_open(self._window, "Open a recording", FILTERS, self.open_unordered)

    def ask_for_images(self) -> None:
        def compare(paths: list[Path]) -> None:
            settings = self._player.carried
            self.start(Session(files=tuple(in_natural_order(paths)), mixed=True, settings=settings))

        dialogs.ask_open(self._window, "Open one multichannel file per source", f"Audio ({AUDIO})", compare)

    def open_unordered(self, paths: Sequence[Path]) -> None:
        self.open(in_natural_order(paths))

    def open(self, paths: Sequence[Path], raw: RawFormat | None = None) -> None:
        if len(paths) == 1 and opening.is_geometry(paths[0]) and self._player.stream:
            self._player.configure(array=read_geometry(paths[0]))
            return
        try:
            session = opening.open_paths(paths, self._player.carried, raw)
        except NoHeaderError:
            samples = next(path for path in paths if not opening.is_geometry(path))
            RawDialog(samples, partial(self.open, paths), self._window).open()
        else:
            self.start(session, paths)

    def open_demo(self, name: str) -> None:
        self.open_scene(load_scene(name))

    def open_scene(self, scene: Scene) -> None:
        self.start(opening.scene_session(scene, self._player.carried))

    def start(self, session: Session, paths: Sequence[Path] = ()) -> None:
        """Play `session`, which was read from `paths`. If it names someone's code, ask first."""
        ask_to_trust(self._window, session, partial(self._play, paths=paths))

    def ask_to_save(self, session: Session) -> None:
        def save(path: Path) -> None:
            save_session(session, path)
            if draft := find_unsaved(session):
                self._list_recent([paths for _, paths in self.recent() if paths != [draft]])
            self.drafts.saved(session)
            self._remember([path])
            self._player.told.emit(Message(f"Saved the session as {path}.", problem=False, topic="saved"))

        dialogs.ask_save(self._window, "Save session", self._stem(), {SUFFIX[1:]: "bssgui session"}, save)

    def ask_to_export(self) -> None:
        ExportDialog(self._player, f"{self._stem()} separated", self._window).open()

    def _play(self, session: Session, paths: Sequence[Path]) -> None:
        session = opening.playable(session)
        if session.mixed:
            self._remember(paths)
            self.comparison_opened.emit(session)
            return
        self._player.open(session.opening())
        self._asked = (session, paths)
        self._player.send(commands.Play(not session.variants))

    def _stem(self) -> str:
        stream = self._player.stream
        if not stream:
            return "comparison"
        if stream.take:
            return stream.take.name
        return stream.paths[0].stem if stream.paths else "room"

    def _welcome_input(self) -> None:
        player = self._player
        stream = player.stream
        if not (self._asked and stream and player.setup) or player.live:
            return
        session, paths = self._asked
        self.kept = session
        self._remember(paths)
        if session.variants:
            self.comparison_opened.emit(session)
        settings = player.setup.settings
        if stream.channels > MAX_MICS and settings.mics == tuple(range(MAX_MICS)):
            text = f"Using the first {MAX_MICS} of {stream.channels} channels. Choose others in Settings."
            player.told.emit(Message(text, problem=False, topic="channels"))
        if (stream.duration or 0) < SHORT_SECONDS and _can_prime(settings):
            text = (
                "This recording is short, and Live takes some seconds to learn each talker. "
                "Best quality learns from the whole file first."
            )
            player.told.emit(Message(text, False, ("Best quality", self._prime), "prime"))
        self.drafts.begin(session)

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
        older = [other for _, other in self.recent()]
        newest = [path.absolute() for path in paths]
        if newest and older[:1] != [newest]:
            self._list_recent([newest, *(other for other in older if other != newest)])

    def _list_recent(self, entries: list[list[Path]]) -> None:
        listed = [list(map(str, paths)) for paths in entries[:MOST_RECENT]]
        QSettings().setValue("recent", json.dumps(listed))
        self.recent_changed.emit()


def _title(paths: Sequence[Path]) -> str:
    return paths[0].name if len(paths) == 1 else f"{paths[0].name} and {len(paths) - 1} more"
