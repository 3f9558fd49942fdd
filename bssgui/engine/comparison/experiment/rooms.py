"""Rooms like a given scene: drawn from a seed, or with one property changed."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from bssgui.arrays import circle, line
from bssgui.dsp.direction import front
from bssgui.errors import InputError
from bssgui.scenes.scene import LIMITS, VOICES, Scene, Source, Waypoint

SIZE_SHARE = 0.1  # by which each side of the room and each distance from the array may differ
ARRAY_METRES = 0.2  # by which the array may be elsewhere
ANGLE_DEGREES = 8.0  # by which each source may be elsewhere among the others
WALL_METRES = 0.2  # that sources and microphones keep clear
VOICE_SECONDS = 60


def like(scene: Scene, seed: int) -> Scene:
    """The same people doing the same things, in another room, at other places and saying other words."""
    random = Random(f"room {seed}")

    def about(length: float) -> float:
        return length * random.uniform(1 - SIZE_SHARE, 1 + SIZE_SHARE)

    least, most, _ = LIMITS["room side"]
    width, depth = (min(max(round(about(side), 2), least), most) for side in scene.room[:2])
    old = complex(*scene.array_at[:2])
    margin = WALL_METRES + scene.array.radius
    centre = _inside(
        complex(old.real * width / scene.room[0], old.imag * depth / scene.room[1])
        + cmath.rect(random.uniform(0, ARRAY_METRES), random.uniform(0, math.tau)),
        (width, depth),
        margin,
    )
    # A line cannot tell its back from its front, so turning everyone round it would change the task.
    turn = random.uniform(0, 360) if front(scene.array.positions) is None else 0
    voices = dict(zip(VOICES, random.sample(list(VOICES), len(VOICES)), strict=True))
    offsets = {voice: round(random.uniform(0, VOICE_SECONDS), 2) for voice in VOICES}

    def placed(source: Source) -> Source:
        change = cmath.rect(about(1), math.radians(turn + random.uniform(-ANGLE_DEGREES, ANGLE_DEGREES)))

        def waypoint(time: float, x: float, y: float) -> Waypoint:
            place = _inside(centre + (complex(x, y) - old) * change, (width, depth), WALL_METRES)
            return time, round(place.real, 3), round(place.imag, 3)

        moved = replace(source, path=tuple(waypoint(*point) for point in source.path))
        if source.voice not in VOICES:
            return moved
        offset = (source.offset + offsets[source.voice]) % LIMITS["offset"][1]
        name = "" if source.name == VOICES[source.voice] else source.name
        return replace(moved, voice=voices[source.voice], offset=offset, name=name)

    return replace(
        scene,
        title=f"{scene.title}, room {seed}",
        room=(width, depth, scene.room[2]),
        array_at=(round(centre.real, 3), round(centre.imag, 3), scene.array_at[2]),
        talkers=tuple(map(placed, scene.talkers)),
        noises=tuple(map(placed, scene.noises)),
        seed=seed,
    )


def _inside(place: complex, floor: tuple[float, float], margin: float) -> complex:
    x, y = (
        min(max(at, margin), side - margin) for at, side in zip((place.real, place.imag), floor, strict=True)
    )
    return complex(x, y)


def _with_mics(scene: Scene, mics: float) -> Scene:
    """A line keeps its spacing. Any other array becomes a circle as wide."""
    if mics % 1:
        raise InputError(f"mics must be a whole number, not {mics:g}")
    array = scene.array
    facing = front(scene.array.positions)
    if facing is None:
        return replace(scene, array=circle(int(mics), array.radius))
    return replace(scene, array=line(int(mics), array.aperture / (len(array) - 1)).rotated(facing - 90))


@dataclass(frozen=True)
class Property:
    axis: str  # its name on a plot
    change: Callable[[Scene, float], Scene]


PROPERTIES = {
    "rt60": Property("RT60 (s)", lambda scene, seconds: replace(scene, rt60=seconds)),
    "mics": Property("Microphones", _with_mics),
    "noise": Property(
        "Diffuse noise (dB re a talker)", lambda scene, level: replace(scene, diffuse_noise_db=level)
    ),
}
