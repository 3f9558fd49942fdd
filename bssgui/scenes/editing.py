"""Changes to a scene that always leave it valid: things are kept inside the room and apart."""

import math
from collections import Counter
from dataclasses import replace

from bssgui.arrays import Geometry, circle, line
from bssgui.scenes.scene import VOICES, Scene, Source

WALL_GAP = 0.2  # metres
ARRAY_GAP = 0.35  # metres from the outermost microphone
TALKER_DISTANCE, NOISE_DISTANCE = 1.25, 2.0  # metres from the array, for newcomers
NOISE_LEVEL_DB = -10.0
VOICE_SHIFT = 27.0  # seconds between talkers who share a voice


def new_room() -> Scene:
    """A start for a scene of one's own: two talkers who stand still."""
    first = Source("en", ((0, 4.3, 3.0),), VOICES["en"])
    second = Source("fr", ((0, 2.3, 3.3),), VOICES["fr"])
    return Scene((first, second), title="New room")


def reachable(scene: Scene, x: float, y: float) -> tuple[float, float]:
    """The place nearest (x, y) where a source can stand, to the centimetre."""
    centre = complex(*scene.array_at[:2])
    offset = complex(x, y) - centre
    least = scene.array.aperture / 2 + ARRAY_GAP
    if abs(offset) < least:
        offset = least * offset / abs(offset) if offset else complex(least)
    place = centre + offset
    return _within(place.real, scene.room[0]), _within(place.imag, scene.room[1])


def dragged(scene: Scene, index: int, time: float, x: float, y: float) -> Scene:
    """One of `sources` goes to (x, y) at `time`, and forgets where it was to go later."""
    return scene.with_source(index, scene.sources[index].diverted(time, *reachable(scene, x, y)))


def with_talker(scene: Scene) -> Scene:
    """One more talker, in the widest gap, with the voice used least. A circle or line grows to suit."""
    if len(scene.talkers) == len(scene.array):
        scene = replace(scene, array=_grown(scene.array))
    uses = Counter(talker.voice for talker in scene.talkers)
    voice = min(VOICES, key=uses.__getitem__)
    name = VOICES[voice] + (f" {uses[voice] + 1}" if uses[voice] else "")
    talker = Source(voice, _free_place(scene, TALKER_DISTANCE), name, offset=VOICE_SHIFT * uses[voice])
    return replace(scene, talkers=(*scene.talkers, talker))


def with_noise(scene: Scene) -> Scene:
    noise = Source("rumble", _free_place(scene, NOISE_DISTANCE), level_db=NOISE_LEVEL_DB)
    return replace(scene, noises=(*scene.noises, noise))


def resized(scene: Scene, room: tuple[float, float, float]) -> Scene:
    """The walls move about the array, and push in whoever would be left outside."""
    x0, y0, z0 = scene.array_at
    x1 = round(x0 * room[0] / scene.room[0], 3)
    y1 = round(y0 * room[1] / scene.room[1], 3)

    def moved(source: Source) -> Source:
        path = ((t, _within(x - x0 + x1, room[0]), _within(y - y0 + y1, room[1])) for t, x, y in source.path)
        return replace(source, path=tuple(path), height=_within(source.height, room[2]))

    return replace(
        scene,
        room=room,
        array_at=(x1, y1, _within(z0, room[2])),
        talkers=tuple(map(moved, scene.talkers)),
        noises=tuple(map(moved, scene.noises)),
    )


def with_array_at(scene: Scene, x: float, y: float) -> Scene:
    """The array stands as near (x, y) as keeps all its microphones inside the room."""
    x0, y0, height = scene.array_at
    reach_x = max(abs(mic[0] - x0) for mic in scene.microphones)
    reach_y = max(abs(mic[1] - y0) for mic in scene.microphones)
    return replace(
        scene, array_at=(_within(x, scene.room[0], reach_x), _within(y, scene.room[1], reach_y), height)
    )


def _grown(array: Geometry) -> Geometry:
    for shape, length in ((circle, array.radius), (line, array.spacing)):
        if length and shape(len(array), length).points == array.points:
            return shape(len(array) + 1, length)
    return array


def _within(value: float, side: float, reach: float = 0) -> float:
    """`value`, or the nearest that keeps something of that `reach` clear of both walls."""
    gap = min(WALL_GAP + reach, side / 2)
    return round(min(max(value, gap), side - gap), 2)


def _free_place(scene: Scene, distance: float) -> tuple[tuple[float, float, float]]:
    """A path that stands in the direction farthest from any that a source ever takes."""
    taken = {round(scene.azimuth(x, y)) for source in scene.sources for _, x, y in source.path}
    best = max(
        range(0, 360, 5), key=lambda turn: min(abs((turn - other + 180) % 360 - 180) for other in taken)
    )
    x, y, _ = scene.array_at
    angle = math.radians(best)
    return ((0.0, *reachable(scene, x + distance * math.cos(angle), y + distance * math.sin(angle))),)
