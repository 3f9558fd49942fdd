"""In a simulated room, says what to listen for, and when to press Moved for whom."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import pyqtSignal

from bssgui.engine.snapshot import Snapshot
from bssgui.gui.banner import Strip
from bssgui.gui.player import Message, Player
from bssgui.scenes import Move, Scene
from bssgui.separation.methods import Trait
from bssgui.ticks import clock

LEARNING_SECONDS = 5
WARNING_SECONDS = 6  # of countdown before a move
PROMPT_SECONDS = 6  # for which it asks for the click
REVIEW_SECONDS = 14

Advice = tuple[str, tuple[str, Callable[[], object]] | None]


class Coach(Strip):
    wants = pyqtSignal(object)  # the output whose Moved button is due, or None
    comparison_wanted = pyqtSignal()

    def __init__(self, player: Player) -> None:
        super().__init__("Demo guide")
        self._player = player
        self._scene: Scene | None = None
        self._moves: list[Move] = []
        self._closed = False
        self._due: int | None = None
        player.opened.connect(self._reopen)
        player.ticked.connect(self._tick)

    def dismiss(self) -> None:
        self._closed = True
        self._tick(self._player.snapshot)

    def _reopen(self) -> None:
        self._closed = False

    def _tick(self, snapshot: Snapshot) -> None:
        scene = None if self._closed else self._player.scene
        if scene is not self._scene:
            self._scene, self._moves = scene, scene.moves() if scene else []
        self._due = None
        if scene is None:
            self.display(None)
        else:
            advise = self._on_extraction if self._player.has(Trait.EXTRACTS) else self._on_separation
            text, offer = advise(scene, snapshot)
            self.display(Message(text, False, offer))
        self.wants.emit(self._due)

    def _on_extraction(self, scene: Scene, snapshot: Snapshot) -> Advice:
        if snapshot.listening is None:
            text = "This is the mixture. Click lane 1 to hear the talker alone, and lane 2 for the rest."
            return text, ("Hear the talker", partial(self._player.listen, 0))
        if self._player.has(Trait.SWITCHING):
            text = (
                "Several filters share out the path; the active one is filled in. Click a direction to aim."
            )
        else:
            text = (
                "One filter has to serve the talker's whole path. Switching CSV shares it out among several."
            )
        return text, ("Compare methods", self.comparison_wanted.emit)

    def _on_separation(self, scene: Scene, snapshot: Snapshot) -> Advice:
        now = snapshot.position
        last = next((move for move in reversed(self._moves) if move.start <= now), None)
        coming = next((move for move in self._moves if move.start > now), None)
        if (
            coming
            and coming.start - now <= WARNING_SECONDS
            and not (last and now < last.start + PROMPT_SECONDS)
        ):
            text = f"{scene.names[coming.talker]} {coming.kind}s in {math.ceil(coming.start - now)} s."
            output = self._button_for(coming)
            return text + ("" if output is None else f" Get ready to press {self._button(output)}."), None
        if last and now < last.start + REVIEW_SECONDS:
            return self._after(last, scene.names[last.talker], snapshot), None
        if now < LEARNING_SECONDS:
            return (
                "Everyone talks at once. The separator starts from nothing: watch the lanes come apart.",
                None,
            )
        listen = "Click a lane to hear that talker alone."
        if coming:
            skip = partial(self._player.seek, coming.start - WARNING_SECONDS)
            text = f"{listen} At {clock(coming.start)}, {scene.names[coming.talker]} {coming.kind}s."
            return text, (f"Skip to the {coming.kind}", skip)
        text = f"{listen} To move someone yourself, drag them in the Room tab."
        return text, ("Compare methods", self.comparison_wanted.emit)

    def _after(self, move: Move, name: str, snapshot: Snapshot) -> str:
        output = self._button_for(move)
        if output is None:
            manner = (
                ""
                if self._player.has(Trait.MARKS)
                else " This method takes no marks: it relearns every filter."
            )
            return f"{name} has moved.{manner} Watch the score on the timeline."
        marks = {
            mark.by: mark.time - move.start
            for mark in reversed(snapshot.marks)
            if mark.source == output and move.start - 2 <= mark.time <= snapshot.position + 0.5
        }
        if "user" in marks:
            return f"Following {name}. Watch the other beams swing their nulls around, and the score recover."
        if snapshot.position < move.start + PROMPT_SECONDS:
            self._due = output
            also = " The detector has noticed too, but your click always wins." * ("detector" in marks)
            return f"Now! {name} has moved: press {self._button(output)}.{also}"
        if "detector" in marks:
            return f"Nobody clicked, but the detector noticed that {name} moved, and the separator followed."
        return f"{name} moved and was not marked, so recovery is slow. Seek back to try again."

    def _button_for(self, move: Move) -> int | None:
        return self._player.output_of(move.talker) if self._player.has(Trait.MARKS) else None

    @staticmethod
    def _button(output: int) -> str:
        return f"Moved on lane {output + 1} (key {output + 1})"
