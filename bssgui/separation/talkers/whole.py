"""The best that a whole recording allows: who speaks when is known, and so is how each place sounds.

The first pass is the frame-by-frame method, taking notes. Each further pass starts every place from what the
last pass had learnt of it, so that first words are as clean as later ones. The final pass is `process`.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation

from bssgui.separation.method import Event, Frames, Method, Progress, View
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.hindsight import GAP_SECONDS, LEAD_SECONDS, SEED_SECONDS, Scout, Story, faded
from bssgui.separation.talkers.identity import rerouted
from bssgui.separation.talkers.model import Learnt, Model, Part
from bssgui.separation.talkers.online import SILENT
from bssgui.separation.talkers.outputs import Outputs

REFINING_SECONDS = 120.0  # of sound that the further passes may go through in all
MOST_PASSES = 8
MEMORY = 4.0


@dataclass(frozen=True)
class Plan:
    """What is known of the places. Copies of a separator share it."""

    mics: list[int]
    owners: list[int | None]
    starts: list[int]  # the frame at which each one's arrays begin
    activities: list[np.ndarray]
    speaking: list[np.ndarray]
    paths: list[list[tuple[int, Location]]]

    def __deepcopy__(self, memo: dict[int, Any]) -> Plan:
        return self

    def at(self, curves: list[np.ndarray], frame: int) -> list[float]:
        """Each place's value in `activities` or `speaking`."""
        pairs = zip(curves, self.starts, strict=True)
        return [
            float(curve[frame - start]) if 0 <= frame - start < len(curve) else 0.0 for curve, start in pairs
        ]

    def location(self, place: int, frame: int) -> Location:
        path = self.paths[place]
        return path[max(bisect(path, frame, key=itemgetter(0)) - 1, 0)][1]


class WholeFile(Method):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._marks: list[Event] = []
        self._scout: Scout | None = Scout(setup)
        self._routes: dict[int, int | None] = {}  # the user's: an output, and where its sound goes instead
        self._now = -1  # the last frame

    def expect(self, marks: Sequence[Event]) -> None:
        self._marks = sorted(marks, key=attrgetter("time"))

    def use_mics(self, usable: list[int]) -> None:
        if self._scout:  # what the first pass ends with holds for all of the recording
            super().use_mics(usable)
            self._scout.use_mics(usable)

    def learn(self, frames: Frames, count: int, progress: Progress) -> None:
        setup, scout = self.setup, self._scout or Scout(self.setup)
        extra = min(setup.frames(REFINING_SECONDS), MOST_PASSES * count)
        for frame in frames():
            while self._marks and self._marks[0].time * setup.rate <= (scout.frame + 1) * setup.hop:
                scout.mark_moved(self._marks.pop(0))
            scout.step(self._newest, frame)
            if (suspect := scout.suspect()) is not None:
                scout.mark_moved(Event(0, suspect, "detector"))
            progress(scout.frame / (count + extra))
        self._scout = None
        concluded = scout.conclude()
        self._plan = _plan(setup, scout.mics, concluded)
        self._outputs = Outputs(setup, scout.mics, scout.mics.index(self.reference))
        mics = len(scout.mics)
        seeds = [
            story.seed if story.seed and story.seed.F.shape[1] == mics else None for story, _ in concluded
        ]
        background, done = scout.model.learnt(-1), 0
        for _ in range(MOST_PASSES if seeds else 0):
            self._start(background, seeds)
            refined, used = self._refine(
                frames(), extra - done, lambda n, done=done: progress((count + done + n) / (count + extra))
            )
            seeds = [new or old for new, old in zip(refined, seeds, strict=True)]
            done += used
            if done + used > extra:
                break
        self._start(background, seeds)

    def hear(self, samples: np.ndarray) -> None:
        self._newest = samples

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = frame[self._plan.mics]
        self._now += 1
        self.surplus = None
        if len(x) < 2:
            return self._outputs.alone(x[0])
        if self._model.take(x):
            separated = self._outputs.separate(self._model, self._parts(self._now), self._owners(), x)
            if self.setup.settings.uses("postfilter"):
                self.surplus = separated.surplus
                return separated.outputs
        return np.einsum("kmf,mf->kf", self.filters(), frame, order="C")

    def filters(self) -> np.ndarray:
        activities = self._plan.at(self._plan.activities, self._now)
        return self._outputs.filters(
            self._owners(), [one * (one > SILENT) for one in activities], self._model
        )

    def view(self) -> View:
        plan, owners = self._plan, self._owners()
        seats: dict[int, int] = {}  # each talker's latest place by now, or else their first
        for place, owner in enumerate(owners):
            if owner is not None and (owner not in seats or plan.starts[place] <= self._now):
                seats[owner] = place
        weights = [float(place in seats.values()) for place in range(len(owners))]
        steering = self._outputs.steering(
            {owner: plan.location(place, self._now) for owner, place in seats.items()}
        )
        filters = self._outputs.filters(owners, weights, self._model)
        return View(filters, steering, ("adapting",) * self.setup.outputs, "whole file")

    def speaking(self) -> dict[int, bool]:
        if len(self._plan.mics) < 2:
            return {0: True}
        pairs = list(zip(self._owners(), self._plan.at(self._plan.speaking, self._now), strict=True))
        outputs = sorted({owner for owner, _ in pairs if owner is not None})
        return {output: (output, 1.0) in pairs for output in outputs}

    def join(self, output: int, into: int) -> None:
        self._routes = rerouted(self._routes, output, into)

    def drop(self, output: int) -> None:
        self._routes = rerouted(self._routes, output, None)

    def _owners(self) -> list[int | None]:
        return [None if owner is None else self._routes.get(owner, owner) for owner in self._plan.owners]

    def _start(self, background: Learnt, seeds: Sequence[Learnt | None]) -> None:
        self._model = Model(self.setup, len(self._plan.mics))
        self._model.arrange([self._plan.location(place, 0) for place in range(len(seeds))])
        for place, seed in enumerate([background, *seeds], -1):
            if seed:
                self._model.recall(place, seed)

    def _parts(self, frame: int) -> list[Part]:
        activities = self._plan.at(self._plan.activities, frame)
        return [
            Part(place, activity, MEMORY, 1) for place, activity in enumerate(activities) if activity > SILENT
        ]

    def _refine(
        self, frames: Iterable[np.ndarray], most: int, report: Callable[[int], None]
    ) -> tuple[list[Learnt | None], int]:
        """Go on until each place has said enough, or for `most` frames. Returns new seeds, and the frames used."""
        plan = self._plan
        enough = self.setup.frames(2 * SEED_SECONDS)
        ends = [
            start + min(int(np.searchsorted(np.cumsum(spoke), enough)), len(spoke) - 1)
            for start, spoke in zip(plan.starts, plan.speaking, strict=True)
        ]
        seeds: list[Learnt | None] = [None] * len(ends)
        last = max((end for end in ends if end < most), default=0)
        for number, frame in enumerate(frames):
            if self._model.take(frame[plan.mics]):
                self._model.separate(self._parts(number), [])
            for place in np.flatnonzero(np.equal(ends, number)):
                seeds[place] = self._model.learnt(place)
            report(number)
            if number >= last:
                break
        return seeds, max(last, 1)


def _plan(setup: Setup, mics: list[int], concluded: Sequence[tuple[Story, int | None]]) -> Plan:
    stories = [story for story, _ in concluded]
    lead = setup.frames(4 * LEAD_SECONDS)
    activities, speaking = [], []
    for story in stories:
        activity = np.pad(np.array(story.activity), (lead, 0))
        activities.append(faded(activity[::-1], setup.decay(LEAD_SECONDS))[::-1])
        gap = setup.frames(GAP_SECONDS)
        heard = np.pad(np.array(story.heard, bool), (lead + gap, gap))
        closed = binary_closing(heard, np.ones(gap + 1, bool))
        speaking.append(binary_dilation(closed, iterations=setup.frames(0.1))[gap:-gap])
    starts = [story.start - lead for story in stories]
    return Plan(
        mics,
        [owner for _, owner in concluded],
        starts,
        activities,
        speaking,
        [story.path for story in stories],
    )
