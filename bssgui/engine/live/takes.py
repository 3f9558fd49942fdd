"""The takes of one microphone: the one that is asked for, the one that runs, and those being finished."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

from bssgui.audio.capture import Capture
from bssgui.audio.saving import set_aside
from bssgui.engine.commands import Record
from bssgui.engine.folder import check_free, holds_run, run_files
from bssgui.engine.live.recorder import Recorder
from bssgui.engine.snapshot import Notice, Take
from bssgui.errors import InputError, explain

FINISH_SECONDS = 3.0


class Takes:
    def __init__(self, capture: Capture) -> None:
        self.wanted: Record | None = None  # it starts once the method is ready
        self._capture = capture
        self._recorders: list[Recorder] = []

    @property
    def current(self) -> Take | None:
        return Take(self._recorders[-1].folder, self._recorders[-1].seconds) if self._recorders else None

    def want(self, command: Record) -> None:
        if self.wanted or self._recording:
            raise InputError("A take is already being recorded.")
        if command.seconds is not None and not 0 < command.seconds < math.inf:
            raise InputError(f"a take must last more than 0 seconds, not {command.seconds:g}")
        check_free(Path(command.folder), command.overwrite, take=True)
        self.wanted, self._folder = command, Path(command.folder)

    def start_wanted(self) -> Recorder:
        command, self.wanted = self.wanted, None
        assert command
        return self._start(self._folder, command.overwrite, command.seconds)

    def start_with_new_settings(self) -> Recorder | None:
        """The take that was waiting for them. Or, as a take has one method, the recording's next part."""
        if self.wanted and self.wanted.afresh:
            return self.start_wanted()
        if not self._recording:
            return None
        parts = (
            self._folder.with_name(f"{self._folder.name} part {number}") for number in itertools.count(2)
        )
        return self._start(next(folder for folder in parts if not holds_run(folder)), False, None)

    def cut_short(self) -> None:
        """The microphone has failed."""
        for recorder in self._recorders:
            recorder.cut_short = recorder.end > self._capture.ring.end

    def ended(self, wait: bool = False) -> Iterator[Notice]:
        """Tell of those that have been finished."""
        for recorder in list(self._recorders):
            if recorder.done.wait(FINISH_SECONDS if wait else 0):
                self._recorders.remove(recorder)
                saved = f"{recorder.seconds:.1f} s in {recorder.folder}"
                if recorder.replaced:
                    saved += f", and kept what it was to replace in {recorder.replaced}"
                if recorder.error:
                    text = f"Recording stopped ({explain(recorder.error)}). Kept the first {saved}"
                    yield Notice(text, folder=recorder.folder)
                else:
                    yield Notice(f"Saved {saved}", "info", folder=recorder.folder)

    @property
    def _recording(self) -> bool:
        return any(recorder.end > self._capture.ring.end for recorder in self._recorders)

    def _start(self, folder: Path, overwrite: bool, seconds: float | None) -> Recorder:
        check_free(folder, overwrite, take=True)
        folder.mkdir(parents=True, exist_ok=True)
        earlier = run_files(folder, take=True)
        replaced = set_aside(folder, earlier) if earlier else None
        self._recorders.append(Recorder(self._capture, folder, seconds, replaced))
        return self._recorders[-1]
