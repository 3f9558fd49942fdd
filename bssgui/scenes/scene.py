"""A simulated room: its size and echo, the array, who is where at what time, and who speaks when.

Places are in metres from a corner of the floor.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter
from typing import Literal

from bssgui.arrays.geometry import Geometry, circle
from bssgui.errors import InputError
from bssgui.separation.methods import METHODS, Trait
from bssgui.separation.settings import MAX_MICS, Settings

VOICES = {"en": "English", "fr": "French", "it": "Italian", "ru": "Russian"}
NOISES = {"rumble": "Rumble", "pink": "Pink noise", "white": "White noise"}
LIMITS: dict[str, tuple[float, float, str]] = {
    "seconds": (1, 3600, " s"),
    "rate": (8000, 48000, " Hz"),
    "rt60": (0.1, 1.0, " s"),
    "room side": (2, 20, " m"),
    "room height": (2, 8, " m"),
    "microphones": (2, MAX_MICS, ""),
    "talkers": (1, 8, ""),
    "noises": (0, 8, ""),
    "waypoints": (1, 250_000, ""),
    "turns": (0, 10_000, ""),
    "level_db": (-60, 20, " dB"),
    "sensor_noise_db": (-120, 0, " dB"),
    "diffuse_noise_db": (-60, 20, " dB"),
    "offset": (0, 3600, " s"),
    "seed": (0, 2**32 - 1, ""),
}
STEP_SECONDS = 0.032  # how often a moving source's place is looked up
GLIDE_SECONDS = 2 * STEP_SECONDS  # in which a dragged source reaches the pointer
JUMP_SECONDS = 0.25  # a move that takes no longer is a jump
PAUSE_SECONDS = 1.0  # a stop that takes no longer does not end a move

type Waypoint = tuple[float, float, float]  # seconds, x, y
type Span = tuple[float, float]  # from and to, in seconds
_time = itemgetter(0)


@dataclass(frozen=True)
class TrueMove:
    start: float
    end: float
    talker: int
    kind: Literal["jump", "walk"]


@dataclass(frozen=True)
class TrueTurn:
    """A talker, counted from 0, has the floor. A voice's own short pauses lie within its turns."""

    start: float
    end: float
    talker: int


@dataclass(frozen=True)
class Source:
    """A talker or a noise. It goes straight from waypoint to waypoint; two at one time make a jump."""

    voice: str  # one of VOICES or NOISES, or the path of an audio file
    path: tuple[Waypoint, ...]
    name: str = ""
    height: float = 1.4
    level_db: float = 0.0  # at mic 1, from its first place
    offset: float = 0.0  # seconds into the voice at which it starts
    turns: tuple[Span, ...] | None = None  # when it sounds; None is all the time

    def __post_init__(self) -> None:
        check_limit("waypoints", len(self.path))
        check_limit("level_db", self.level_db)
        check_limit("offset", self.offset)
        object.__setattr__(self, "voice", str(self.voice))
        object.__setattr__(self, "path", tuple((float(t), float(x), float(y)) for t, x, y in self.path))
        for earlier, later in pairwise([0.0, *map(_time, self.path)]):
            if not earlier <= later < math.inf:
                raise InputError(f"a path's times must rise from 0, but {later:g} follows {earlier:g}")
        if self.turns is not None:
            object.__setattr__(self, "turns", _checked_turns(self.turns))

    def turns_within(self, start: float, end: float) -> list[Span]:
        """The whole of each turn that reaches into that time."""
        if self.turns is None:
            return [(-math.inf, math.inf)]
        first = bisect_right(self.turns, start, key=itemgetter(1))
        return list(self.turns[first : bisect_right(self.turns, end, key=_time)])

    def speaks(self, time: float) -> bool:
        return bool(self.turns_within(time, time))

    def next_heard(self, time: float) -> float | None:
        """The first moment from `time` on at which it sounds, if there is one."""
        coming = self.turns_within(time, math.inf)
        return max(time, coming[0][0]) if coming else None

    def place(self, time: float) -> tuple[float, float]:
        index = bisect_right(self.path, time, key=_time)
        if index in (0, len(self.path)):
            return self.path[index and -1][1:]
        (start, x0, y0), (end, x1, y1) = self.path[index - 1 : index + 1]
        share = (time - start) / (end - start)
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)

    def route(self, start: float, end: float) -> list[tuple[float, float]]:
        """The places that it goes through between two times."""
        first, last = (bisect_right(self.path, time, key=_time) for time in (start, end))
        return [self.place(start), *(point[1:] for point in self.path[first:last]), self.place(end)]

    def diverted(self, time: float, x: float, y: float) -> Source:
        """Sounding as it did before `time`, then gliding to (x, y) for good, from the next step."""
        if time <= 0:
            return replace(self, path=((0, x, y),))
        step = math.ceil(time / STEP_SECONDS)
        start, end = round(step * STEP_SECONDS, 6), round(step * STEP_SECONDS + GLIDE_SECONDS, 6)
        kept = self.path[: bisect_right(self.path, start, key=_time)]
        if not kept or _time(kept[-1]) < start:
            kept += ((start, *self.place(start)),)
        return replace(self, path=(*kept, (end, x, y)))

    def motions(self) -> list[Span]:
        """When each of its moves starts and ends."""
        spans: list[Span] = []
        for (start, *here), (end, *there) in pairwise(self.path):
            if here != there:
                joined = spans and start - spans[-1][1] <= PAUSE_SECONDS
                spans.append((spans.pop()[0] if joined else start, end))
        return spans


@dataclass(frozen=True)
class Scene:
    talkers: tuple[Source, ...]
    noises: tuple[Source, ...] = ()
    title: str = "Room"
    seconds: float = 60.0
    rate: int = 16000
    room: tuple[float, float, float] = (6.0, 5.0, 2.8)
    rt60: float = 0.3
    array: Geometry = circle(4, 0.04)  # noqa: RUF009
    array_at: tuple[float, float, float] = (3.2, 2.4, 1.2)  # where the array's centre is
    sensor_noise_db: float = -45.0  # against a source whose level_db is 0
    seed: int = 0  # of the noises
    method: str = ""  # the one to open it with, if it has one
    diffuse_noise_db: float | None = None  # pink noise from all around, against a source at 0 dB

    def __post_init__(self) -> None:
        for name in ("talkers", "noises", "room", "array_at"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        for name in ("seconds", "rate", "rt60", "sensor_noise_db", "seed"):
            check_limit(name, getattr(self, name))
        if self.diffuse_noise_db is not None:
            check_limit("diffuse_noise_db", self.diffuse_noise_db)
        for name, count in (("talkers", self.talkers), ("noises", self.noises), ("microphones", self.array)):
            check_limit(name, len(count))
        for name, length in zip(("room side", "room side", "room height"), self.room, strict=True):
            check_limit(name, length)
        if self.method and self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        # The scene's channels are its microphones, whatever a device would put around them.
        object.__setattr__(self, "array", replace(self.array, channels=None))
        self._check_inside("the array", self.microphones)
        for name, source in zip(self.names, self.sources, strict=True):
            self._check_inside(name, [(x, y, source.height) for _, x, y in source.path])

    @property
    def sources(self) -> tuple[Source, ...]:
        """The talkers, then the noises."""
        return self.talkers + self.noises

    @property
    def names(self) -> list[str]:
        """Of `sources`."""
        groups = (("Talker", self.talkers), ("Noise", self.noises))
        return [
            one.name or f"{kind} {number}" for kind, group in groups for number, one in enumerate(group, 1)
        ]

    @property
    def microphones(self) -> list[tuple[float, float, float]]:
        """Their places in the room."""
        east, north, up = (at - centre for at, centre in zip(self.array_at, self.array.centre, strict=True))
        return [(x + east, y + north, z + up) for x, y, z in self.array.points]

    def azimuth(self, x: float, y: float) -> float:
        """The direction of a place from the array, in degrees."""
        return math.degrees(math.atan2(y - self.array_at[1], x - self.array_at[0])) % 360

    def azimuths(self, time: float) -> list[float]:
        """The talkers' true directions."""
        return [self.azimuth(*talker.place(time)) for talker in self.talkers]

    @property
    def has_turns(self) -> bool:
        """Whether anyone is ever silent by the script."""
        return any(talker.turns is not None for talker in self.talkers)

    def moves(self) -> list[TrueMove]:
        """What the talkers do, in order of time."""
        moves = [
            TrueMove(start, end, index, "jump" if end - start <= JUMP_SECONDS else "walk")
            for index, talker in enumerate(self.talkers)
            for start, end in talker.motions()
            if start < self.seconds
        ]
        return sorted(moves, key=lambda move: move.start)

    def turns(self) -> list[TrueTurn]:
        """Who speaks when, in order of start."""
        turns = [
            TrueTurn(max(start, 0.0), min(end, self.seconds), index)
            for index, talker in enumerate(self.talkers)
            for start, end in talker.turns_within(0, self.seconds)
            if start < self.seconds
        ]
        return sorted(turns, key=lambda turn: turn.start)

    def settings(self, base: Settings | None = None) -> Settings:
        """`base` with this scene's array and method; of several talkers, extraction aims at the first."""
        base = base or Settings()
        method = self.method or base.method
        aims = Trait.EXTRACTS in METHODS[method].traits and len(self.talkers) > 1
        return replace(
            base,
            method=method,
            array=self.array,
            mics=None,
            reference_mic=None,
            sources=None,
            direction=float(round(self.azimuths(0)[0])) if aims else None,
        )

    def with_source(self, index: int, source: Source | None) -> Scene:
        """With one of `sources` replaced, or with None removed."""
        name, index = (
            ("talkers", index) if index < len(self.talkers) else ("noises", index - len(self.talkers))
        )
        group = list(getattr(self, name))
        group[index : index + 1] = [source] if source else []
        return replace(self, **{name: tuple(group)})  # type: ignore[arg-type]

    def _check_inside(self, name: str, places: list[tuple[float, float, float]]) -> None:
        width, depth, height = self.room
        for x, y, z in places:
            if not (0 < x < width and 0 < y < depth and 0 < z < height):
                raise InputError(
                    f"{name} is outside the room: ({x:g}, {y:g}, {z:g}) is not within "
                    f"{width:g} × {depth:g} × {height:g} m"
                )


def _checked_turns(turns: tuple[Span, ...]) -> tuple[Span, ...]:
    check_limit("turns", len(turns))
    free = 0.0
    for start, end in turns:
        if not 0 <= start < end < math.inf:
            raise InputError(
                f"a turn must start at 0 s or later and end after that, not {start:g} to {end:g} s"
            )
        if start < free:
            raise InputError(f"a turn starts at {start:g} s, before the one before it ends at {free:g} s")
        free = end
    return tuple((float(start), float(end)) for start, end in turns)


def check_limit(name: str, value: float) -> None:
    least, most, unit = LIMITS[name]
    if not least <= value <= most:
        raise InputError(f"{name} must be between {least} and {most}{unit}, not {value}")
