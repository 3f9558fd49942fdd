"""The best that a whole recording allows: who speaks when is known, and so is how each place sounds.

The first pass is the frame-by-frame method, taking notes. Each further pass starts every place from what the
last had learnt of it, so that first words are as clean as later ones. The final pass is `process`.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from operator import attrgetter, call

import numpy as np
from msgspec.structs import replace

from bssgui.separation.method import Event, Frames, Progress
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.hindsight import Scout
from bssgui.separation.talkers.model import Learnt
from bssgui.separation.talkers.online import TalkerIva
from bssgui.separation.talkers.roster import Roster
from bssgui.separation.talkers.script import Script

REFINING_SECONDS = 120.0  # of sound, that the further passes may go through in all
MOST_PASSES = 3
ENOUGH_SECONDS = 24.0  # of a place's speech, that they learn from
MEMORY_SECONDS = 8.0
BLUR = 0.25  # of the model's own, which guards first guesses that these passes do not need
THREADED_MICS = 6  # with fewer, handing work to a thread costs more than it saves


class WholeFile(TalkerIva):
    """The roster comes from a script instead of the evidence."""

    def __init__(self, setup: Setup) -> None:
        self._scout: Scout | None = None
        super().__init__(setup, _on_two_threads if len(setup.mics) >= THREADED_MICS else call)
        self._scout = Scout(setup, self._run)
        self._script: Script | None = None
        self._marks: list[Event] = []
        self._frame = 0

    def expect(self, marks: Sequence[Event]) -> None:
        self._marks = sorted(marks, key=attrgetter("time"))

    def use_mics(self, usable: list[int]) -> None:
        """The mics that the first pass ends with hold for all of the recording."""
        if self._scout:
            self._scout.use_mics(usable)
        elif not self.mics:
            super().use_mics(usable)

    def hear(self, samples: np.ndarray) -> None:
        if self._scout:
            self._scout.hear(samples)

    def mark_moved(self, event: Event) -> None:
        """The first pass has taken the marks into account."""

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        if self._script:
            self._change(self._script.at(self._frame, self.roster))
            self._loosen()
        self._frame += 1
        return super().process(frame, True)

    def learn(self, frames: Frames, count: int, progress: Progress) -> None:
        scout = self._scout or Scout(self.setup, self._run)
        allowed = min(self.setup.frames(REFINING_SECONDS), MOST_PASSES * count)
        for frame in frames():
            scout.step(frame, self._marks)
            progress(scout.frame / (count + allowed))
        stories = scout.conclude()
        self._scout = None
        self.mics, self.reference = scout.mics, scout.reference
        self._script = Script(self.setup, stories, count)
        rules = replace(
            self.roster.rules,
            memory=self.roster.rules.memory if self.setup.settings.forget else MEMORY_SECONDS,
        )
        opening = replace(self.roster, rules=rules, places=self._script.opening())
        seeds = {-1: scout.model.learnt(-1)} | {
            place: story.seed
            for place, story in enumerate(stories)
            if story.seed and story.seed.F.shape[1] == len(self.mics)
        }
        ends = self._script.frames_until(self.setup.frames(ENOUGH_SECONDS))
        length = max((end + 1 for end in ends if end < allowed), default=allowed + 1)
        for done in range(0, min(allowed, MOST_PASSES * length) - length + 1, length):
            self._rewind(opening, seeds)
            for number, frame in zip(range(length), frames(), strict=False):
                self.process(frame, True)
                seeds |= {place: self.model.learnt(place) for place, end in enumerate(ends) if end == number}
                progress((count + done + number) / (count + allowed))
        self._rewind(opening, seeds)

    def _rewind(self, opening: Roster, seeds: dict[int, Learnt]) -> None:
        """Stand before the first frame, knowing this of each place, and at -1 of the background."""
        self.roster = opening
        self._frame = 0
        self.prepare_to_restore()
        self.model.blur *= BLUR
        for place, seed in seeds.items():
            self.model.recall(place, seed)


@cache
def _helper() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)


def _on_two_threads(separate: Callable[[np.ndarray], None], bands: np.ndarray) -> None:
    aside = _helper().submit(separate, bands[:1])
    separate(bands[1:])
    aside.result()
