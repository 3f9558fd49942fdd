"""Everything done to a run in time. With the audio and the settings, it decides the outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bssgui.engine.people import PersonSighting, Seating
from bssgui.errors import InputError
from bssgui.separation.method import Event

LATEST = 1e9  # seconds
ABSENT = 100  # sources from this number on are people who have no output in this run
SEATING_SECONDS = 2.0  # between the seatings that are noted along a run
CLICK_SECONDS = 3.0  # people click late, so a mark is about whoever was on that output this long before
SETTLED_SECONDS = 10.0  # after a talker appears, their place is known well


@dataclass(frozen=True)
class Aiming:
    """From `time` seconds on, extract whoever is at `azimuth` degrees. None lets the method choose."""

    time: float
    azimuth: float | None


@dataclass(frozen=True)
class Shedding:
    """At `time` seconds adaptation was switched off, to spare the CPU or for a replay, or on again."""

    time: float
    adapt: bool


@dataclass(frozen=True)
class Joining:
    """From `time` seconds on, `source` is the same person as `into`; or with None, nobody."""

    time: float
    source: int
    into: int | None


@dataclass(frozen=True)
class Name:
    source: int
    text: str


@dataclass(frozen=True)
class Cues:
    """The sources number the outputs of one run, `basis`. For another, `sightings` find the people again."""

    marks: tuple[Event, ...] = ()  # the user's
    dismissed: tuple[Event, ...] = ()  # the detector's marks that the user removed
    aims: tuple[Aiming, ...] = ()
    shedding: tuple[Shedding, ...] = ()
    joins: tuple[Joining, ...] = ()
    names: tuple[Name, ...] = ()
    sightings: tuple[PersonSighting, ...] = field(default=(), compare=False, repr=False)
    basis: str = field(default="", compare=False, repr=False)

    def name(self, source: int) -> str:
        """Empty if it has none."""
        return next((name.text for name in self.names if name.source == source), "")

    def with_mark(self, mark: Event) -> Cues:
        return self if mark in self.marks else replace(self, marks=(*self.marks, mark))

    def without_mark(self, mark: Event) -> Cues:
        if mark.by == "detector":
            return replace(self, dismissed=(*self.dismissed, mark))
        return replace(self, marks=tuple(other for other in self.marks if other != mark))

    def with_aim(self, aim: Aiming) -> Cues:
        """A new aim holds to the end, so it replaces the later ones."""
        return replace(self, aims=(*(other for other in self.aims if other.time < aim.time), aim))

    def with_name(self, source: int, text: str) -> Cues:
        """Empty text takes the name away."""
        names = [name for name in self.names if name.source != source]
        if text.strip():
            names.append(Name(source, text.strip()))
        return replace(self, names=tuple(sorted(names, key=lambda name: name.source)))

    def with_join(self, join: Joining) -> Cues:
        """The lane that stays takes the other's name, if it has none."""
        cues = replace(self, joins=(*self.joins, join))
        if join.into is None or self.name(join.into):
            return cues
        return cues.with_name(join.into, self.name(join.source))

    def carrier(self, source: int, time: float) -> int:
        """The output that carries `source` at `time`, after any joins."""
        for join in self.joins:
            if join.source == source and join.time <= time and join.into is not None:
                source = join.into
        return source

    def check(self) -> None:
        """Refuse what a damaged file may hold."""
        if any(source < 0 for source, _ in self.mentions()):
            raise InputError("the source of a mark, a name or a join is out of range")
        timed = (self.marks, self.dismissed, self.aims, self.shedding, self.joins)
        times = [cue.time for group in timed for cue in group]
        times += [sighting.seating.time for sighting in self.sightings]
        if not all(0 <= time <= LATEST for time in times):
            raise InputError(f"a time is out of range: each must be between 0 and {LATEST:g} s")

    def sighting(self, source: int, time: float | None) -> PersonSighting | None:
        """Who is meant by `source` in a mark at `time`; or with None, in a name or a join."""
        own = [sighting for sighting in self.sightings if sighting.source == source]
        moment = 0 if time is None else time - CLICK_SECONDS
        return min(own, key=lambda sighting: abs(sighting.seating.time - moment), default=None)

    def sighted(self, seatings: Sequence[Seating]) -> Cues:
        """With a sighting of everyone who is mentioned, from the `seatings` of these cues' own run."""
        sightings = []
        for source, time in self.mentions():
            known = self.sighting(source, time)
            if not (known and _suits(known.seating, time)) and (seating := _best(seatings, source, time)):
                fresh = PersonSighting(source, source, seating)
                known = replace(self, sightings=(known or fresh, fresh)).sighting(source, time)
            if known and known not in sightings:
                sightings.append(known)
        return self if tuple(sightings) == self.sightings else replace(self, sightings=tuple(sightings))

    def renumbered(self, number: Callable[[int, float | None], int]) -> Cues:
        """`number` gives the new source for the arguments of `sighting`. The sightings are left alone."""
        names = {number(name.source, None): name.text for name in reversed(self.names)}
        joins = (
            Joining(
                join.time, number(join.source, None), None if join.into is None else number(join.into, None)
            )
            for join in self.joins
        )
        return replace(
            self,
            marks=tuple(replace(mark, source=number(mark.source, mark.time)) for mark in self.marks),
            dismissed=tuple(replace(mark, source=number(mark.source, mark.time)) for mark in self.dismissed),
            joins=tuple(joins),
            names=tuple(Name(*pair) for pair in sorted(names.items())),
        )

    def mentions(self) -> list[tuple[int, float | None]]:
        """The arguments of `sighting` for everyone whom these cues speak of."""
        lanes = [name.source for name in self.names]
        lanes += [source for join in self.joins for source in (join.source, join.into) if source is not None]
        return [
            *((mark.source, mark.time) for mark in self.marks + self.dismissed),
            *((source, None) for source in lanes),
        ]


def _suits(seating: Seating, time: float | None) -> bool:
    return time is None or abs(time - CLICK_SECONDS - seating.time) <= SEATING_SECONDS


def _best(seatings: Sequence[Seating], source: int, time: float | None) -> Seating | None:
    present = [seating for seating in seatings if source in seating.outputs]
    if not present:
        return None
    moment = present[0].time + SETTLED_SECONDS if time is None else time - CLICK_SECONDS
    return min(present, key=lambda seating: abs(seating.time - moment))
