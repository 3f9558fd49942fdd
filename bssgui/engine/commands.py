"""What the engine can be told. Times are in seconds from the input's start; sources count from 0.

A command that cannot be obeyed changes nothing, and comes back as a `Notice`.
"""

from dataclasses import dataclass, field
from pathlib import Path

from bssgui.audio.choice import Device, Microphone
from bssgui.audio.raw import RawFormat
from bssgui.engine.cues import Cues
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
lazy from bssgui.scenes.scene import Scene


class Command:
    """Anything that `Engine.send` takes."""


@dataclass(frozen=True)
class OpenFiles(Command):
    """One multichannel file or one mono file per microphone, paused at the start.

    A take is named by its folder or its run.json; `find_take` gives the settings and cues that repeat it.
    """

    paths: tuple[Path, ...]
    settings: Settings
    cues: Cues = field(default_factory=Cues)
    raw: RawFormat | None = None  # for files with no header


@dataclass(frozen=True)
class OpenScene(Command):
    """A virtual room. It plays, seeks and takes marks like a file, and is scored."""

    scene: Scene
    settings: Settings
    cues: Cues = field(default_factory=Cues)


@dataclass(frozen=True)
class EditScene(Command):
    """Swap in a scene that sounds the same before `since`. It may be sent on every mouse move."""

    scene: Scene
    since: float = 0.0


@dataclass(frozen=True)
class Restore(Command):
    """Give the open file or scene these instead: for undo, redo, and any change to the room.

    The playhead, what is listened to and `Stream.number` stay. Marks and names stay with their people.
    """

    settings: Settings
    cues: Cues
    scene: Scene | None = None


@dataclass(frozen=True)
class OpenMicrophone(Command):
    """Capture and separate, muted. Without settings, only meter the raw channels."""

    microphone: Microphone
    settings: Settings | None


@dataclass(frozen=True)
class JudgeChannels(Command):
    """While only metering, report faults of these channels alone: the others are not microphones."""

    mics: tuple[int, ...]


@dataclass(frozen=True)
class Close(Command):
    """Finish any take, and let go of the input."""


@dataclass(frozen=True)
class Configure(Command):
    """Change method or settings. The old ones play on until `Stream.setup` shows the new."""

    settings: Settings


@dataclass(frozen=True)
class Play(Command):
    """Play or pause. At the end, playing starts from the beginning."""

    playing: bool = True


@dataclass(frozen=True)
class Seek(Command):
    time: float


@dataclass(frozen=True)
class Loop(Command):
    looping: bool


@dataclass(frozen=True)
class Select(Command):
    """Choose the start and end of a stretch to loop and score; None is all of the input."""

    region: tuple[float, float] | None


@dataclass(frozen=True)
class Listen(Command):
    source: int | None  # None is the mixture, and `Setup.outputs` the Rest


@dataclass(frozen=True)
class Tap(Command):
    """Fill `Snapshot.sound`, or stop doing so."""

    on: bool


@dataclass(frozen=True)
class Mute(Command):
    muted: bool


@dataclass(frozen=True)
class SetGain(Command):
    decibels: float


@dataclass(frozen=True)
class ChooseSpeaker(Command):
    device: Device | None  # None is the system's default


@dataclass(frozen=True)
class Mark(Command):
    """The Moved button."""

    source: int
    time: float | None = None  # None is now


@dataclass(frozen=True)
class MoveMark(Command):
    """Not for live input. A detector's mark becomes the user's."""

    mark: Event
    time: float


@dataclass(frozen=True)
class RemoveMark(Command):
    """Not for live input."""

    mark: Event


@dataclass(frozen=True)
class Rename(Command):
    source: int
    name: str  # empty for none


@dataclass(frozen=True)
class Join(Command):
    """Two lanes are one person, whom `into` carries: throughout a file, and live from now on."""

    source: int
    into: int


@dataclass(frozen=True)
class Drop(Command):
    """A lane is nobody, and its sound goes to the Rest: throughout a file, and live from now on."""

    source: int


@dataclass(frozen=True)
class Aim(Command):
    """From now on, extract whoever is at `azimuth` degrees. None lets the method choose."""

    azimuth: float | None


@dataclass(frozen=True)
class Export(Command):
    """Write the whole file's or scene's outputs, as `bssgui separate` does."""

    folder: Path
    overwrite: bool = False
    best: bool = False  # learn from the whole file first, if the method can, whatever is being played
    region: tuple[float, float] | None = None  # write only this stretch
    format: str = "wav"  # one of `audio.writer.FORMATS`
    filters: bool = False  # also write the filters and beampatterns over time


@dataclass(frozen=True)
class Record(Command):
    """Start a take of the live input."""

    folder: Path
    seconds: float | None = None
    overwrite: bool = False
    afresh: bool = False  # forget what has been learnt, so that the outputs follow from the take alone


@dataclass(frozen=True)
class StopRecording(Command):
    pass


@dataclass(frozen=True)
class KeepLast(Command):
    """Save the last 30 s of the live input and of what it was separated into."""

    folder: Path
    overwrite: bool = False


@dataclass(frozen=True)
class Replay(Command):
    """Play the last seconds of live sound aloud: the mixture, then each talker who spoke in them.

    Capture goes on, and the separator learns nothing until the room is quiet again.
    """

    seconds: float = 6.0


@dataclass(frozen=True)
class StopReplay(Command):
    pass


@dataclass(frozen=True)
class Cancel(Command):
    """Give up the work that `Snapshot.task` shows."""


@dataclass(frozen=True)
class ListDevices(Command):
    """Fill `Snapshot.devices`. New devices are found only while none is open."""


Opening = OpenFiles | OpenScene | OpenMicrophone
Preference = ChooseSpeaker | SetGain | Loop  # these hold for every input
