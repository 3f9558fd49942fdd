"""The handle on an engine, which runs in a process of its own so that drawing never delays sound."""

from collections.abc import Callable
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, Self

from bssgui.engine import commands
from bssgui.engine.child import EXIT_SECONDS, Child
from bssgui.engine.commands import Command
from bssgui.engine.snapshot import Notice, Snapshot

RECONNECT_SECONDS = 0.5  # for the old process to end; it does so without waiting for any device
NEXT = "next"  # asks for one more snapshot


class Engine:
    """Commands go in and snapshots come out. Only `close` ever waits for long.

    The engine makes a snapshot only once the last has been taken, and only if something changed.
    `wake` is called, from another thread, when one is ready.
    """

    def __init__(self, wake: Callable[[], None] = lambda: None) -> None:
        self.snapshot = Snapshot()  # the newest that `poll` returned
        self._wake = wake
        self._opening: commands.Opening | None = None
        self._preferences: dict[type, Command] = {}
        self._start()

    def send(self, command: Command) -> None:
        if isinstance(command, commands.Opening):
            self._opening = command
        elif isinstance(command, commands.Close):
            self._opening = None
        elif isinstance(command, commands.Preference):
            self._preferences[type(command)] = command
        self._sent += 1
        self._child.send(command)

    def poll(self, timeout: float = 0.0) -> Snapshot | None:
        """The next snapshot, or None if nothing has changed."""
        try:
            changes = self._inbox.get(timeout=timeout)
        except Empty:
            return None
        self._child.send(NEXT)
        self.snapshot = replace(self.snapshot, **{"columns": None, "notices": (), "sound": None, **changes})
        return self.snapshot

    @property
    def settled(self) -> bool:
        """Whether the newest snapshot follows every command sent. Until then it may show old values."""
        return self.snapshot.obeyed == self._sent

    @property
    def pid(self) -> int:
        return self._child.pid

    def reconnect(self) -> None:
        """Start afresh, which is the only way out of a hung sound driver, and open the same input."""
        last, opening = self.snapshot, self._opening
        self._child.close(EXIT_SECONDS if last.take else RECONNECT_SECONDS)
        self.snapshot = replace(last, obeyed=-1)
        self._start()
        for preference in list(self._preferences.values()):
            self.send(preference)
        if opening is None:
            return
        if last.stream and last.stream.setup:
            opening = replace(opening, settings=last.stream.setup.settings)
        if isinstance(opening, commands.OpenScene) and last.stream and last.stream.scene:
            opening = replace(opening, scene=last.stream.scene)
        if isinstance(opening, commands.OpenMicrophone):
            self.send(opening)
        else:
            self.send(replace(opening, cues=last.cues))
            self.send(commands.Seek(last.position))

    def close(self) -> None:
        """Finish any take and end the process. It also ends by itself if this one dies."""
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        self._sent = 0
        self._inbox: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._child = Child("bssgui.engine.process", self._deliver, self._report_death)
        self._child.send(NEXT)

    def _deliver(self, changes: dict[str, Any]) -> None:
        self._inbox.put(changes)
        self._wake()

    def _report_death(self) -> None:
        notice = Notice("The audio engine stopped. Whatever was recorded so far is safe.", reconnect=True)
        self._deliver({"notices": (notice,), "playing": False, "task": None, "take": None})
