"""Where the microphones are."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Integral

lazy import numpy as np

from bssgui.arrays.units import METRES, unnamed_unit
from bssgui.errors import InputError

MOST_MICS = 256  # in a geometry; fewer can be separated at once
MOST_CHANNELS = 1024
FARTHEST = 1000.0  # metres from the origin
NEAREST = 1e-4  # metres between two microphones
IN_MILLIMETRES = " (read as millimetres)"  # ends the name of a geometry whose file gave no unit


@dataclass(frozen=True)
class Geometry:
    """Microphone positions in metres, in channel order."""

    points: tuple[tuple[float, float, float], ...]
    name: str = ""
    channels: tuple[int, ...] | None = None  # the device channel of each microphone, from 0

    def __post_init__(self) -> None:
        check_count(len(self.points))
        object.__setattr__(self, "points", tuple(map(_point, self.points)))
        if not isinstance(self.name, str):
            raise InputError(f"an array's name must be text, not {self.name!r}")
        for (first, here), (second, there) in combinations(enumerate(self.points, 1), 2):
            if math.dist(here, there) < NEAREST:
                raise InputError(f"microphones {first} and {second} are at the same place")
        if self.channels is not None:
            object.__setattr__(self, "channels", _channels(self.channels, len(self)))

    def __len__(self) -> int:
        return len(self.points)

    @property
    def positions(self) -> np.ndarray:
        """(mics, 3)."""
        return np.array(self.points)

    @property
    def channel_map(self) -> tuple[int, ...]:
        """`channels`, or with no map the first channels in order."""
        return self.channels or tuple(range(len(self)))

    @property
    def centre(self) -> tuple[float, ...]:
        return tuple(sum(axis) / len(self) for axis in zip(*self.points, strict=True))

    @property
    def aperture(self) -> float:
        """The greatest distance between two microphones."""
        return max(math.dist(*pair) for pair in combinations(self.points, 2))

    @property
    def radius(self) -> float:
        """From the centre to the farthest microphone, seen from above."""
        centre = self.centre[:2]
        return round(max(math.dist(point[:2], centre) for point in self.points), 7)

    @property
    def spacing(self) -> float:
        """The least distance between two microphones."""
        return round(min(math.dist(*pair) for pair in combinations(self.points, 2)), 7)

    def rotated(self, degrees: float) -> Geometry:
        """Turned counter-clockwise about its centre."""
        turn = math.radians(degrees)
        factor = complex(math.cos(turn), math.sin(turn))
        centre = complex(*self.centre[:2])
        turned = [(centre + (complex(x, y) - centre) * factor, z) for x, y, z in self.points]
        return replace(self, points=tuple((place.real, place.imag, z) for place, z in turned))

    def mirrored(self) -> Geometry:
        """With left and right exchanged, as a board that is seen from its other side."""
        middle = self.centre[0]
        return replace(self, points=tuple((2 * middle - x, y, z) for x, y, z in self.points))

    def reordered(self, order: Sequence[int]) -> Geometry:
        """Microphone i keeps its channel, and takes the place that microphone `order[i]` had."""
        if sorted(order) != list(range(len(self))):
            raise InputError(f"a new order must name each of the {len(self)} microphones once")
        return replace(self, points=tuple(self.points[mic] for mic in order))

    def subset(self, mics: Sequence[int]) -> Geometry:
        """Only these microphones, each still on its own channel."""
        channels = self.channel_map
        return Geometry(
            tuple(self.points[mic] for mic in mics), self.name, tuple(channels[mic] for mic in mics)
        )


def from_bare_numbers(points: Sequence[Sequence[float]], fix: str) -> Geometry:
    """Positions with no unit. `fix` is the advice if they are neither metres nor millimetres."""
    unit = unnamed_unit(points, fix)
    scaled = tuple((x * METRES[unit], y * METRES[unit], z * METRES[unit]) for x, y, z in points)
    return Geometry(scaled, IN_MILLIMETRES if unit == "mm" else "")


def circle(mics: int, radius: float, start: float = 0.0) -> Geometry:
    """Counter-clockwise, with the first microphone at `start` degrees."""
    _check_shape(mics, radius, "radius")
    if not math.isfinite(start):
        raise InputError(f"an angle must be a number of degrees, not {start}")
    turns = (math.radians(start + 360 * mic / mics) for mic in range(mics))
    points = tuple((radius * math.cos(turn), radius * math.sin(turn), 0.0) for turn in turns)
    return Geometry(points, f"Circle of {mics}, radius {100 * radius:g} cm")


def line(mics: int, spacing: float) -> Geometry:
    """Along +x, centred on the origin."""
    _check_shape(mics, spacing, "spacing")
    points = tuple((spacing * (mic - (mics - 1) / 2), 0.0, 0.0) for mic in range(mics))
    return Geometry(points, f"Line of {mics}, {100 * spacing:g} cm apart")


def check_count(mics: int) -> None:
    if not 2 <= mics <= MOST_MICS:
        raise InputError(f"an array must have between 2 and {MOST_MICS} microphones, not {mics}")


def _check_shape(mics: int, length: float, name: str) -> None:
    check_count(mics)
    if not 0 < length < FARTHEST:
        raise InputError(f"the {name} must be more than 0 and less than {FARTHEST:g} m, not {length:g}")


def _point(point: Iterable[float]) -> tuple[float, float, float]:
    try:
        # To a nanometre, and with no minus zero, so that a full turn gives an equal geometry.
        x, y, z = (round(float(value), 9) + 0.0 for value in point)
    except TypeError, ValueError, OverflowError:
        raise InputError(f"a microphone's position must be three numbers, not {point!r}") from None
    if not all(abs(value) <= FARTHEST for value in (x, y, z)):
        raise InputError(f"a microphone must be within {FARTHEST:g} m of the origin, not at {(x, y, z)}")
    return x, y, z


def _channels(channels: Sequence[int], mics: int) -> tuple[int, ...]:
    if len(channels) != mics:
        raise InputError(f"there are {mics} microphones, but {len(channels)} channels are mapped to them")
    if not all(isinstance(channel, Integral) and 0 <= int(channel) < MOST_CHANNELS for channel in channels):
        raise InputError(f"a microphone's channel must be a whole number from 1 to {MOST_CHANNELS}")
    if len(set(channels)) < mics:
        raise InputError("two microphones are on the same channel")
    return tuple(map(int, channels))
