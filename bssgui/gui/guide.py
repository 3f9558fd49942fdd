"""In a simulated room, says what to listen for, and when to press Moved for whom."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from bssgui.gui.player import Player
from bssgui.scenes import Scene, TrueMove
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup
from bssgui.ticks import clock

LEARNING_SECONDS = 5
GREETING_SECONDS = 4  # after someone first speaks
WARNING_SECONDS = 6  # of countdown before a move
PROMPT_SECONDS = 6  # for which it asks for the click
REVIEW_SECONDS = 14
LISTEN = "Click a lane to hear that talker alone."


@dataclass(frozen=True)
class Advice:
    text: str
    offer: tuple[str, Callable[[], object]] | None = None
    due: int | None = None  # the output whose Moved button should be pressed now


class Guide:
    """It knows the scene's script, which the separator does not."""

    def __init__(self, player: Player, scene: Scene, compare: Callable[[], object]) -> None:
        self.scene = scene
        self._player = player
        self._compare = ("Compare methods", compare)
        self._lanes: dict[tuple[TrueMove, Setup | None], int | None] = {}
        arrivals = [(talker.next_heard(0), index) for index, talker in enumerate(scene.talkers)]
        self._arrivals = sorted((time, index) for time, index in arrivals if time is not None)
        # A move in silence can be marked only once the talker is heard again.
        moves = [(scene.talkers[move.talker].next_heard(move.start), move) for move in scene.moves()]
        self._moves = [(heard, move) for heard, move in moves if heard is not None]
        self._moves.sort(key=itemgetter(0))

    def advise(self) -> Advice:
        if self._player.has(Trait.EXTRACTS):
            return self._on_extraction()
        now = self._player.snapshot.position
        past = [(heard, move) for heard, move in self._moves if heard <= now]
        coming = next(((heard, move) for heard, move in self._moves if heard > now), None)
        since = now - past[-1][0] if past else math.inf
        if coming and coming[0] - now <= WARNING_SECONDS and since >= PROMPT_SECONDS:
            return self._before(*coming)
        if since < REVIEW_SECONDS:
            return self._after(*past[-1])
        if opening := self._on_arrival(now):
            return opening
        if not coming:
            return Advice(f"{LISTEN} To move someone yourself, drag them in the Room tab.", self._compare)
        heard, move = coming
        noun, verb = ("move", "changes seats") if heard > move.start else (move.kind, f"{move.kind}s")
        skip = (f"Skip to the {noun}", partial(self._player.seek, heard - WARNING_SECONDS))
        return Advice(f"{LISTEN} At {clock(move.start)}, {self.scene.names[move.talker]} {verb}.", skip)

    def _on_extraction(self) -> Advice:
        if self._player.snapshot.listening is None:
            text = "This is the mixture. Click lane 1 to hear the talker alone, and lane 2 for the rest."
            return Advice(text, ("Hear the talker", partial(self._player.listen, 0)))
        if not self._player.has(Trait.SWITCHING):
            text = "One filter has to serve the talker's whole path. Switching CSV shares it among several."
        elif not self._player.has(Trait.ONLINE):
            text = "Several filters share out the path, and the active one is filled in."
        elif all(move.kind == "jump" for _, move in self._moves):
            text = "Each seat gets a filter of its own (A, B), which takes over when the talker is back."
        else:
            text = "The filter follows the talker; on a steady walk, switching adds little live."
        return Advice(text, self._compare)

    def _on_arrival(self, now: float) -> Advice | None:
        if not self.scene.has_turns:
            text = "Everyone talks at once. The separator starts from nothing: watch the lanes come apart."
            return Advice(text) if now < LEARNING_SECONDS else None
        arrived = [(time, talker) for time, talker in self._arrivals if time <= now]
        if not arrived:
            return Advice("The room is empty. The separator is not told how many will come, or from where.")
        time, talker = arrived[-1]
        name = self.scene.names[talker]
        if now > time + GREETING_SECONDS:
            return None
        if len(arrived) == 1:
            return Advice(f"{name} speaks first. Watch for their lane; the room's noise goes to Rest.")
        if sum(other.speaks(time + 0.5) for other in self.scene.talkers) > 1:
            return Advice(f"{name} interrupts. Click each lane in turn, to hear the two apart.")
        return Advice(f"{name} speaks for the first time. Those who are silent dim, and keep their lanes.")

    def _before(self, heard: float, move: TrueMove) -> Advice:
        name = self.scene.names[move.talker]
        seconds = math.ceil(heard - self._player.snapshot.position)
        if heard > move.start:
            text = f"{name} changes seats in silence, and speaks again in {seconds} s."
        else:
            text = f"{name} {move.kind}s in {seconds} s."
        output = self._button_for(heard, move)
        return Advice(text if output is None else f"{text} Get ready to press {_button(output)}.")

    def _after(self, heard: float, move: TrueMove) -> Advice:
        name = self.scene.names[move.talker]
        snapshot = self._player.snapshot
        output = self._button_for(heard, move)
        if output is None:
            manner = "" if self._player.has(Trait.MARKS) else " This method takes no marks."
            return Advice(f"{name} has moved.{manner} Watch the score on the timeline.")
        markers = {
            mark.by
            for mark in snapshot.marks
            if mark.source == output and move.start - 2 <= mark.time <= snapshot.position + 0.5
        }
        if "user" in markers:
            return Advice(
                f"Following {name}. On the beampatterns, dashes show each pattern before your click: "
                f"watch the other outputs' nulls swing to {name}'s new place."
            )
        if snapshot.position < heard + PROMPT_SECONDS:
            also = " The detector has noticed too, but your click always wins." if markers else ""
            return Advice(f"Now! {name} has moved: press {_button(output)}.{also}", due=output)
        if markers:
            text = f"Nobody clicked, but the detector noticed that {name} moved, and the separator followed."
            return Advice(text)
        return Advice(
            f"{name} moved and was not marked. If they now have a second lane, join the two with ⋮, "
            "or seek back and press Moved."
        )

    def _button_for(self, heard: float, move: TrueMove) -> int | None:
        """The mover's lane from before the move, since afterwards their voice may have opened another."""
        player = self._player
        key = (move, player.setup)
        if player.snapshot.position < heard or self._lanes.get(key) is None:
            find = player.output_of if player.snapshot.position < heard else player.first_output_of
            self._lanes[key] = find(move.talker)
        output = self._lanes[key]
        return output if player.has(Trait.MARKS) and output in player.talkers else None


def _button(output: int) -> str:
    return f"Moved on lane {output + 1} (key {output + 1})"
