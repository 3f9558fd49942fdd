"""Full adaptation over time: the forgetting schedule, the quick start and when to align."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.separation.iva.alignment import find_order
from bssgui.separation.iva.demixer import Demixer
from bssgui.separation.iva.weights import FrameModel, LocalModel
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

MEMORY_SECONDS = 6.368  # a forgetting factor of 0.99 at a hop of 64 ms
QUICK_START = (0.64, 0.25)  # the first memory in seconds, and how fast it grows
YOUNG_SECONDS = 8.0  # until this age, the quick start goes over the history again
HISTORY_SECONDS = 16.0
MOST_FRAMES = 128  # of the history, in one alignment or rehearsal
REVIEW_SECONDS = (0.5, 3.0)  # between alignments, at first and at most
RESUME_AGE = 3.0


class Learner:
    """A demixer with its source model, and the recent frames that it can go over again."""

    def __init__(self, setup: Setup, size: int, reference: int) -> None:
        self.setup, settings = setup, setup.settings
        self.demixer = Demixer(
            tiles.count(setup.bins), size, reference, "ISS" if settings.method == "iss" else "IP"
        )
        self.model = LocalModel(setup) if settings.uses("local_model") else FrameModel(setup)
        self.forget = settings.forget or setup.decay(MEMORY_SECONDS)
        self.stride = max(1, setup.fft // setup.hop // 2)  # frames that overlap by more than half add little
        self.history = Past(maxlen=setup.frames(HISTORY_SECONDS / self.stride))  # of (frames, x)
        self.age = 0.0  # seconds of sound since the start, or since `resume`
        self.frames = 0  # that held sound
        self.reordered: np.ndarray | None = None  # the order that the last frame's alignment applied
        self._quick, self._align = settings.uses("quick_start"), settings.uses("align")
        self._keeps_history = (
            self._quick or self._align or settings.uses("rewind") or settings.uses("hand_back")
        )
        self._next_review = REVIEW_SECONDS[0]
        self._resumed = False

    @property
    def learning(self) -> bool:
        """Whether it is still in its first seconds."""
        return self.age < YOUNG_SECONDS and not self._resumed

    def observe(self, x: np.ndarray) -> None:
        """Take note of a (tiles, K) frame that holds sound."""
        self.model.observe(x)
        self.frames += 1
        if self._keeps_history and self.frames % self.stride == 0:
            self.history.append((self.frames, x))

    def update(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Learn from the frame x that gave y, and return what it gives now."""
        forget = self.forget
        if self._quick:
            forget = min(forget, self.setup.decay(QUICK_START[0] + QUICK_START[1] * self.age))
        y = self.demixer.update(x, y, self.model.weights(y, self.demixer.gains), forget)
        self.age += self.setup.hop / self.setup.rate
        if self.age < self._next_review or not self.history:
            return y
        self._next_review = self.age + min(REVIEW_SECONDS[0] + self.age / 8, REVIEW_SECONDS[1])
        self.review(rehearse=self._quick and self.age < YOUNG_SECONDS)
        return self.demixer.separate(x)

    def review(self, rehearse: bool) -> None:
        """Align the bins, and perhaps learn from the history again."""
        frames = thinned(self.since(0))
        if self._align:
            self.reordered = find_order(
                self.demixer, frames, range(self.demixer.size), self.setup.rate / self.setup.fft
            )
            self.demixer.reorder(self.reordered)
        if rehearse:
            self.rehearse(frames, 1)

    def rehearse(self, frames: Sequence[np.ndarray], strength: float) -> None:
        """Add `frames` to the covariances again, weighted as the present filters hear them.

        What was there before fades by e to the power `strength`.
        """
        demixer, forget = self.demixer, math.exp(-strength / len(frames))
        for x in frames:
            demixer.remember(x, self.model.weights(demixer.separate(x), demixer.gains), forget)
        demixer.sweep()

    def since(self, start: int) -> list[np.ndarray]:
        """The history's frames from after the count of frames stood at `start`."""
        return [x for count, x in self.history if count > start]

    def take_over(self, W: np.ndarray, A: np.ndarray, moved: int, arrived: int) -> None:
        """Go on from a tracker's filters. The movers set off at frame `moved`, and were there by `arrived`.

        Earlier frames are changed to have them in their new places, and frames on the way are dropped.
        """
        T = self.demixer.take_over(W, A)
        earlier = [(count, spatial.apply(T, x)) for count, x in self.history if count <= moved]
        later = [(count, x) for count, x in self.history if count > max(moved, arrived)]
        self.history = Past(earlier + later, self.history.maxlen)

    def resume(self, arrived: int) -> None:
        """After `take_over`, learn the new places quickly from the frames since `arrived`."""
        if frames := thinned(self.since(arrived)):
            for _ in range(2):
                self.rehearse(frames, 3)
        self.age, self._next_review = RESUME_AGE, RESUME_AGE + REVIEW_SECONDS[0]
        self._resumed = True

    def restart(self, start: int) -> None:
        """Learn afresh, from the present filters and the frames since `start`."""
        self.history = Past([(count, x) for count, x in self.history if count > start], self.history.maxlen)
        self.demixer.started = False
        self.age, self._next_review, self._resumed = 0.0, 0.0, False


def thinned(frames: Sequence[np.ndarray]) -> list[np.ndarray]:
    """At most `MOST_FRAMES` of the frames, evenly spread."""
    return list(frames)[:: math.ceil(len(frames) / MOST_FRAMES) or 1]
