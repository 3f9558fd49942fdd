"""All that the beampattern plots show of one moment. No Qt."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from bssgui.dsp.beampattern import FLOOR_DB, gain_toward


@dataclass(frozen=True)
class Beam:
    """One output in use."""

    output: int
    name: str
    decibels: np.ndarray  # (azimuths,)
    azimuth: float | None  # where it finds its talker
    speaking: bool = True

    @property
    def has_filter(self) -> bool:
        """A user's own method need not give one."""
        return bool(self.decibels.max() > FLOOR_DB + 1)

    def against_own(self, azimuth: float) -> float:
        """Its gain that way, in dB against that toward its own talker, or without one against its peak."""
        own = self.decibels.max() if self.azimuth is None else gain_toward(self.decibels, self.azimuth)
        return gain_toward(self.decibels, azimuth) - float(own)


@dataclass(frozen=True)
class Ghost:
    """The patterns from before a mark."""

    time: float  # of the mark
    output: int  # that was marked
    azimuth: float | None  # where its talker was
    patterns: Mapping[int, np.ndarray]  # by output


@dataclass(frozen=True)
class State:
    """One of a switching method's filters."""

    number: int
    decibels: np.ndarray  # (azimuths,)
    share: float  # of the band that uses it now


@dataclass(frozen=True)
class Picture:
    beams: Mapping[int, Beam] = field(default_factory=dict)  # by output
    selected: int = 0
    noises: tuple[float, ...] = ()  # their true directions, in a simulated room
    ghost: Ghost | None = None
    states: tuple[State, ...] = ()  # of the selected output
    arrivals: np.ndarray | None = None  # (azimuths,) from 0 to 1
    sector: tuple[float, float] | None = None  # what is aimed at: a centre and a half-width

    @property
    def filtering(self) -> list[Beam]:
        return [beam for beam in self.beams.values() if beam.has_filter]

    @property
    def directions(self) -> dict[int, float]:
        """By output, of the talkers who have one."""
        return {output: beam.azimuth for output, beam in self.beams.items() if beam.azimuth is not None}
