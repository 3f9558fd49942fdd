"""The real-time thread: it takes what the microphone has delivered through the pipeline."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from bssgui.audio.capture import Capture
from bssgui.engine.cues import Aiming, Name, Shedding
from bssgui.engine.live.output_ring import OutputRing
from bssgui.engine.live.recorder import Recorder
from bssgui.engine.pipeline import Pipeline
from bssgui.errors import InputError
from bssgui.separation.method import Event, View
from bssgui.separation.setup import Setup

VIEW_SECONDS, SPARING_VIEW_SECONDS = 0.1, 1.0
LOAD_SECONDS = 1.0
MOST_EVENTS = 1000  # that are kept for display
# Seconds behind the microphone at which adaptation is shed: with a listener waiting, and with none.
URGENT_PATIENCE, PATIENCE = 0.05, 1.0


class Separation:
    """Samples and times are the capture's. Other threads only read attributes, and `ask` for changes."""

    def __init__(self, capture: Capture, outputs: int) -> None:
        self.outputs = OutputRing(capture.ring.capacity, outputs)  # lined up with the input; the Rest last
        self.setup: Setup | None = None
        self.events: tuple[Event, ...] = ()
        self.view: tuple[View, Setup] | None = None
        self.load = 0.0
        self.shed_at = -math.inf  # when adaptation was last skipped, by time.perf_counter
        self.patience = PATIENCE
        self.held = False  # learn nothing, since the room hears the outputs
        self.errors: deque[Exception] = deque(maxlen=8)
        self._capture, self._rate = capture, capture.rate
        self._pipeline: Pipeline | None = None
        self._base = 0  # the sample at which the pipeline began
        self._seen_events = 0
        self._names: tuple[Name, ...] = ()
        self._viewed = self._timed = self._spent = 0.0
        self._recorder: Recorder | None = None
        self._requests: deque[Callable[[], object]] = deque()
        self._closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._pipeline is not None

    def ask(self, request: Callable[..., object], *arguments: Any) -> None:
        """Call one of the methods below between two blocks."""
        self._requests.append(lambda: request(*arguments))
        self._capture.arrived.set()

    def close(self) -> None:
        self.ask(self.end_take)
        self.ask(setattr, self, "_closed", True)

    def swap(
        self, pipeline: Pipeline, base: int, recorder: Recorder | None, moved: Mapping[int, int]
    ) -> None:
        """Go on with `pipeline`, which began at the sample `base`. A take goes on in `recorder`.

        `moved` gives the new output of each talker who has been found again.
        """
        pipeline.rest = pipeline.setup.has_rest
        ring, ended = self._capture.ring, self._recorder
        self.end_take()
        at = int(ended.end) if ended and recorder else ring.end
        reached = base + pipeline.position
        if pipeline.position and 0 < at - reached < self._rate / 4:
            pipeline.process(ring.read(reached, at - reached))
        self._base = at - pipeline.position
        self._carry_over(pipeline, moved)
        self._pipeline = pipeline
        self._seen_events = len(pipeline.events)
        self._spent = pipeline.seconds
        self.view = None
        self.setup = pipeline.setup
        if recorder:
            self.begin_take(recorder)

    def switch(self, setup: Setup, recorder: Recorder | None) -> None:
        """Go on with a `setup` that `continues` the present one. A take goes on in `recorder`."""
        self.end_take()
        if self._pipeline:
            self._pipeline = self._pipeline.continued(setup)
            self.view = self._pipeline.view(), setup
        self.setup = setup
        if recorder:
            self.begin_take(recorder)

    def begin_take(self, recorder: Recorder) -> None:
        if not self._pipeline:
            recorder.error = InputError("the separation is not running")
            return recorder.done.set()
        recorder.begin(self._position, self._pipeline, self._names)
        self._recorder = recorder

    def end_take(self) -> None:
        if recorder := self._recorder:
            recorder.stop()
            try:
                self._separate_to(int(recorder.end))
            finally:
                self._recorder, pipeline = None, self._pipeline
                whole = pipeline and not recorder.done.is_set()
                recorder.finish(
                    (self._base + pipeline.given, pipeline.copy()) if pipeline and whole else None
                )

    def act(self, kind: str, argument: Any) -> None:
        """Do what a cue does, now, and note it in the take."""
        if not self._pipeline:
            return
        self._pipeline.act(kind, argument)
        self._note_events()
        if self._recorder and (run := self._recorder.run):
            cues, now = run.cues, (self._position - self._recorder.start) / self._rate
            if kind == "aim":
                cues = replace(cues, aims=(*cues.aims, Aiming(now, argument)))
            elif kind == "adapt":
                cues = replace(cues, shedding=(*cues.shedding, Shedding(now, argument)))
            elif kind == "join":
                cues = replace(cues, joins=(*cues.joins, replace(argument, time=now)))
            self._recorder.run = replace(run, cues=cues)

    def name(self, names: tuple[Name, ...]) -> None:
        """What takes are to call the talkers."""
        self._names = names
        if self._recorder and (run := self._recorder.run):
            self._recorder.run = replace(run, cues=replace(run.cues, names=names))

    @property
    def _position(self) -> int:
        assert self._pipeline
        return self._base + self._pipeline.position

    def _work(self) -> None:
        while not self._closed:
            self._capture.arrived.wait()
            self._capture.arrived.clear()
            try:
                self._step()
            except Exception as error:
                self.errors.append(error)
                self._capture.arrived.set()

    def _step(self) -> None:
        while self._requests:
            self._requests.popleft()()
        recorder, head = self._recorder, self._capture.ring.end
        if not self._pipeline:
            if recorder and head >= recorder.end:
                self.end_take()
            return
        target = min(head, self._position + self._pipeline.setup.hop)  # so that requests wait for one at most
        self._separate_to(int(min(target, recorder.end)) if recorder else target)
        if recorder and (self._position >= recorder.end or recorder.done.is_set()):
            self.end_take()
        if self._position < head:
            self._capture.arrived.set()
        self._take_readings(self._pipeline)

    def _separate_to(self, end: int) -> None:
        ring, pipeline = self._capture.ring, self._pipeline
        while pipeline and self._position < end:
            patience = self.patience if pipeline.separator.adapt else self.patience / 2
            behind = self._capture.overdue(self._position) >= patience
            adapt = not (behind or self.held)
            if adapt != pipeline.separator.adapt:
                self.act("adapt", adapt)
            if behind:
                self.shed_at = time.perf_counter()
            first = self._base + pipeline.given
            try:
                if self._position < ring.start:
                    raise InputError("This computer cannot keep up with the method. Use fewer channels.")
                outputs = pipeline.process(
                    ring.read(self._position, min(end - self._position, pipeline.setup.hop))
                )
            except Exception:
                self._pipeline = None  # a take goes on, with the input alone
                raise
            self.outputs.write(outputs)
            if self._recorder:
                self._recorder.add(first, outputs)
            self._note_events()

    def _carry_over(self, pipeline: Pipeline, moved: Mapping[int, int]) -> None:
        """Keep what was heard, marked and named with its talkers, for `pipeline` to go on from."""
        new = pipeline.setup
        to_the_rest = dict.fromkeys(range(self.outputs.channels), new.outputs) if new.has_rest else {}
        channels = {**to_the_rest, **moved}
        self.outputs = self.outputs.continued(
            new.outputs + new.has_rest, channels, self._base + pipeline.given
        )
        self.events = tuple(
            replace(one, source=moved[one.source]) for one in self.events if one.source in moved
        )
        self._names = tuple(
            Name(moved[name.source], name.text) for name in self._names if name.source in moved
        )

    def _note_events(self) -> None:
        assert self._pipeline
        if len(self._pipeline.separator.events) == self._seen_events:
            return
        news = self._pipeline.events[self._seen_events :]
        self._seen_events += len(news)
        self.events = (*self.events, *shifted(news, self._base, self._rate))[-MOST_EVENTS:]
        if self._recorder and (run := self._recorder.run):
            in_take = shifted(news, self._base - self._recorder.start, self._rate)
            self._recorder.run = replace(run, events=(*run.events, *in_take))

    def _take_readings(self, pipeline: Pipeline) -> None:
        now = self._position / self._rate
        shedding = not (pipeline.separator.adapt or self.held)
        if now >= self._viewed + (SPARING_VIEW_SECONDS if shedding else VIEW_SECONDS) or not self.view:
            view, self._viewed = pipeline.view(), now
            self.view = view, pipeline.setup
            if self._recorder:
                self._recorder.see(self._base + pipeline.given, view)
        if now >= self._timed + LOAD_SECONDS:
            self.load = (pipeline.seconds - self._spent) / (now - self._timed)
            self._timed, self._spent = now, pipeline.seconds


def shifted(events: list[Event], samples: int, rate: int) -> list[Event]:
    return [replace(event, time=max(0, round(event.time * rate) + samples) / rate) for event in events]
