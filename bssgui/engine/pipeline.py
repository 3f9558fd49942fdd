"""The one pipeline: a separator, its cues at exact samples, and outputs lined up with the input."""

from __future__ import annotations

import copy
from bisect import insort
from collections import deque
from dataclasses import replace
from functools import cache
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from bssgui.engine.cues import Cues, Joining
from bssgui.engine.job import Report
from bssgui.engine.people import Seating
from bssgui.engine.recognition import basis_of, find_again, keep_order, sight
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import Sound, blocks, read_padded
from bssgui.engine.state import Beginning, load_state
from bssgui.errors import InputError
from bssgui.separation.method import Event, Turn, View
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
from bssgui.system import work_time

if TYPE_CHECKING:
    from bssgui.engine.commands import Drop, Join
    from bssgui.separation.separator import Separator

Action = tuple[int, str, Any]  # the input sample before which it happens, its kind, and its argument
PREPARING = Task("Preparing the method (the first time, this compiles it)")


class Pipeline:
    """Input sample n gives output sample n. Time starts where the separator stood when it was handed in."""

    def __init__(self, separator: Separator, cues: Cues) -> None:
        self.separator = separator
        self.setup = separator.setup
        self.latency: int = separator.latency
        self.cues = cues
        self.rest = False  # give the Rest too, as a last column
        self.order: tuple[int, ...] = ()  # the separator's output behind each of these, if they differ
        self.notes: tuple[str, ...] = ()  # what the user should know of this run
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
            Event(max(0, round(event.time * rate) - self._origin) / rate, self._outer(event.source), event.by)
            for event in self.separator.events[self._earlier_events :]
        ]

    @property
    def turns(self) -> list[Turn]:
        """Who has spoken when. Turns from before the start have negative times."""
        origin = self._origin / self.setup.rate
        return [
            Turn(self._outer(turn.output), turn.start - origin, turn.end - origin)
            for turn in self.separator.turns
        ]

    def view(self) -> View:
        view, order = self.separator.view(), list(self.order)
        if not order:
            return view
        talkers = (replace(talker, output=self._outer(talker.output)) for talker in view.talkers)
        return replace(
            view,
            filters=view.filters[order],
            steering=view.steering[order],
            phases=tuple(view.phases[output] for output in order),
            talkers=tuple(sorted(talkers, key=attrgetter("output"))),
        )

    def azimuths(self) -> tuple[float | None, ...] | None:
        """Each output's direction in degrees, or None without a geometry."""
        return self.view().azimuths(self.setup) if self.setup.settings.array else None

    def seating(self) -> Seating:
        return Seating.in_view(self.given / self.setup.rate, self.view(), self.setup)

    def process(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) -> the (samples, outputs) that are now known; `latency` fewer at first."""
        started, parts = work_time(), []
        while self._actions and self._actions[0][0] < self.position + len(block):
            sample, kind, argument = self._actions.popleft()
            before, block = np.split(block, [max(0, sample - self.position)])
            parts.append(self.separator.process(before, self.rest))
            self._obey_cue(kind, argument)
        outputs = self.separator.process(block, self.rest)
        if parts:
            outputs = np.concatenate([*parts, outputs])
        if self.order:
            outputs[:, : len(self.order)] = outputs[:, self.order]
        dropped = min(self._late, len(outputs))
        self._late -= dropped
        self.seconds += work_time() - started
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
        self.cues = cues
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
        self._actions = deque(
            action for action in self._actions if action[0] >= sample or action[1] in ("aim", "join")
        )

    def act(self, kind: str, argument: Any) -> None:
        """Do at once what a cue would."""
        match kind:
            case "mark":
                self.separator.mark_moved(self._inner(argument))
            case "dismiss":
                moment = argument.time + self._origin / self.setup.rate
                self.separator.dismiss(Event(moment, self._inner(argument.source), argument.by))
            case "join" if argument.into is None:
                self.separator.drop(self._inner(argument.source))
            case "join":
                self.separator.join(self._inner(argument.source), self._inner(argument.into))
            case "aim":
                self.separator.aim(argument)
            case "adapt":
                self.separator.adapt = argument

    def _obey_cue(self, kind: str, argument: Any) -> None:
        """A cue may have been made for other settings. If it does nothing here, that is noted."""
        if kind == "mark" and argument not in [talker.output for talker in self.view().talkers]:
            moment = self.position / self.setup.rate
            self.notes += (
                f"Source {argument + 1} has no talker at {moment:.1f} s, so its mark does nothing",
            )
        try:
            self.act(kind, argument)
        except InputError as error:
            self.notes += (str(error),)

    def _inner(self, source: int) -> int:
        return self.order[source] if self.order else source

    def _outer(self, output: int) -> int:
        return self.order.index(output) if self.order else output


def schedule(cues: Cues, setup: Setup) -> list[Action]:
    """What `cues` do with these settings, in order. Those that do not apply to them are left out."""
    from bssgui.separation.separator import DISMISSED_SECONDS

    settings, outputs = setup.settings, setup.outputs
    aimable = settings.applies("direction") and settings.array and settings.causal
    joins = [
        join
        for join in cues.joins
        if setup.has_rest and join.source != join.into and max(join.source, join.into or 0) < outputs
    ]
    dismissed = [event for event in cues.dismissed if event.source < outputs]
    marks = [mark for mark in cues.marks if mark.source < outputs]
    carrier = Cues(joins=tuple(joins)).carrier
    timed: list[tuple[float, str, Any]] = [
        *((event.time - DISMISSED_SECONDS[0], "dismiss", event) for event in dismissed),
        *((shed.time, "adapt", shed.adapt) for shed in cues.shedding),
        *((aim.time, "aim", aim.azimuth) for aim in cues.aims if aimable),
        *((join.time, "join", join) for join in joins),
        *((mark.time, "mark", carrier(mark.source, mark.time)) for mark in marks),
    ]
    actions = [(max(0, round(seconds * setup.rate)), kind, argument) for seconds, kind, argument in timed]
    return sorted(actions, key=itemgetter(0))


def check_source(source: int, setup: Setup) -> None:
    if not 0 <= source < setup.outputs:
        raise InputError(f"source {source + 1} cannot have moved: there are only {setup.outputs} sources")


def joining(command: Join | Drop, time: float, setup: Setup) -> Joining:
    """The cue for a command, if it can be obeyed."""
    join = Joining(time, command.source, getattr(command, "into", None))
    if not setup.has_rest:
        raise InputError(
            f"{method_name(setup.settings)} has fixed outputs, which cannot be joined or dropped"
        )
    if join.source == join.into or not all(0 <= one < setup.outputs for one in (join.source, join.into or 0)):
        raise InputError("only a talker's lane can be dropped, or joined to another talker's")
    return join


def method_name(settings: Settings) -> str:
    return f"{settings.info.label} as published" if settings.published else settings.info.label


def check_aim(settings: Settings, azimuth: float | None) -> None:
    if not settings.applies("direction"):
        raise InputError(f"{method_name(settings)} cannot be aimed")
    replace(settings, direction=azimuth or 0)  # refuses a missing geometry, or an angle that is none


def new_separator(setup: Setup) -> Separator:
    from bssgui.separation.separator import Separator

    return Separator(setup.settings, channels=setup.channels, rate=setup.rate)


def load_kernels(settings: Settings, channels: int) -> None:
    """Run a small copy of the method through its paces, so that no kernel is first loaded in mid-sound."""
    if settings.causal and Trait.OUTSIDE not in settings.info.traits:
        _load_kernels(replace(settings, fft=1024, hop=512, forget=None, direction=None), channels)


@cache
def _load_kernels(settings: Settings, channels: int) -> None:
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
    sound: Sound, settings: Settings, cues: Cues, report: Report, state: Beginning | None = None
) -> Pipeline:
    """A pipeline at the start of `sound`. Settings that are not causal learn from all of it first.

    Its `cues` are the given ones, renumbered for its own outputs. `state` is how a take begins.
    """
    report(PREPARING)
    pipeline = _begin(Setup.resolve(settings, sound.channels, sound.rate), state)
    if not settings.causal:
        _learn(pipeline, sound, cues, report, state)
    if state and not pipeline.separator.position:
        cues = keep_order(pipeline, sound, cues, state.outputs, report)
    pipeline.recue(find_again(pipeline, sound, cues, report))
    return pipeline


def sighted(sound: Sound, settings: Settings, cues: Cues, report: Report, state: Beginning | None) -> Cues:
    """`cues`, which number the outputs of `settings`, with what finds those people under any settings."""
    if all(cues.sighting(*mention) for mention in cues.mentions()):
        return cues
    return sight(start_pipeline(sound, settings, cues, report, state), sound, report)


def _learn(pipeline: Pipeline, sound: Sound, cues: Cues, report: Report, state: Beginning | None) -> None:
    """The marks are evidence. They are given as the frame-by-frame run, which comes first, numbers them."""
    setup, marks = pipeline.setup, []
    if cues.marks and setup.settings.uses("prime") and Trait.MARKS in setup.settings.info.traits:
        plain = start_pipeline(sound, replace(setup.settings, prime=False), cues, report, state)
        numbered = (mark for mark in plain.cues.marks if mark.source < setup.outputs)
        marks = [replace(mark, source=plain._inner(mark.source)) for mark in numbered]
    pipeline.separator.learn(
        lambda: blocks(sound),
        sound.samples,
        lambda done: report(Task("Learning from the whole recording", done, True)),
        sorted(marks, key=attrgetter("time")),
    )
    pipeline.cues = Cues(basis=basis_of(setup, sorted((mark.time, mark.source) for mark in marks)))


def _begin(setup: Setup, state: Beginning | None) -> Pipeline:
    """With what a take had learnt before it began, if that can be used."""
    notes: tuple[str, ...] = ()
    if state and state.file:
        try:
            separator = load_state(state.file, state.identity, new_separator(setup))
            return Pipeline(separator, Cues(basis=basis_of(setup, state.identity)))
        except InputError as error:
            notes = (f"{error}, so the take is separated from a cold start",)
    pipeline = Pipeline(new_separator(setup), Cues(basis=basis_of(setup)))
    pipeline.notes = notes
    return pipeline
