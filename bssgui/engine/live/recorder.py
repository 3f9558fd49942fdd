"""Write a take as it happens, on a thread of its own, so that at any moment the folder holds a whole one."""

from __future__ import annotations

import itertools
import math
import threading
from collections import deque
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.writer import WaveWriter
from bssgui.engine.folder import INPUT, STATE, Run, source_path, write_run
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.state import save_state
from bssgui.errors import InputError

WRITE_SECONDS = 0.1
TURNS_PER_SAVE = 4  # writes of sound between two updates of run.json
TOO_SLOW = "the disk is too slow"


class Recorder:
    """The input comes straight from the capture's ring, so that no trouble in the separation can lose it.

    Samples are numbered as in that ring. The separation's thread calls `begin`, `add` and `finish`.
    """

    def __init__(self, capture: Capture, folder: Path, seconds: float | None = None) -> None:
        self.folder = folder
        self.start = self.written = 0
        self.end = math.inf  # where it is to stop
        self.run: Run | None = None  # to be replaced whenever there is news
        self.error: Exception | None = None
        self.done = threading.Event()
        self._capture = capture
        self._length = math.inf if seconds is None else max(1, round(seconds * capture.rate))
        self._outputs: deque[np.ndarray] = deque()
        self._finished = threading.Event()
        self._last: tuple[int, Pipeline] | None = None
        self._saved: Run | None = None
        self._lock = threading.Lock()

    @property
    def seconds(self) -> float:
        return (self.written - self.start) / self._capture.rate

    def begin(self, start: int, pipeline: Pipeline) -> None:
        """`pipeline` is about to take the sample `start`."""
        self.start = self.written = self._given = start
        self.end = min(self.end, start + self._length)
        self._dropouts = self._capture.dropouts
        self._state = pipeline.separator.copy() if pipeline.separator.position else None
        setup = pipeline.setup
        if setup.settings.applies("sources"):  # so that running it again does not choose anew
            setup = replace(setup, settings=replace(setup.settings, sources=setup.outputs))
        self.run = Run(setup, take=True, state=self._state is not None)
        threading.Thread(target=self._work, daemon=True).start()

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
        except Exception as error:
            self.error = error
            with suppress(OSError):
                self._save_run()
        self.done.set()
        self._outputs.clear()

    def _record(self, files: ExitStack) -> None:
        assert self.run
        rate, setup = self._capture.rate, self.run.setup
        self._save_run()
        raw = files.enter_context(WaveWriter(self.folder / INPUT, rate, setup.channels))
        paths = (source_path(self.folder, output) for output in range(setup.outputs))
        writers = [files.enter_context(WaveWriter(path, rate, 1)) for path in paths]
        if self._state:
            save_state(self.folder / STATE, self._state)
            self._state = None
        for turn in itertools.count():
            finished = self._finished.wait(WRITE_SECONDS)
            self._write_input(raw)
            if finished and self._last:
                first, pipeline = self._last
                faults = tuple(map(str, pipeline.separator.faults))
                self.run = replace(self.run, azimuths=pipeline.azimuths(), faults=faults)
                self.add(first, pipeline.flush())
            if blocks := [self._outputs.popleft() for _ in range(len(self._outputs))]:
                for writer, samples in zip(writers, np.concatenate(blocks).T, strict=True):
                    writer.write(samples)
            if finished:
                return
            if turn % TURNS_PER_SAVE == 0:
                with suppress(PermissionError):  # Windows, while another program reads it: try again later
                    self._save_run()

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
        run = replace(self.run, dropouts=self._capture.dropouts - self._dropouts)
        if run != self._saved:
            write_run(self.folder, run)
            self._saved = run
