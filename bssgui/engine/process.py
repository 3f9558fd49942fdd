"""The engine's own process: obey commands, and answer each request with what has changed."""

import gc
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import fields, replace
from queue import Empty
from typing import Any

from bssgui.audio.choice import Device
from bssgui.audio.devices import list_devices
from bssgui.engine import commands
from bssgui.engine.child import Parent
from bssgui.engine.client import NEXT
from bssgui.engine.commands import Command
from bssgui.engine.comparison.listening import Listening, OpenTracks
from bssgui.engine.cues import Cues
from bssgui.engine.job import Job
from bssgui.engine.live.microphone import LiveInput, open_microphone
from bssgui.engine.open_input import MOST_NOTICES, OpenInput, notice_of
from bssgui.engine.playback.player import Playback, open_files, open_scene
from bssgui.engine.snapshot import Beams, Meters, Notice, Snapshot, Stream, Task, Timeline, lane_count
from bssgui.errors import InputError
from bssgui.system import silence_libraries

FRAME_SECONDS, SPARING_FRAME_SECONDS, IDLE_SECONDS = 1 / 60, 1 / 15, 0.25
ALERT_SECONDS = 0.5  # after a command, before the engine may idle
DEVICE_PATIENCE = 8.0  # seconds for the sound system to answer
GAIN_RANGE = (-80.0, 40.0)
_INTERRUPTING = commands.Opening | commands.Close | commands.Cancel
_NOTHING = {field.name: getattr(Snapshot(), field.name) for field in fields(Snapshot)}
_SILENCE = "The sound system does not answer. Check the device, then reconnect."


class Server:
    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._source: OpenInput | None = None
        self._opening: Job[OpenInput] | None = None
        self._opening_device = False
        self._listing: Job[list[Device]] | None = None
        self._saving: list[Job[Notice]] = []  # these outlast the input that they are of
        self._waiting: deque[Command] = deque()  # for the input that is being opened
        self._notices: deque[Notice] = deque(maxlen=MOST_NOTICES)
        self._state: dict[str, Any] = {"obeyed": 0, "gain": 0.0, "looping": False}
        self._surprises: deque[str] = deque(maxlen=8)  # told once, since a bug may strike every frame
        self._speaker: Device | None = None
        self._sent: dict[str, Any] = {}

    def run(self) -> None:
        asked, due, alert_until = False, 0.0, 0.0
        while True:
            try:
                message = self._parent.inbox.get(timeout=max(0, due - time.perf_counter()))
            except Empty:
                message = Empty
            if message is Empty:
                self._guarded(self._refresh)
                asked = asked and not self._guarded(self._publish)
                pause = self._pause(time.perf_counter() < alert_until)
                due = max(due + pause, time.perf_counter() + pause / 4)
            elif message is None:
                return self._finish()
            elif message == NEXT:
                asked = True
            else:
                self._receive(message)
                alert_until = time.perf_counter() + ALERT_SECONDS
                due = min(due, time.perf_counter() + FRAME_SECONDS / 4)

    def _pause(self, alert: bool) -> float:
        if self._sent.get("shedding"):
            return SPARING_FRAME_SECONDS
        busy = self._opening or self._listing or self._saving or (self._source and self._source.busy)
        return FRAME_SECONDS if alert or busy else IDLE_SECONDS

    def _guarded(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except Exception as error:
            if isinstance(error, InputError | OSError) or repr(error) not in self._surprises:
                self._notices.append(notice_of(error))
                self._surprises.append(repr(error))
            return None

    def _receive(self, command: Command) -> None:
        if self._opening and not isinstance(command, _INTERRUPTING):
            self._waiting.append(command)
            return
        was_opening = self._opening
        if was_opening:
            was_opening.cancel()
            self._stop_opening(succeeded=False)
        if not (was_opening and isinstance(command, commands.Cancel)):
            self._guarded(self._obey, command)
        self._state["obeyed"] += 1

    def _obey(self, command: Command) -> None:
        source = self._source
        match command:
            case commands.OpenFiles():
                self._open("Opening", lambda: open_files(command))
            case commands.OpenScene():
                self._open("Building the room", lambda: open_scene(command))
            case OpenTracks():
                self._use(Listening(command))
            case commands.OpenMicrophone():
                if isinstance(source, LiveInput):  # it may hold the very device
                    self._use(None)
                self._open("Opening the microphone", lambda: open_microphone(command), device=True)
            case commands.Close():
                self._use(None)
            case commands.ListDevices():
                self._listing = Job(Task("Looking for sound devices"), lambda report: list_devices())
            case commands.SetGain(decibels):
                self._state["gain"] = min(max(GAIN_RANGE[0], decibels), GAIN_RANGE[1])
            case commands.Loop(looping):
                self._state["looping"] = looping
            case commands.ChooseSpeaker(device):
                self._speaker = device
            case commands.Cancel() if self._saving and self._saving[-1].task.cancellable:
                self._saving.pop().cancel()
            case _ if source is None:
                pass
            case commands.Listen(output):
                source.listening = output
            case commands.Mute(muted):
                source.muted = muted
            case commands.Tap(on):
                source.tapped = on
            case commands.Restore() if isinstance(source, Playback) and _is_other_room(command, source):
                self._open("Building the room", lambda: source.rebuilt(command))
            case commands.Export() if isinstance(source, Playback):
                self._saving.append(source.export(command))
            case commands.KeepLast() if isinstance(source, LiveInput):
                self._saving.append(source.keep_last(command))
            case _:
                source.obey(command)

    def _open(self, label: str, make: Callable[[], OpenInput], device: bool = False) -> None:
        self._opening = Job(
            Task(label, cancellable=True), lambda report: make(), lambda source: source.close()
        )
        self._opening_device = device

    def _use(self, source: OpenInput | None) -> None:
        old, self._source = self._source, source
        if old:
            old.close()
            self._notices.extend(old.notices)
            del old
            gc.unfreeze()
            gc.collect()

    def _refresh(self) -> None:
        if self._sent.get("task"):
            gc.freeze()  # sweeping all that numba loads would stop the sound for a tenth of a second
        self._finish_opening()
        if self._listing and (self._listing.done or self._listing.age > DEVICE_PATIENCE):
            job, self._listing, self._state["devices"] = self._listing, None, ()
            if not job.done:
                raise InputError(_SILENCE)
            self._state["devices"] = tuple(job.result())
        for saved in [job for job in self._saving if job.done]:
            self._saving.remove(saved)
            self._notices.append(saved.result())
        if source := self._source:
            source.speaker.device = self._speaker
            source.speaker.playhead.gain = 10 ** (self._state["gain"] / 20) if source.audible else 0
            source.speaker.playhead.looping = self._state["looping"]
            self._guarded(source.refresh)
            setup = source.stream.setup
            lanes = lane_count(setup) if setup else 1
            if source.listening is not None and not 0 < source.listening + 1 < lanes:
                source.listening = None
            while source.notices:
                self._notices.append(source.notices.popleft())
            if source.failed:
                self._use(None)

    def _finish_opening(self) -> None:
        job = self._opening
        if not job or not (job.done or (self._opening_device and job.age > DEVICE_PATIENCE)):
            return
        try:
            if not job.done:
                job.cancel()
                raise InputError(_SILENCE)
            self._use(job.result())
        except Exception as error:
            self._notices.append(notice_of(error, reconnect=self._opening_device))
            self._stop_opening(succeeded=False)
        else:
            self._stop_opening(succeeded=True)

    def _stop_opening(self, succeeded: bool) -> None:
        """Obey the commands that waited, but not, on the old input, those that were meant for the new."""
        self._opening, waiting, self._waiting = None, self._waiting, deque()
        for command in waiting:
            if self._opening:  # one of them has begun another
                self._waiting.append(command)
                continue
            if succeeded or isinstance(command, commands.Preference | commands.ListDevices):
                self._guarded(self._obey, command)
            self._state["obeyed"] += 1

    def _publish(self) -> bool:
        state = {**_NOTHING, **self._state}
        if source := self._source:
            state |= {"stream": source.stream, "listening": source.listening, "muted": source.muted}
            state |= self._guarded(source.describe) or {}
            state["silent"] = source.speaker.problem
        jobs = [job for job in (self._opening, *reversed(self._saving), self._listing) if job]
        state["task"] = jobs[0].task if jobs else state["task"]
        if any(job.task.saving for job in jobs):
            state["task"] = replace(state["task"], saving=True)
        state["notices"] = tuple(self._notices)
        self._notices.clear()
        changes = {
            name: value for name, value in state.items() if not _same(value, self._sent.get(name, ...))
        }
        self._sent = {**state, "columns": None, "notices": (), "sound": None}
        if changes:
            self._parent.send(changes)
        return bool(changes)

    def _finish(self) -> None:
        if self._source:
            self._guarded(self._source.close)
        for job in self._saving:
            job.cancel()
            job.join(1.5)


def _is_other_room(command: commands.Restore, source: OpenInput) -> bool:
    return bool(command.scene and source.stream.scene and command.scene != source.stream.scene)


def _same(one: object, other: object) -> bool:
    by_identity = one is None or other is None or isinstance(one, Stream | Meters | Beams | Timeline | Cues)
    return one is other if by_identity else one == other


def main() -> None:
    sys.setswitchinterval(0.0005)  # how long an audio callback may have to wait for another thread
    parent = Parent()
    silence_libraries()
    try:
        Server(parent).run()
    finally:
        parent.exit()


if __name__ == "__main__":
    main()
