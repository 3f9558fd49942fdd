"""The one pipeline: a separator, its cues at exact samples, and outputs lined up with the input."""

from __future__ import annotations

import copy
import time
from bisect import insort
from collections import deque
from dataclasses import replace
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bssgui.engine.cues import Cues
from bssgui.engine.job import Report
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import Sound, blocks, read_padded
from bssgui.engine.state import load_state
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

if TYPE_CHECKING:
    from bssgui.separation.separator import Separator

Action = tuple[int, str, Any]  # the input sample before which it happens, its kind, and its argument
PREPARING = Task("Preparing the method (the first time, this compiles it)")


class Pipeline:
    """Input sample n gives output sample n. Time starts where the separator stood when it was handed in."""

    def __init__(self, separator: Separator, cues: Cues) -> None:
        self.separator = separator
        self.setup = separator.setup
        self.latency: int = separator.latency
        self.seconds = 0.0  # of CPU time spent in the separator
        self._origin: int = separator.position
        self._earlier_events = len(separator.events)
        self._late = self.latency  # outputs that precede the input's start, still to be dropped
        self._actions = deque(schedule(cues, self.setup))

    @property
    def position(self) -> int:
        """Input samples taken."""
        return self.separator.position - self._origin

    @property
    def given(self) -> int:
        """Output samples given."""
        return self.position - self.latency + self._late

    @property
    def events(self) -> list[Event]:
        """The marks so far, the detector's included."""
        rate = self.setup.rate
        return [
            replace(event, time=max(0, round(event.time * rate) - self._origin) / rate)
            for event in self.separator.events[self._earlier_events :]
        ]

    def azimuths(self) -> tuple[float | None, ...] | None:
        """Each output's direction in degrees, or None without a geometry."""
        return self.separator.view().azimuths(self.setup) if self.setup.settings.array else None

    def process(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) -> the (samples, outputs) that are now known; `latency` fewer at first."""
        started, parts = time.thread_time(), []
        while self._actions and self._actions[0][0] < self.position + len(block):
            sample, kind, argument = self._actions.popleft()
            before, block = np.split(block, [max(0, sample - self.position)])
            parts.append(self.separator.process(before))
            self.act(kind, argument)
        outputs = self.separator.process(block)
        if parts:
            outputs = np.concatenate([*parts, outputs])
        dropped = min(self._late, len(outputs))
        self._late -= dropped
        self.seconds += time.thread_time() - started
        return outputs[dropped:]

    def pull(self, sound: Sound, count: int) -> np.ndarray:
        """The next (count, outputs), reading from `sound` what they need."""
        return self.process(read_padded(sound, self.position, count + self._late))

    def flush(self) -> np.ndarray:
        """The outputs still owed, as if silence followed."""
        return self.process(np.zeros((self.latency, self.setup.channels), np.float32))

    def add(self, cues: Cues) -> None:
        """Schedule more cues. Those that are overdue happen before the next sample."""
        for action in schedule(cues, self.setup):
            insort(self._actions, action, key=itemgetter(0))

    def recue(self, cues: Cues) -> None:
        """From here on, follow these cues instead."""
        self._actions = deque(action for action in schedule(cues, self.setup) if action[0] >= self.position)

    def copy(self) -> Pipeline:
        """An independent pipeline that goes on exactly as this one would."""
        twin = copy.copy(self)
        twin.separator = self.separator.copy()
        twin._actions = self._actions.copy()
        return twin

    def skip_to(self, sample: int) -> None:
        """Go on from a later sample with what has been learnt so far. Not what straight playing gives."""
        self._origin -= sample - self.position
        self._late = self.latency
        self._actions = deque(action for action in self._actions if action[0] >= sample or action[1] == "aim")

    def act(self, kind: str, argument: Any) -> None:
        """Do at once what a cue would."""
        if kind == "mark":
            self.separator.mark_moved(argument)
        elif kind == "dismiss":
            self.separator.dismiss(replace(argument, time=argument.time + self._origin / self.setup.rate))
        elif kind == "aim":
            self.separator.aim(argument)
        else:
            self.separator.adapt = argument


def schedule(cues: Cues, setup: Setup) -> list[Action]:
    """What `cues` do with these settings, in order. Those that do not apply to them are left out."""
    from bssgui.separation.separator import DISMISSED_SECONDS

    settings = setup.settings
    aimable = settings.applies("direction") and settings.array and settings.causal
    timed: list[tuple[float, str, Any]] = [
        *((event.time - DISMISSED_SECONDS[0], "dismiss", event) for event in cues.dismissed),
        *((shed.time, "adapt", shed.adapt) for shed in cues.shedding),
        *((aim.time, "aim", aim.azimuth) for aim in cues.aims if aimable),
        *((mark.time, "mark", mark.source) for mark in cues.marks if mark.source < setup.outputs),
    ]
    actions = [(max(0, round(seconds * setup.rate)), kind, argument) for seconds, kind, argument in timed]
    return sorted(actions, key=itemgetter(0))


def check_source(source: int, setup: Setup) -> None:
    if not 0 <= source < setup.outputs:
        raise InputError(f"source {source + 1} cannot have moved: there are only {setup.outputs} sources")


def check_aim(settings: Settings, azimuth: float | None) -> None:
    if not settings.applies("direction"):
        raise InputError(f"{settings.info.label}{' as published' * settings.published} cannot be aimed")
    replace(settings, direction=azimuth or 0)  # refuses a missing geometry, or an angle that is none


def new_separator(setup: Setup) -> Separator:
    from bssgui.separation.separator import Separator

    return Separator(setup.settings, channels=setup.channels, rate=setup.rate)


def rehearse(settings: Settings, channels: int) -> None:
    """Run a small copy of the method through its paces, so that no kernel is first loaded in mid-sound."""
    if settings.causal:
        _rehearse(replace(settings, fft=1024, hop=512, forget=None, direction=None), channels)


@cache
def _rehearse(settings: Settings, channels: int) -> None:
    separator = new_separator(Setup.resolve(settings, channels, 8000))
    random = np.random.default_rng(0)
    mixing = 0.01 * random.normal(size=(separator.sources, channels))
    for seconds, movers in ((6, ()), (8, (0,)), (2, (0, 1))):
        for mover in (mover % separator.sources for mover in movers):
            mixing[mover] = 0.01 * random.normal(size=channels)
            separator.mark_moved(mover)
        if movers and settings.applies("direction") and settings.array:
            separator.aim(0)
        syllables = random.random((5 * seconds, separator.sources)).repeat(8000 // 5, axis=0) ** 6
        sound = syllables * random.normal(size=syllables.shape) @ mixing
        separator.process(sound + 1e-4 * random.normal(size=sound.shape))
        separator.view()


def start_pipeline(
    sound: Sound, settings: Settings, cues: Cues, report: Report, state: Path | None = None
) -> Pipeline:
    """A pipeline at the start of `sound`. Settings that are not causal learn from all of it first.

    `state` is the file in which a take keeps what its separator had learnt before it began.
    """
    report(PREPARING)
    separator = new_separator(Setup.resolve(settings, sound.channels, sound.rate))
    if state:
        separator = load_state(state, separator)
    if not settings.causal:
        label = "Learning from the whole recording"
        separator.learn(lambda: blocks(sound), sound.samples, lambda done: report(Task(label, done, True)))
    return Pipeline(separator, cues)
