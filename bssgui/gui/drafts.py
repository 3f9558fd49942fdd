"""Unsaved work: written as it changes, a file for each recording, and brought back when that is opened."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from bssgui.engine.cues import Cues
from bssgui.engine.session import Session, load_session
from bssgui.engine.unsaved import find_unsaved, forget_unsaved, keep_unsaved
from bssgui.errors import InputError, explain
from bssgui.gui.player import Message, Player

PAUSE_MS = 500  # at least between two writes, since a drag in the room is a stream of edits


class Drafts(QObject):
    written = pyqtSignal(Path)

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._player = player
        self._stored: Session | None = None  # as it was opened or saved; None once there is a newer draft
        self._waiting: Session | None = None
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self.flush)

    def begin(self, session: Session) -> None:
        """`session` has been opened. A plain recording gets its unsaved work back; others are offered it."""
        self.flush()
        self._stored = session
        try:
            path = find_unsaved(session)
            draft = path and load_session(path)
        except (InputError, OSError) as error:
            self._tell(Message(f"The unsaved work from last time cannot be read: {explain(error)}"))
            return
        if not draft or _same_work(draft, session):
            return
        if session.scene and draft.scene == session.scene:
            return  # a demo is mostly played to be clicked afresh; its marks are among the recent files
        if session.scene or session.cues != Cues():
            offer = ("Bring it back", partial(self._apply, draft))
            self._tell(Message("There is unsaved work on this from last time.", False, offer, "unsaved"))
        else:
            self._apply(draft)
            offer = ("Start afresh", partial(self._apply, session))
            self._tell(
                Message("Your unsaved marks and names from last time are back.", False, offer, "unsaved")
            )

    def keep(self, session: Session) -> None:
        if self._stored and _same_work(session, self._stored):
            return
        self._stored = None
        self._waiting = session
        if not self._pause.isActive():
            self.flush()

    def saved(self, session: Session) -> None:
        self._stored = session
        self._waiting = None
        forget_unsaved(session)

    def flush(self) -> None:
        session = self._waiting
        self._waiting = None
        if session:
            self._pause.start(PAUSE_MS)
            try:
                self.written.emit(keep_unsaved(session))
            except OSError as error:
                self._tell(Message(f"The unsaved work could not be kept: {explain(error)}"))

    def _apply(self, session: Session) -> None:
        """Its marks, names and room, under the present settings: the engine finds the people again."""
        player = self._player
        if session.scene:
            player.rebuild(session.scene, session.cues)
        else:
            player.restore(player.settings, session.cues, None)

    def _tell(self, message: Message) -> None:
        self._player.told.emit(message)


def _same_work(one: Session, other: Session) -> bool:
    """In what would take effort to do again."""
    return (one.cues, one.scene) == (other.cues, other.scene)
