"""The one pipeline: a separator, its cues at exact samples, and outputs lined up with the input."""

import copy
from bisect import insort
from collections import deque
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from bssgui.engine.cues import Cues
from bssgui.engine.people import Seating
from bssgui.engine.sound import Sound, read_padded
from bssgui.errors import InputError
from bssgui.separation.method import Event, Turn, View
from bssgui.separation.setup import Setup
from bssgui.system import work_time
lazy from bssgui.separation.separator import DISMISSED_SECONDS, Separator

type Action = tuple[int, str, Any]  # the input sample before which it happens, its kind, and its argument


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
        return self.continued(self.setup)

    def continued(self, setup: Setup) -> Pipeline:
        """A copy that goes on with `setup`, which `continues` this one's, and keeps all that was learnt."""
        twin = copy.copy(self)
        twin.setup = setup
        twin.separator = self.separator.continued(setup)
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
                self.separator.mark_moved(self.inner(argument))
            case "dismiss":
                moment = argument.time + self._origin / self.setup.rate
                self.separator.dismiss(Event(moment, self.inner(argument.source), argument.by))
            case "join" if argument.into is None:
                self.separator.drop(self.inner(argument.source))
            case "join":
                self.separator.join(self.inner(argument.source), self.inner(argument.into))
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

    def inner(self, source: int) -> int:
        """The separator's output behind one of these."""
        return self.order[source] if self.order else source

    def _outer(self, output: int) -> int:
        return self.order.index(output) if self.order else output


def schedule(cues: Cues, setup: Setup) -> list[Action]:
    """What `cues` do with these settings, in order. Those that do not apply to them are left out."""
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
