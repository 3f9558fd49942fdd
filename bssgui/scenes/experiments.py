"""Seeded scenes like the papers' experiments and like real conversations, for benchmarks and tests."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

from bssgui.arrays import Geometry, circle, line
from bssgui.errors import InputError
from bssgui.scenes.scene import VOICES, Scene, Source, Span, Waypoint

ARC_STEP = 3.0  # degrees between the waypoints of a walk
VOICE_SECONDS = 60
SHORTEST_TURN = 1.0  # seconds; none is begun this near the end
GAP_SECONDS = (0.2, 0.8)  # between turns that do not overlap
OVERLAP = (0.15, 0.35)  # the share of a turn that an interruption covers


def meeting(
    seed: int,
    talkers: int = 4,
    mics: int | Geometry = 4,
    *,
    seconds: float = 60,
    rt60: float = 0.3,
    rate: int = 16000,
    movers: int = 1,
    start: float | None = None,
    walk: float = 0,
    arc: float = 90,
    noises: int = 0,
    voices: Sequence[str | Path] = tuple(VOICES),
) -> Scene:
    """Talkers around a circle of radius 4 cm, as on the OSS poster.

    At `start` (by default half-way) the first `movers` jump to free places or, given `walk` seconds,
    walk `arc` degrees. The noises together are as loud as one talker.
    """
    random = Random(seed)
    room, centre = _room(random, 6, 5)
    start = seconds / 2 if start is None else start
    count = talkers + noises
    # Everyone has a slot of their own, and each mover a second one to go to.
    free = arc * movers if walk else 0
    slot = (360 - free) / (count if walk else count + movers)
    angle = random.uniform(0, 360)
    spans = {}
    for index in random.sample(range(count + movers), count + movers):
        if index < count or not walk:
            spans[index] = angle + random.uniform(-slot, slot) / 8
            angle += slot + (arc if walk and index < movers else 0)

    def path(index: int) -> tuple[Waypoint, ...]:
        distance = random.uniform(1.0, 1.4)
        azimuth = spans[index]
        if index >= movers:
            return (_waypoint(0, centre, distance, azimuth),)
        if walk:
            return _arc(centre, distance, (azimuth, azimuth + arc), (start, start + walk))
        return tuple(_waypoint(start, centre, distance, place) for place in (azimuth, spans[count + index]))

    return Scene(
        _talkers(random, [path(index) for index in range(talkers)], voices),
        _noises([path(index) for index in range(talkers, count)]),
        title=f"Meeting {seed}",
        seconds=seconds,
        rate=rate,
        room=room,
        rt60=rt60,
        array=circle(mics, 0.04) if isinstance(mics, int) else mics,
        array_at=centre,
        seed=seed,
    )


def conversation(
    seed: int,
    talkers: int = 3,
    mics: int | Geometry = 4,
    *,
    seconds: float = 60,
    rt60: float = 0.3,
    rate: int = 16000,
    quiet: float = 2,
    turn: Span = (3, 7),
    interruptions: float = 0.5,
    movers: int = 0,
    start: float | None = None,
    noise_db: float | None = -25,
    voices: Sequence[str | Path] = tuple(VOICES),
) -> Scene:
    """People seated as in `meeting` join one by one and take turns, in diffuse noise of `noise_db`.

    The room is empty for `quiet` seconds, and talkers are numbered as they first speak. A turn's length
    is drawn from `turn`, and `interruptions` is the share that begin before the last has ended.
    The first `movers` each change seat in their first pause after `start` (by default half-way).
    """
    seated = meeting(seed, talkers, mics, seconds=seconds, rt60=rt60, rate=rate, movers=movers, voices=voices)
    schedule = _schedule(Random(f"turns {seed}"), talkers, (quiet, seconds), turn, interruptions)
    start = seconds / 2 if start is None else start
    people = []
    for index, (talker, turns) in enumerate(zip(seated.talkers, schedule, strict=True)):
        if index < movers:
            time = _pause_after(start, turns, index)
            talker = replace(talker, path=tuple((time, x, y) for _, x, y in talker.path))
        people.append(replace(talker, turns=tuple(turns)))
    return replace(seated, talkers=tuple(people), title=f"Conversation {seed}", diffuse_noise_db=noise_db)


def arc_walk(
    seed: int,
    mics: int = 6,
    *,
    seconds: float = 25.6,
    rt60: float | None = None,
    rate: int = 16000,
    passes: int = 1,
    voices: Sequence[str | Path] = tuple(VOICES),
) -> Scene:
    """The switching CSV paper's experiment: one talker walks an arc before a line, among five noises.

    The microphones are 5 cm apart, and fewer are the first of more: for 2 to 6, render 6 and slice.
    The noises together are as loud as the talker. `passes` goes back and forth. RT60 is by default
    0.15, 0.2 or 0.3 s, by seed. The paper gives few details: the sizes and distances are assumed.
    """
    random = Random(seed)
    room, centre = _room(random, 6, 6)
    distance = random.uniform(1.1, 1.4)
    half = random.uniform(83, 115) / 2
    path: tuple[Waypoint, ...] = ()
    for lap in range(passes):
        side = half * (-1) ** lap
        times = (seconds * lap / passes, seconds * (lap + 1) / passes)
        path += _arc(centre, distance, (90 - side, 90 + side), times)[bool(lap) :]
    turn = random.uniform(0, 360)
    places = [(random.uniform(1.8, 2.4), turn + 72 * index + random.uniform(-15, 15)) for index in range(5)]
    return Scene(
        _talkers(random, [path], voices),
        _noises([(_waypoint(0, centre, *place),) for place in places]),
        title=f"Arc {seed}",
        seconds=seconds,
        rate=rate,
        room=room,
        rt60=rt60 or (0.15, 0.2, 0.3)[seed % 3],
        array=line(mics, 0.05),
        array_at=(centre[0] + 0.025 * (mics - 6), *centre[1:]),
        sensor_noise_db=-37,
        seed=seed,
        method="sw-csv",
    )


def _schedule(
    random: Random, talkers: int, during: Span, lengths: Span, interruptions: float
) -> list[list[Span]]:
    """Each talker's turns. Everyone speaks once, then one of the two who have waited longest goes next."""
    turns: list[list[Span]] = [[] for _ in range(talkers)]
    waiting = list(range(talkers))
    time, last = during
    while time < last - SHORTEST_TURN:
        talker = waiting.pop(random.randrange(2) if talkers > 2 and all(turns) else 0)
        waiting.append(talker)
        end = min(time + random.uniform(*lengths), last)
        turns[talker].append((round(time, 2), round(end, 2)))
        if talkers > 1 and random.random() < interruptions:
            time = end - (end - time) * random.uniform(*OVERLAP)
        else:
            time = end + random.uniform(*GAP_SECONDS)
        time = max(
            [time, *(own[-1][1] + GAP_SECONDS[0] for own in turns if own and own is not turns[talker])]
        )
    if not all(turns):
        raise InputError(f"{last:g} s is too short for {talkers} talkers to take a turn each")
    return turns


def _pause_after(time: float, turns: list[Span], talker: int) -> float:
    """The middle of the first pause between two turns that ends after `time`, or `time` if that is later."""
    for (_, stop), (resume, _) in pairwise(turns):
        if resume > time:
            return round(max(time, (stop + resume) / 2), 2)
    raise InputError(f"talker {talker + 1} has no pause after {time:g} s to change seat in")


def two_seats(
    seed: int, mics: int = 6, *, seconds: float = 32, stay: float = 5, rt60: float | None = None
) -> Scene:
    """Like `arc_walk`, but the talker jumps between the ends of the arc, and stays `stay` seconds at each."""
    scene = arc_walk(seed, mics, seconds=seconds, rt60=rt60)
    (talker,) = scene.talkers
    seats = talker.path[0][1:], talker.path[-1][1:]
    visits = range(math.ceil(seconds / stay))
    path = tuple(((visit + end) * stay, *seats[visit % 2]) for visit in visits for end in (0, 1))
    return replace(scene, talkers=(replace(talker, path=path),), title=f"Two seats {seed}")


def _room(random: Random, width: float, depth: float) -> tuple[tuple[float, float, float], ...]:
    """Its size, and a place for the array that is off its centre."""
    width, depth = (round(side + random.uniform(-0.5, 0.5), 2) for side in (width, depth))
    return (width, depth, round(random.uniform(2.65, 2.95), 2)), (width / 2 + 0.2, depth / 2 - 0.1, 1.2)


def _waypoint(time: float, centre: Sequence[float], distance: float, azimuth: float) -> Waypoint:
    turn = math.radians(azimuth)
    x, y = centre[0] + distance * math.cos(turn), centre[1] + distance * math.sin(turn)
    return round(time, 3), round(x, 3), round(y, 3)


def _arc(
    centre: Sequence[float], distance: float, azimuths: tuple[float, float], times: tuple[float, float]
) -> tuple[Waypoint, ...]:
    first, last = azimuths
    start, end = times
    legs = max(1, math.ceil(abs(last - first) / ARC_STEP))
    shares = (leg / legs for leg in range(legs + 1))
    return tuple(
        _waypoint(start + (end - start) * at, centre, distance, first + (last - first) * at) for at in shares
    )


def _talkers(
    random: Random, paths: list[tuple[Waypoint, ...]], voices: Sequence[str | Path]
) -> tuple[Source, ...]:
    """With more talkers than voices, a voice is used again from far into it."""
    chosen = [
        (str(voice), random.uniform(0, VOICE_SECONDS)) for voice in random.sample(list(voices), len(voices))
    ]
    rounds = math.ceil(len(paths) / len(chosen))
    parts = [
        (voice, offset + VOICE_SECONDS * again / rounds)
        for again in range(rounds)
        for voice, offset in chosen
    ]
    return tuple(
        Source(voice, path, offset=round(offset, 2))
        for path, (voice, offset) in zip(paths, parts, strict=False)
    )


def _noises(paths: list[tuple[Waypoint, ...]]) -> tuple[Source, ...]:
    return tuple(Source("rumble", path, level_db=round(-10 * math.log10(len(paths)), 2)) for path in paths)
