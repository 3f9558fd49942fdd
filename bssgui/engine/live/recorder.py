"""Write a take as it happens, on a thread of its own, so that at any moment the folder holds a whole one."""

import math
import shutil
import threading
import uuid
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.saving import busy
from bssgui.audio.writer import WaveWriter
from bssgui.engine.cues import SEATING_SECONDS, Cues, Name
from bssgui.engine.folder import INPUT, STATE, Run, write_run
from bssgui.engine.people import Seating
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.recognition import basis_of
from bssgui.engine.results import DIRECTION_SECONDS, Results, talkers_in
from bssgui.engine.state import save_state
from bssgui.errors import InputError
from bssgui.separation.method import View
from bssgui.separation.setup import Setup
from bssgui.separation.turns import TurnLog

WRITE_SECONDS = 0.1
TURNS_PER_SECOND = 2000  # talkers.rttm is written whole each second, and less often once it has this many
MOST_VIEWS = 30  # that may wait for a slow disk
TOO_SLOW = "the disk is too slow"


class Recorder:
    """The input comes straight from the capture's ring, so that no trouble in the separation can lose it.

    Samples are numbered as in that ring. The separation's thread calls `begin`, `add`, `see` and `finish`.
    """

    def __init__(self, capture: Capture, folder: Path, seconds: float | None, replaced: Path | None) -> None:
        """The folder `replaced` holds an earlier take, which goes only once this one has ended as planned."""
        self.folder = folder
        self.replaced = replaced
        self.cut_short = False
        self.start = self.written = 0
        self.end = math.inf  # where it is to stop
        self.run: Run | None = None  # to be replaced whenever there is news
        self.error: Exception | None = None
        self.done = threading.Event()
        self._capture = capture
        self._length = math.inf if seconds is None else max(1, round(seconds * capture.rate))
        self._outputs: deque[np.ndarray] = deque()
        self._views: deque[tuple[float, View]] = deque(maxlen=MOST_VIEWS)
        self._identity = ""  # of state.npz, once that is whole
        self._seen = 0.0  # the time of the last view
        self._seatings: list[Seating] = []
        self._results: Results | None = None
        self._finished = threading.Event()
        self._last: tuple[int, Pipeline] | None = None
        self._saved: Run | None = None
        self._lock = threading.Lock()

    @property
    def seconds(self) -> float:
        return (self.written - self.start) / self._capture.rate

    def begin(self, start: int, pipeline: Pipeline, names: tuple[Name, ...]) -> None:
        """`pipeline` is about to take the sample `start`."""
        self.start = self.written = self._given = start
        self.end = min(self.end, start + self._length)
        self._dropouts = self._capture.dropouts
        setup, mid_stream = pipeline.setup, pipeline.separator.position > 0
        self._state = pipeline.separator.copy() if mid_stream else None
        self._latency = pipeline.latency
        self._turns = TurnLog(setup)  # from the views, to stand in for the separator's own until the end
        self._turns_due = 0.0
        self.run = Run(setup, Cues(names=names), take=True, mid_stream=mid_stream)
        threading.Thread(target=self._work, daemon=True).start()

    def see(self, sample: int, view: View) -> None:
        """How things stand when the outputs have reached `sample`."""
        self._views.append(((sample - self.start) / self._capture.rate, view))

    def stop(self) -> None:
        """End at the newest sample."""
        with self._lock:
            self.end = min(self.end, self._capture.ring.end)

    def add(self, first: int, outputs: np.ndarray) -> None:
        """The outputs from the sample `first` on."""
        outputs = outputs[self._given - first :]
        self._given += len(outputs)
        if self._given - self.written > self._capture.ring.capacity:  # it hangs in a write
            self.error = InputError(TOO_SLOW)
            self.done.set()
        if len(outputs) and not self.done.is_set():
            self._outputs.append(outputs)

    def finish(self, last: tuple[int, Pipeline] | None) -> None:
        """`last` is a pipeline that stands at the end, and may be used up; and the next sample it gives."""
        self.stop()
        self._last = last
        self._finished.set()

    def _work(self) -> None:
        try:
            with ExitStack() as files:
                self._record(files)
            self._save_run()
            if self.replaced and self._last and not self.cut_short:
                shutil.rmtree(self.replaced, ignore_errors=True)
                self.replaced = None
        except Exception as error:
            self.error = error
            with suppress(OSError):
                self._save_run()
        self.done.set()
        self._outputs.clear()

    def _record(self, files: ExitStack) -> None:
        assert self.run
        rate, setup = self._capture.rate, self.run.setup
        files.enter_context(busy(self.folder))
        self._save_run()
        raw = files.enter_context(WaveWriter(self.folder / INPUT, rate, setup.channels))
        self._results = results = files.enter_context(Results(self.folder, setup))
        if self._state:
            with suppress(InputError):  # some methods cannot be stored, and are run again from a cold start
                identity = uuid.uuid4().hex
                save_state(self.folder / STATE, identity, self._state)
                self._identity = identity
            self._state = None
            self._save_run()
        finished = False
        while not finished:
            finished = self._finished.wait(WRITE_SECONDS)
            waiting = len(self._outputs)
            self._write_input(raw)
            with suppress(PermissionError):  # Windows, while another program reads it: try again later
                self._save_run()  # first, so that it explains whatever outputs a crash leaves
            self._write_outputs(results, waiting)
            self._write_views(results, setup)
            if finished or self._seen >= self._turns_due:
                with suppress(PermissionError):
                    self._write_turns(results)
        if self._last:
            first, pipeline = self._last
            began = (self.start - first + pipeline.given) / rate  # by the pipeline's clock
            faults = tuple(map(str, pipeline.separator.faults))
            self.run = replace(self.run, azimuths=pipeline.azimuths(), faults=faults)
            self.add(first, pipeline.flush())
            self._write_outputs(results, len(self._outputs))
            results.write_turns(self.folder.name, pipeline.turns, began)

    def _write_outputs(self, results: Results, blocks: int) -> None:
        if blocks:
            results.write(np.concatenate([self._outputs.popleft() for _ in range(blocks)]))

    def _write_turns(self, results: Results) -> None:
        turns = self._turns.all()
        results.write_turns(self.folder.name, turns)
        self._turns_due = self._seen + max(1, len(turns) / TURNS_PER_SECOND)

    def _write_views(self, results: Results, setup: Setup) -> None:
        while self._views:
            time, view = self._views.popleft()
            if time // DIRECTION_SECONDS > self._seen // DIRECTION_SECONDS:
                results.write_directions(time, talkers_in(view, view.azimuths(setup)))
            if time // SEATING_SECONDS > self._seen // SEATING_SECONDS:
                self._seatings.append(Seating.in_view(time, view, setup))
            speaking = {talker.output: talker.speaking for talker in view.talkers}
            self._turns.note(round(time * setup.rate) + self._latency, speaking)
            self._seen = max(self._seen, time)

    def _write_input(self, raw: WaveWriter) -> None:
        ring = self._capture.ring
        with self._lock:
            end = int(min(self.end, ring.end))
        block = ring.read(self.written, end - self.written)
        if self.written < ring.start:
            raise InputError(TOO_SLOW)
        raw.write(block)
        self.written = end

    def _save_run(self) -> None:
        assert self.run
        run, saved = self.run, self._saved
        marks = tuple(event for event in run.events if event.by == "user")
        cues = replace(run.cues, marks=marks, sightings=saved.cues.sightings if saved else ())
        if self._identity or not run.mid_stream:  # it can be repeated exactly
            cues = replace(cues, basis=basis_of(run.setup, self._identity or None))
        run = replace(
            run,
            identity=self._identity,
            cues=cues.sighted(self._seatings),
            found=self._results.found if self._results else (),
            dropouts=self._capture.dropouts - self._dropouts,
        )
        if not saved or run != saved or run.cues.sightings != saved.cues.sightings:
            write_run(self.folder, run)
            self._saved = run
