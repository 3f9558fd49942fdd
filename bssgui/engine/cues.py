"""Everything done to a run in time. With the audio and the settings, it decides the outputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bssgui.separation.method import Event


@dataclass(frozen=True)
class Aiming:
    """From `time` seconds on, extract whoever is at `azimuth` degrees. None lets the method choose."""

    time: float
    azimuth: float | None


@dataclass(frozen=True)
class Shedding:
    """At `time` seconds adaptation was switched off to spare the CPU, or on again."""

    time: float
    adapt: bool


@dataclass(frozen=True)
class Cues:
    marks: tuple[Event, ...] = ()  # the user's
    dismissed: tuple[Event, ...] = ()  # the detector's marks that the user removed
    aims: tuple[Aiming, ...] = ()
    shedding: tuple[Shedding, ...] = ()

    def with_mark(self, mark: Event) -> Cues:
        return self if mark in self.marks else replace(self, marks=(*self.marks, mark))

    def without_mark(self, mark: Event) -> Cues:
        if mark.by == "detector":
            return replace(self, dismissed=(*self.dismissed, mark))
        return replace(self, marks=tuple(other for other in self.marks if other != mark))

    def with_aim(self, aim: Aiming) -> Cues:
        """A new aim holds to the end, so it replaces the later ones."""
        return replace(self, aims=(*(other for other in self.aims if other.time < aim.time), aim))
