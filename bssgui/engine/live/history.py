"""What is remembered of the last minute of live sound, and of who its talkers are."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from bssgui.engine.cues import ABSENT, SEATING_SECONDS, Cues, Joining
from bssgui.engine.people import PersonSighting, Seating
from bssgui.engine.snapshot import Timeline, lane_count
from bssgui.separation.method import Talker, Turn, View
from bssgui.separation.setup import Setup

STEP, SECONDS = 0.2, 60
SAME_PLACE = 0.8  # the likeness from which a new talker is taken for a named one who has been away


@dataclass(frozen=True)
class TimelinePoint:
    """The stretch that ends at `time` seconds."""

    time: float
    levels: np.ndarray  # (lanes,) dB
    talkers: tuple[Talker, ...]


class LiveHistory:
    def __init__(self) -> None:
        self.cues = Cues()  # the names, and where those people were last seen
        self.moments: deque[TimelinePoint] = deque(maxlen=round(SECONDS / STEP))
        self.seatings: deque[Seating] = deque(maxlen=round(SECONDS / SEATING_SECONDS))
        self.timeline: Timeline | None = None
        self._joins: list[tuple[Joining, Seating]] = []  # the user's, each with where everyone then was
        self._owed: list[tuple[Joining, Seating]] = []  # those that the present separator has yet to make

    def is_due(self, time: float) -> bool:
        return time >= (self.moments[-1].time if self.moments else 0) + STEP

    def add(self, moment: TimelinePoint, view: View, setup: Setup) -> None:
        self.moments.append(moment)
        if not self.seatings or moment.time >= self.seatings[-1].time + SEATING_SECONDS:
            self.seatings.append(Seating.in_view(moment.time, view, setup))
            self._follow_names(self.seatings[-1])
        azimuths = np.full((len(self.moments), setup.outputs), np.nan)
        speaking = np.zeros(azimuths.shape, bool)
        for point, past in enumerate(self.moments):
            for talker in past.talkers:
                azimuths[point, talker.output] = np.nan if talker.azimuth is None else talker.azimuth
                speaking[point, talker.output] = talker.speaking
        times = np.array([past.time for past in self.moments])
        levels = np.array([past.levels for past in self.moments])
        self.timeline = Timeline(times, levels, azimuths, speaking=speaking)

    def rename(self, source: int, name: str) -> None:
        self.cues = self.cues.with_name(source, name).sighted(list(self.seatings)[-1:])

    def note_join(self, join: Joining, seating: Seating) -> None:
        self._joins.append((join, seating))

    def joins_due(self) -> list[Joining]:
        """The joins made under an earlier separator whose talkers this one has now found. Each only once."""
        due = []
        for join, seating in list(self._owed) if self.seatings else ():
            found = seating.match(self.seatings[-1], SAME_PLACE)
            if join.source in found and (join.into is None or join.into in found):
                self._owed.remove((join, seating))
                due.append(Joining(0, found[join.source], None if join.into is None else found[join.into]))
        return due

    def renumber(self, moved: Mapping[int, int], setup: Setup) -> None:
        """Another separator takes over. Those who are not among the `moved` outputs wait to be seen again."""
        away = max((name.source + 1 for name in self.cues.names), default=0) + ABSENT
        self._renumber_names(
            {name.source: moved.get(name.source, away + name.source) for name in self.cues.names}
        )
        self.seatings.clear()
        self._owed = list(self._joins) if setup.has_rest else []
        for index, moment in enumerate(list(self.moments)):
            levels = np.full(lane_count(setup), np.nan)
            for old, new in {-1: -1, **moved}.items():
                levels[new + 1] = moment.levels[old + 1]
            kept = (replace(one, output=moved[one.output]) for one in moment.talkers if one.output in moved)
            self.moments[index] = TimelinePoint(moment.time, levels, tuple(kept))
        self.timeline = None

    def turns(self) -> list[Turn]:
        turns = []
        for output in {talker.output for moment in self.moments for talker in moment.talkers}:
            speaking = [
                any(one.output == output and one.speaking for one in past.talkers) for past in self.moments
            ]
            for speaks, run in groupby(zip(speaking, self.moments, strict=True), key=lambda pair: pair[0]):
                times = [moment.time for _, moment in run]
                if speaks:
                    turns.append(Turn(output, times[0] - STEP, times[-1]))
        return sorted(turns, key=lambda turn: turn.start)

    def _follow_names(self, seating: Seating) -> None:
        for sighting in self.cues.sightings:
            if sighting.source >= ABSENT:
                output = sighting.seating.match(seating, SAME_PLACE).get(sighting.output)
                if output is not None and not self.cues.name(output):
                    self._renumber_names({sighting.source: output})
        present = [name.source for name in self.cues.names if name.source in seating.outputs]
        kept = [sighting for sighting in self.cues.sightings if sighting.source not in present]
        self.cues = replace(
            self.cues, sightings=(*kept, *(PersonSighting(one, one, seating) for one in present))
        )

    def _renumber_names(self, new: Mapping[int, int]) -> None:
        sightings = (replace(one, source=new.get(one.source, one.source)) for one in self.cues.sightings)
        renumbered = self.cues.renumbered(lambda source, _: new.get(source, source))
        self.cues = replace(renumbered, sightings=tuple(sightings))
