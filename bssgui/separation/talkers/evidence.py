"""One moment's evidence, which is all that the decisions know of the sound."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

SMALLEST_REACH = 0.06  # ms; delays shorter than this are judged as if they were this long
WORN = 3.0  # times the power at any other mic, that a talker has at a mic of their own


class Location(Struct, frozen=True):
    """Where a sound comes from, as the microphones can tell with no geometry."""

    delays: tuple[float, ...]  # per mic, in ms after their mean
    levels: tuple[float, ...]  # per mic: its power over their mean, less 1

    @property
    def worn(self) -> bool:
        """Whether it is far nearer to one mic than to any other, as at a lapel."""
        return max(self.levels) > 0.4 and max(self.levels) + 1 > WORN * (sorted(self.levels)[-2] + 1)

    @property
    def panned(self) -> bool:
        """Whether it is in two channels with no delay between them, as in a mix."""
        return len(self.delays) == 2 and abs(self.delays[0]) < SMALLEST_REACH / 4

    def distance(self, other: Location) -> float:
        """About the angle between the two in radians, as seen from a small array."""
        root = math.sqrt(len(self.delays))
        reach = max(math.hypot(*self.delays), math.hypot(*other.delays), SMALLEST_REACH * root)
        by_level = math.dist(self.levels, other.levels) / root
        # Worn mics are too far apart for delays to be measured. But a pair may be two ears.
        if (self.worn or other.worn) if len(self.levels) > 2 else (self.worn and other.worn):
            return by_level
        return max(math.dist(self.delays, other.delays) / reach, by_level)

    def wave(self, kilohertz: np.ndarray) -> np.ndarray:
        """The direct sound from here, (mics, frequencies) complex64."""
        phases = np.outer(self.delays, -2 * np.pi * kilohertz).astype(np.float32)
        gains = np.sqrt(np.maximum(1 + np.array(self.levels, np.float32), 1e-3))[:, None]
        return gains * np.cos(phases) + 1j * (gains * np.sin(phases))

    def heard_by(self, mics: Sequence[int]) -> Location:
        """The same for some of the mics."""
        mean = sum(self.delays[mic] for mic in mics) / len(mics)
        loudness = max(sum(self.levels[mic] + 1 for mic in mics) / len(mics), 1e-3)
        delays = tuple(self.delays[mic] - mean for mic in mics)
        return Location(delays, tuple((self.levels[mic] + 1) / loudness - 1 for mic in mics))

    def toward(self, other: Location, share: float) -> Location:
        """The location that `share` of the way to `other` leads to."""
        delays = [
            mine + share * (theirs - mine) for mine, theirs in zip(self.delays, other.delays, strict=True)
        ]
        levels = [
            mine + share * (theirs - mine) for mine, theirs in zip(self.levels, other.levels, strict=True)
        ]
        return Location(tuple(delays), tuple(levels))


class Sighting(Struct, frozen=True):
    """Direct sound from one location."""

    location: Location
    strength: float  # 0 is no evidence, and about 1 is a clear syllable


class Evidence(Struct, frozen=True):
    """The tuples have an entry for each of the roster's places."""

    seconds: float  # that the moment lasts
    loudest: Sighting | None = None
    unexplained: Sighting | None = None  # what the known places and the room's echoes leave
    direct: tuple[float, ...] = ()  # each place's part of the onsets, from 0 to 1
    shares: tuple[float, ...] = ()  # each place's part of the separated sound, from 0 to 1
    likeness: dict[tuple[int, int], float] = {}  # log odds that two have one voice
