"""Go through a whole recording once, and work out who spoke when with all of it known."""

from array import array
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from bssgui.separation.method import Event
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import places
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.model import Learnt, Run
from bssgui.separation.talkers.online import TalkerIva
from bssgui.separation.talkers.onsets import Moment
from bssgui.separation.talkers.roster import Place

LOOK_BACK_SECONDS = 20.0  # before a place was found, for its first words
SEED_SECONDS = 5.0  # of a place's speech, after which its covariance is good enough to start from
SAME_VOICE = 2.5  # the log odds at which a talker who was never heard again is taken to have moved
PATH_FRAMES = 2  # between the locations that are kept
SIGHTED = 0.25  # a place's part of the onsets, at which it counts as heard there


@dataclass
class Story:
    """One place through the recording. Its lists have an entry for each frame from `start` on."""

    place: Place  # as it was last
    start: int
    activity: array = field(default_factory=lambda: array("f"))
    unrest: array = field(default_factory=lambda: array("f"))
    heard: array = field(default_factory=lambda: array("b"))
    path: list[tuple[int, Location]] = field(default_factory=list)  # the frames at which it had moved
    unseen: int = 0  # its first frames, from before it was found
    hold: float = 0.0  # the seconds over which its activity fades in those
    seed: Learnt | None = None


class Scout(TalkerIva):
    """The frame-by-frame method, taking notes."""

    def __init__(self, setup: Setup, run: Run) -> None:
        super().__init__(setup, run)
        self.stories: dict[int, Story] = {}  # by the place's key
        self.frame = 0
        self._moments: deque[tuple[int, Moment]] = deque(
            maxlen=round(LOOK_BACK_SECONDS / self.onsets.seconds)
        )

    def use_mics(self, usable: list[int]) -> None:
        before = self.mics
        super().use_mics(usable)
        if not before or self.mics == before:
            return
        self._moments.clear()
        if not self.roster.places:
            self.stories.clear()
        for story in self.stories.values():
            kept = [before.index(mic) for mic in self.mics]
            story.path = [(frame, location.heard_by(kept)) for frame, location in story.path]

    def step(self, frame: np.ndarray, marks: list[Event]) -> None:
        """Take the frame whose samples it has just heard. The `marks` that are due are used up."""
        while marks and marks[0].time * self.setup.rate <= (self.frame + 1) * self.setup.hop:
            self.mark_moved(marks.pop(0))
        self.process(frame, True)
        if (suspect := self.suspect()) is not None:
            self.mark_moved(Event(0, suspect, "detector"))
        roster = self.roster
        for index, place in enumerate(roster.places):
            story = self.stories.get(place.key) or self._begin(index, place)
            story.place = place
            story.activity.append(place.activity)
            story.unrest.append(place.unrest)
            story.heard.append(place.heard == roster.time)
            if self.frame % PATH_FRAMES == 0 and place.shown.distance(story.path[-1][1]) > 0.02:
                story.path.append((self.frame, place.shown))
            if story.seed is None:
                story.hold = places.hold_seconds(roster)
                if place.spoken > SEED_SECONDS:
                    story.seed = self.model.learnt(index)
        self.frame += 1

    def conclude(self) -> list[Story]:
        """The stories of the real places, whose outputs now count in order of first speech."""
        present = self.roster.places
        owners = {key: story.place.output for key, story in self.stories.items()}
        for index, place in enumerate(present):
            story = self.stories[place.key]
            story.seed = story.seed or self.model.learnt(index)
            if place.basis == "found" and (mover := self._mover(index, owners)) is not None:
                owners = {
                    key: mover if owner == owners[place.key] else owner for key, owner in owners.items()
                }
        real = [story for story in self.stories.values() if story.place.spoken > places.GHOST_SECONDS]
        real.sort(key=lambda story: story.start + int(np.argmax(story.heard)))
        talkers = [owner for story in real if (owner := owners[story.place.key]) is not None]
        numbers: dict[int | None, int] = {
            owner: number for number, owner in enumerate(dict.fromkeys(talkers))
        }
        for story in real:
            story.place = replace(story.place, output=numbers.get(owners[story.place.key]))
        return real

    def _notice(self, moment: Moment) -> None:
        self._moments.append((self.frame, moment))
        super()._notice(moment)

    def _begin(self, index: int, place: Place) -> Story:
        """A new place's story, with what can be heard of it before it was found."""
        start = self._moments[0][0] if self._moments else self.frame
        activity = np.zeros(self.frame - start, np.float32)
        heard = np.zeros(len(activity), bool)
        locations = [other.location for other in self.roster.places]
        for frame, moment in self._moments:
            if frame < self.frame:
                direct = self.locator.direct(moment, self.onsets.echoes, locations)[index]
                activity[frame - start] = direct - places.DIRECT_FLOOR
                heard[frame - start] = direct > SIGHTED
        # A stray moment may be a reflection: only a stretch that runs on to the finding counts as a turn.
        gap = self.setup.frames(1.5)
        times = np.r_[-gap - 1, np.flatnonzero(heard), len(heard)]
        heard[: times[np.flatnonzero(np.diff(times) > gap)[-1] + 1]] = False
        story = Story(place, start, path=[(0, place.location)])
        story.activity.extend(activity.tolist())
        story.unrest.extend([0.0] * len(activity))
        story.heard.extend(heard.tolist())
        story.unseen = len(activity)
        self.stories[place.key] = story
        return story

    def _mover(self, index: int, owners: dict[int, int | None]) -> int | None:
        """A talker who was never heard after this place was found, and whose voice it has."""
        present, best, mover = self.roster.places, SAME_VOICE, None
        for other, old in enumerate(present[:index]):
            theirs = [story.place for key, story in self.stories.items() if owners[key] == owners[old.key]]
            gone = all(one.heard < present[index].found + 0.3 for one in theirs)
            if gone and self.roster.rules.detect and (odds := self._likeness(index, other)) > best:
                best, mover = odds, owners[old.key]
        return mover
