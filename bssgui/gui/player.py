"""The window's model: the engine, and the little that only the window knows. Widgets are handed one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from bssgui.engine import commands
from bssgui.engine.client import Engine
from bssgui.engine.cues import Cues
from bssgui.engine.snapshot import Snapshot, Stream
from bssgui.errors import InputError
from bssgui.scenes import Scene
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
from bssgui.ticks import Span

HOLD_SECONDS = 0.4  # for which a talker still counts as speaking, so that lanes do not flicker between words
LEAST_SELECTION = 0.1  # seconds
_OF_THE_INPUT = ("mics", "sources", "array", "direction", "reference_mic", "prime", "fft", "hop")


@dataclass(frozen=True)
class Message:
    """Something for the banner. One with the same `topic` replaces it."""

    text: str
    problem: bool = True
    offer: tuple[str, Callable[[], object]] | None = None  # a button's text, and what it does
    topic: str = "problem"
    standing: bool = False  # it stays true until it is withdrawn, so it does not clear itself


class Player(QObject):
    opened = pyqtSignal()  # another input, or none; see `reconnected`
    changed = pyqtSignal()  # the stream, the settings, the talkers, a name or the selected output
    ticked = pyqtSignal(Snapshot)
    told = pyqtSignal(Message)
    _woken = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings  # what was asked for, which the engine may still be preparing
        self.snapshot = Snapshot()
        self.talkers: tuple[int, ...] = ()  # the outputs in use
        self.selected = 0  # the output whose pattern is emphasised
        self.opening = False
        self.reconnected = False  # the input is the one before again, in a new engine
        self._reconnecting = False
        self._broken = False  # the engine or its sound driver may not answer
        self._used = False  # until then, the settings are those of the command line
        self._last_spoke: dict[int, float] = {}
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)
        self.engine = Engine(wake=self._woken.emit)
        self.send = self.engine.send

    @property
    def stream(self) -> Stream | None:
        return self.snapshot.stream

    @property
    def setup(self) -> Setup | None:
        """What is running."""
        return self.stream.setup if self.stream else None

    @property
    def scene(self) -> Scene | None:
        return self.stream.scene if self.stream else None

    @property
    def outputs(self) -> int:
        """How many there can be; `talkers` has those in use."""
        return self.setup.outputs if self.setup else 0

    @property
    def rest(self) -> int | None:
        """The number under which the Rest is listened to, if there is one."""
        return self.setup.outputs if self.setup and self.setup.has_rest else None

    @property
    def live(self) -> bool:
        return self.stream is not None and self.stream.kind == "live"

    @property
    def seekable(self) -> bool:
        return self.stream is not None and not self.live

    @property
    def selection(self) -> Span | None:
        return self.snapshot.region

    @property
    def carried(self) -> Settings:
        """What the next input starts with: the choices of method, but none that suited only the last."""
        forgotten = list(_OF_THE_INPUT) if self._used else []
        if self.scene and self.scene.method:
            forgotten.append("method")
        return replace(self.settings, **{name: getattr(Settings, name) for name in forgotten})

    def has(self, trait: Trait) -> bool:
        """Whether the running method has one of `MethodInfo.traits`."""
        return self.setup is not None and trait in self.setup.settings.info.traits

    def is_rest(self, output: int | None) -> bool:
        return output is not None and output == self.rest

    def speaking(self, output: int) -> bool:
        return 0 <= self.snapshot.position - self._last_spoke.get(output, -math.inf) < HOLD_SECONDS

    def name(self, output: int | None) -> str:
        """The user's name for it, or in a scene that of its talker, who may have a second lane."""
        if output is None:
            return "Mixture"
        if self.is_rest(output):
            return "Rest"
        if typed := dict(enumerate(self.snapshot.names)).get(output):
            return typed
        scene = self.scene
        talker = _owners(self.snapshot).get(output)
        if scene and talker is not None and talker < len(scene.talkers) and scene.talkers[talker].name:
            name = scene.talkers[talker].name
            return name if self.first_output_of(talker) in (output, None) else f"{name} again"
        if self.has(Trait.EXTRACTS):
            return "The rest" if output else "Talker"
        return f"Source {output + 1}"

    def output_of(self, talker: int) -> int | None:
        """Which output carries one of the scene's talkers, by the scene's references."""
        carried = _carried(self.snapshot)
        return carried.index(talker) if talker in carried else None

    def first_output_of(self, talker: int) -> int | None:
        """The lane that one of the scene's talkers began on, if a move has given them another."""
        owners = _owners(self.snapshot)
        return next((output for output in self.talkers if owners.get(output) == talker), None)

    def rename(self, output: int, name: str) -> None:
        if name.strip() != self.name(output):
            self.send(commands.Rename(output, name.strip()))

    def open(self, opening: commands.Opening) -> None:
        """Start an input. If the engine refuses it, the old one goes on."""
        if self._broken:
            self.close_input()
            self.reconnect()
        self.opening = True
        self._reconnecting = False
        self.send(opening)
        self.changed.emit()

    def rebuild(self, scene: Scene, cues: Cues | None = None) -> None:
        """Go on in a changed room with the same method, and with the same marks and names unless given."""
        settings = replace(scene, method=self.settings.method).settings(self.settings)
        self.restore(replace(settings, sources=self.settings.sources), cues or self.snapshot.cues, scene)

    def restore(self, settings: Settings, cues: Cues, scene: Scene | None) -> None:
        """Go on from the same moment with these, as they once were or are now to be."""
        self.settings = settings
        self.send(commands.Restore(settings, cues, scene))
        self.changed.emit()

    def reconnect(self) -> None:
        self._reconnecting = self.seekable
        self._broken = False
        self.engine.reconnect()

    def close_input(self) -> None:
        self._reconnecting = False
        self.send(commands.Close())

    def configure(self, **changes: Any) -> None:
        """Change some settings, or say why they cannot be."""
        if changes.get("array", True) is None:
            changes["direction"] = None
        try:
            settings = replace(self.settings, **changes)
            if self.stream and settings != self.settings:
                Setup.resolve(settings, self.stream.channels, self.stream.rate)
                self.send(commands.Configure(settings))
                self.told.emit(Message(""))  # a refusal of the last change is out of date
            self.settings = settings
        except InputError as error:
            self.told.emit(Message(str(error)))
        self.changed.emit()

    def listen(self, output: int | None) -> None:
        if output in self.talkers:
            self.selected = output or 0
        elif output not in (None, self.rest):
            return
        self.send(commands.Listen(output))
        self.changed.emit()

    def mark(self, output: int) -> None:
        if self.has(Trait.MARKS) and output in self.talkers:
            self.send(commands.Mark(output))

    def join(self, output: int, into: int) -> None:
        self.send(commands.Join(output, into))
        if self.snapshot.listening == output:
            self.listen(into)

    def drop(self, output: int) -> None:
        self.send(commands.Drop(output))
        if self.snapshot.listening == output:
            self.listen(None)

    def seek(self, time: float) -> None:
        if self.stream and self.stream.duration:
            self.send(commands.Seek(min(max(time, 0), self.stream.duration)))

    def select(self, times: Span | None) -> None:
        """Select what lies between two times, in either order, of a file or a scene."""
        if self.stream and self.stream.duration:
            start, end = sorted(min(max(time, 0), self.stream.duration) for time in times or (0, 0))
            self.send(commands.Select((start, end) if end - start >= LEAST_SELECTION else None))

    def _poll(self) -> None:
        snapshot = self.engine.poll()
        if snapshot is None:
            return
        before = self.snapshot
        self.snapshot = snapshot
        shown = (self.talkers, self.selected, _shown(before))
        another = _number(snapshot) != _number(before)
        self._follow_talkers(another)
        changed = snapshot.stream is not before.stream
        changed |= shown != (self.talkers, self.selected, _shown(snapshot))
        if another:
            self._used = True
            self.reconnected = self._reconnecting and snapshot.stream is not None
            self.settings = self.setup.settings if self.setup else self.settings
            self.opened.emit()
        if any(notice.reconnect for notice in snapshot.notices):
            self._broken = True
            self.opening = False
        if self.engine.settled and snapshot.task is None:  # what runs now is all that will come of it
            running = self.setup.settings if self.setup else self.settings
            changed |= self.opening or running != self.settings
            self.opening = False
            self.settings = running
        if changed:
            self.changed.emit()
        self.ticked.emit(snapshot)

    def _follow_talkers(self, another_input: bool) -> None:
        snapshot = self.snapshot
        if another_input:
            self._last_spoke.clear()
        if snapshot.beams or another_input:  # else a seek is being worked out, and the lanes stay meanwhile
            self.talkers = tuple(talker.output for talker in snapshot.talkers)
        if self.setup and not self.setup.has_rest:
            self.talkers = tuple(range(self.outputs))
        self.talkers = tuple(output for output in self.talkers if output < self.outputs)
        self._last_spoke |= {
            talker.output: snapshot.position for talker in snapshot.talkers if talker.speaking
        }
        if self.selected not in self.talkers:
            self.selected = min(self.talkers, default=0)


def _number(snapshot: Snapshot) -> int | None:
    return snapshot.stream.number if snapshot.stream else None


def _carried(snapshot: Snapshot) -> tuple[int | None, ...]:
    """The scene's talker on each output."""
    return snapshot.timeline.talkers if snapshot.timeline else ()


def _owners(snapshot: Snapshot) -> dict[int, int | None]:
    """The same by output, where a lane that a talker has left, or not yet come to, is still theirs."""
    timeline = snapshot.timeline
    if not (timeline and snapshot.stream and snapshot.stream.setup):
        return {}
    owners = dict(enumerate(timeline.likest)) if snapshot.stream.setup.has_rest else {}
    return owners | {output: talker for output, talker in enumerate(timeline.talkers) if talker is not None}


def _shown(snapshot: Snapshot) -> tuple[object, ...]:
    """What the lanes' names and their number depend on."""
    return snapshot.names, snapshot.listening, _carried(snapshot), _owners(snapshot)
