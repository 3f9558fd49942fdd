"""The page's sound. It has an engine of its own, so that the lanes keep their input meanwhile."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bssgui.audio.choice import Device
from bssgui.engine import commands
from bssgui.engine.client import Engine
from bssgui.engine.comparison.listening import Disown, Hear, OpenTracks
from bssgui.engine.comparison.track import FileTrack


@dataclass(frozen=True)
class Status:
    position: float = 0.0  # seconds, as heard
    playing: bool = False
    silent: str = ""  # why nothing can be heard


class Listener:
    """`status` follows a command at once. `wake` is called, from any thread, when it is time to `poll`."""

    def __init__(self, rate: int, samples: int, scratch: Path, wake: Callable[[], None]) -> None:
        self.status = Status()
        self._engine = Engine(wake)
        self._engine.send(OpenTracks(rate, samples, scratch))

    def poll(self) -> None:
        snapshot = self._engine.poll()
        if snapshot and any(notice.reconnect for notice in snapshot.notices):
            self.status = replace(self.status, playing=False, silent="No sound: the player has stopped")
        elif snapshot and self._engine.settled:  # an older one would make the cursor jump back
            self.status = Status(snapshot.position, snapshot.playing, snapshot.silent)

    def hear(self, track: FileTrack | None) -> None:
        self._engine.send(Hear(track))

    def play(self, playing: bool, speaker: Device | None) -> None:
        self.status = replace(self.status, playing=playing)
        self._engine.send(commands.ChooseSpeaker(speaker))
        self._engine.send(commands.Play(playing))

    def seek(self, time: float) -> None:
        self.status = replace(self.status, position=time)
        self._engine.send(commands.Seek(time))

    def silence(self) -> None:
        """For good. `close` must follow, and may take a while."""
        self._engine.send(Disown())
        self._engine.send(commands.Close())

    def close(self) -> None:
        self._engine.close()
