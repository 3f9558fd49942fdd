"""The window's model: the engine, and the little that only the window knows. Widgets are handed one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from bssgui.engine import commands
from bssgui.engine.client import Engine
from bssgui.engine.snapshot import Snapshot, Stream
from bssgui.errors import InputError
from bssgui.scenes import Scene
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

_OF_THE_INPUT = ("mics", "sources", "array", "direction", "reference_mic", "prime", "fft", "hop")


@dataclass(frozen=True)
class Message:
    """Something for the banner. One with the same `topic` replaces it."""

    text: str
    problem: bool = True
    offer: tuple[str, Callable[[], object]] | None = None  # a button's text, and what it does
    topic: str = "problem"


class Player(QObject):
    opened = pyqtSignal()  # another input, or none
    leaving = pyqtSignal()  # the input is about to be closed or replaced
    changed = pyqtSignal()  # the stream, the settings, a name or the selection
    ticked = pyqtSignal(Snapshot)
    told = pyqtSignal(Message)
    _woken = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings  # what was asked for, which the engine may still be preparing
        self.snapshot = Snapshot()
        self.names: dict[int, str] = {}  # those that the user typed
        self.selected = 0  # the output whose pattern is emphasised
        self.opening = False
        self._broken = False  # the engine or its sound driver may not answer
        self._used = False  # until then, the settings are those of the command line
        self._next_names: dict[int, str] = {}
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
        return self.setup.outputs if self.setup else 0

    @property
    def live(self) -> bool:
        return self.stream is not None and self.stream.kind == "live"

    @property
    def seekable(self) -> bool:
        return self.stream is not None and not self.live

    @property
    def carried(self) -> Settings:
        """What the next input starts with: the choices of method, but none that suited only the last."""
        forgotten = _OF_THE_INPUT * self._used + ("method",) * bool(self.scene and self.scene.method)
        return replace(self.settings, **{name: getattr(Settings, name) for name in forgotten})

    def has(self, trait: Trait) -> bool:
        """Whether the running method has one of `MethodInfo.traits`."""
        return self.setup is not None and trait in self.setup.settings.info.traits

    def name(self, output: int | None) -> str:
        """The user's name for it, or in a scene that of the talker whom it carries."""
        if output is None:
            return "Mixture"
        if self.names.get(output):
            return self.names[output]
        scene, talker = (
            self.scene,
            dict(enumerate(_talkers(self.snapshot))).get(output),
        )
        if scene and talker is not None and talker < len(scene.talkers) and scene.talkers[talker].name:
            return scene.talkers[talker].name
        return (
            ("Talker", "The rest")[output]
            if self.has(Trait.EXTRACTS) and output < 2
            else f"Source {output + 1}"
        )

    def output_of(self, talker: int) -> int | None:
        """Which output carries one of the scene's talkers, by the scene's references."""
        talkers = _talkers(self.snapshot)
        return talkers.index(talker) if talker in talkers else None

    def rename(self, output: int, name: str) -> None:
        if name.strip() != self.name(output):
            self.names[output] = name.strip()
        self.changed.emit()

    def open(self, opening: commands.Opening, names: Sequence[str] = ()) -> None:
        """Start an input. If the engine refuses it, the old one goes on."""
        self.leaving.emit()
        if self._broken:
            self.close_input()
            self.reconnect()
        self.opening, self._next_names = True, dict(enumerate(names))
        self.send(opening)
        self.changed.emit()

    def rebuild(self, scene: Scene) -> None:
        """Go on from the same moment, with the same method, in a changed room."""
        self.open(
            commands.OpenScene(scene, replace(scene, method=self.settings.method).settings(self.settings))
        )
        self.send(commands.Seek(self.snapshot.position))
        self.send(commands.Play(self.snapshot.playing))

    def reconnect(self) -> None:
        self._next_names, self._broken = self.names, False
        self.engine.reconnect()

    def close_input(self) -> None:
        self.leaving.emit()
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
            self.settings = settings
        except InputError as error:
            self.told.emit(Message(str(error)))
        self.changed.emit()

    def listen(self, output: int | None) -> None:
        if output is None or output < self.outputs:
            self.send(commands.Listen(output))
            self.selected = self.selected if output is None else output
            self.changed.emit()

    def mark(self, output: int) -> None:
        if self.has(Trait.MARKS) and output < self.outputs:
            self.send(commands.Mark(output))

    def seek(self, time: float) -> None:
        if self.stream and self.stream.duration:
            self.send(commands.Seek(min(max(time, 0), self.stream.duration)))

    def _poll(self) -> None:
        snapshot = self.engine.poll()
        if snapshot is None:
            return
        before, self.snapshot = self.snapshot, snapshot
        changed = snapshot.stream is not before.stream or _talkers(snapshot) != _talkers(before)
        if self.selected >= self.outputs:
            self.selected = 0
        if _number(snapshot) != _number(before):
            self.names, self._used = self._next_names, True
            self.settings = self.setup.settings if self.setup else self.settings
            self.opened.emit()
        if any(notice.reconnect for notice in snapshot.notices):
            self._broken, self.opening = True, False
        if self.engine.settled and snapshot.task is None:  # what runs now is all that will come of it
            running = self.setup.settings if self.setup else self.settings
            changed |= self.opening or running != self.settings
            self.opening, self.settings = False, running
        if changed:
            self.changed.emit()
        self.ticked.emit(snapshot)


def _number(snapshot: Snapshot) -> int | None:
    return snapshot.stream.number if snapshot.stream else None


def _talkers(snapshot: Snapshot) -> tuple[int | None, ...]:
    return snapshot.timeline.talkers if snapshot.timeline else ()
