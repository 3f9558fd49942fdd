"""What the roster tells the model: who takes part in a frame, and how each of them learns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.separation.talkers.roster import SPEAKING_SECONDS, Roster

SILENT = 0.02  # the activity below which a place takes no part
NOISE_MEMORY_SECONDS = 10.0
MOVING_MEMORY_SECONDS = 0.4
LEARNING_SECONDS = 2.0  # of a talker's speech, before they can be held
SETTLED_SECONDS = 8.0  # after the last place was found, from when less work does as well
GROWTH = 2.0
BRIEF_SECONDS = 2.5
WEAR = 0.14  # the share of a walker's covariance that gives way in a moment, for each radian of unrest
LEAST_WEAR = 0.02  # and that of anyone who is marked


class Guidance(NamedTuple):
    """Source 0 is the background, and source k + 1 is place k."""

    rows: np.ndarray  # the sources that take part, the background first
    # (rows, 4): each one's activity; its memory, in seconds of its own sound; its pace, which is that it
    # learns from one frame in so many, or with 0 is held; and how many times what has been heard of it
    # its memory is at most.
    parts: np.ndarray
    targets: np.ndarray  # (rows,): each one's output, or -1 for the rest
    settled: bool
    owners: tuple[int | None, ...]  # the output of every place
    speaking: dict[int, bool]  # the outputs in use
    loosened: Sequence[tuple[int, float]]  # movers' places, and the share of what is known that wears off


def guide(roster: Roster) -> Guidance:
    """As in OSS, the others are held while someone walks."""
    rules, places = roster.rules, roster.places
    marked = [move.output for move in roster.moves]
    active = [index for index, place in enumerate(places) if place.activity > SILENT or not rules.skip_pauses]
    walkers = [index for index in active if places[index].walking]
    settled = bool(places) and roster.time - places[-1].found > SETTLED_SECONDS and not (walkers or marked)
    growth = GROWTH if rules.grows else 1e6
    parts = [(1.0, NOISE_MEMORY_SECONDS, 2 if active and not settled else 1, GROWTH)]
    rows, targets, loosened = [0], [-1], []
    for index in active:
        place = places[index]
        memory, pace = rules.memory, 1
        if index in walkers or place.output in marked:
            if rules.quick_recovery:
                memory = MOVING_MEMORY_SECONDS
                loosened.append((index, max(WEAR * min(place.unrest, 1), LEAST_WEAR)))
        elif walkers and place.spoken > LEARNING_SECONDS:
            pace = 0
        parts.append((max(place.activity, SILENT), memory, pace, growth))
        rows.append(index + 1)
        targets.append(-1 if place.output is None else place.output)
    speaking = dict.fromkeys(roster.outputs, False)
    for place in places:
        if place.output is not None and roster.time - place.heard < SPEAKING_SECONDS:
            speaking[place.output] = True
    owners = tuple([place.output for place in places])
    return Guidance(np.array(rows), np.array(parts), np.array(targets), settled, owners, speaking, loosened)


def unsettled(roster: Roster) -> list[int]:
    """The places that start again when the newest is found: they may have learnt its sound as theirs."""
    ages = [(roster.time - place.found, place.company) for place in roster.places[:-1]]
    return [
        index
        for index, (age, company) in enumerate(ages)
        if roster.rules.quick_start
        and (age < BRIEF_SECONDS or (age < SETTLED_SECONDS and company > 0.02 * age))
    ]
