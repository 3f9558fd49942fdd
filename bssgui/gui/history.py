"""Undo and redo. It watches what the engine has done, so no control has to report its edits."""

import time
from dataclasses import dataclass

from PyQt6.QtCore import QObject, pyqtSignal

from bssgui.engine.cues import Cues
from bssgui.gui.player import Message, Player
from bssgui.scenes import Scene
from bssgui.separation.settings import Settings

MOST_STEPS = 200
DRAG_SECONDS = 1.0  # changes to the room that follow each other this closely are one step


@dataclass(frozen=True)
class Work:
    """What the user has chosen for a file or a scene. The cues hold marks, names and joined lanes."""

    settings: Settings
    cues: Cues
    scene: Scene | None

    @property
    def outline(self) -> tuple[object, ...]:
        """All but the people's numbers. When the engine finds them again, that is no edit."""
        cues = self.cues
        times = [[cue.time for cue in group] for group in (cues.marks, cues.dismissed, cues.joins)]
        return self.settings, self.scene, cues.aims, times, sorted(name.text for name in cues.names)

    def difference(self, other: Work) -> str:
        """What a step between the two changes, for a menu."""
        if self.scene != other.scene:
            return "the change to the room"
        if self.settings != other.settings:
            return "the change of settings"
        if (self.cues.marks, self.cues.dismissed) != (other.cues.marks, other.cues.dismissed):
            return "the change to the marks"
        return "the change to the lanes"


class UndoHistory(QObject):
    edited = pyqtSignal()  # the work is another, by an edit, an undo or a redo

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._player = player
        self._steps: list[Work] = []
        self._now = 0
        self._returning = False  # the engine is on its way to `_steps[_now]`
        self._dragged_at = -DRAG_SECONDS
        player.opened.connect(self._begin)
        player.ticked.connect(self._watch)

    @property
    def undoable(self) -> str:
        """What Undo would take back; empty if nothing."""
        return self._difference(self._now - 1)

    @property
    def redoable(self) -> str:
        return self._difference(self._now + 1)

    def undo(self) -> None:
        self._watch()
        self._go(self._now - 1, "Undid")

    def redo(self) -> None:
        self._go(self._now + 1, "Redid")

    def _difference(self, step: int) -> str:
        return self._steps[self._now].difference(self._steps[step]) if 0 <= step < len(self._steps) else ""

    def _go(self, step: int, verb: str) -> None:
        if difference := self._difference(step):
            self._now = step
            self._returning = True
            work = self._steps[step]
            self._player.restore(work.settings, work.cues, work.scene)
            self._player.told.emit(Message(f"{verb} {difference}.", problem=False, topic="undo"))

    def _begin(self) -> None:
        if not self._player.reconnected:
            self._steps = [self._work()] if self._player.seekable else []
            self._now = 0
            self._returning = False

    def _work(self) -> Work:
        return Work(self._player.settings, self._player.snapshot.cues, self._player.scene)

    def _watch(self) -> None:
        if not (self._steps and self._player.seekable and self._player.engine.settled):
            return
        work = self._work()
        known = self._steps[self._now]
        if work == known and work.cues is known.cues and not self._returning:
            return
        if self._returning or work.outline == known.outline:
            self._steps[self._now] = work
        else:
            self._add(work)
        self._returning = False
        if len(self._steps) > 1:
            self.edited.emit()

    def _add(self, work: Work) -> None:
        del self._steps[self._now + 1 :]
        dragged = work.scene != self._steps[-1].scene
        if dragged and len(self._steps) > 1 and time.monotonic() < self._dragged_at + DRAG_SECONDS:
            self._steps.pop()
        self._dragged_at = time.monotonic() if dragged else -DRAG_SECONDS
        self._steps = [*self._steps[-MOST_STEPS:], work]
        self._now = len(self._steps) - 1
