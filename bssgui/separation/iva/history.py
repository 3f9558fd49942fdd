"""The frames that the learner can go over again. This project's addition."""

import math
from collections.abc import Callable
from itertools import compress

import numpy as np

from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

SECONDS = 20.0
MOST_FRAMES = 160  # in one alignment or rehearsal
KEPT_SHARE = 0.75  # of the room, for the talkers' clearest frames
FADE_SECONDS = 20.0  # over which a clear frame's claim to stay falls towards `FADED`
FADED = 0.6
GOLDEN = (math.sqrt(5) - 1) / 2


class History:
    """Recent (tiles, K) frames, and with `keep` each talker's clearest too, however long ago they spoke.

    Time is the learner's count of frames that held sound.
    """

    def __init__(self, setup: Setup, size: int, keep: bool) -> None:
        self.stride = max(1, setup.fft // setup.hop // 2)  # frames that overlap by more than half add little
        self._room = max(setup.frames(SECONDS / self.stride), 16)
        self._kept = int(KEPT_SHARE * self._room / size) if keep else 0
        self._fade = setup.frames(FADE_SECONDS)
        self._frames = Past()
        self._times: list[int] = []
        self._clarity = np.zeros((self._room, size))  # how much each frame is each talker's alone
        self._turn = 0.0

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, time: int, x: np.ndarray, clarity: np.ndarray) -> None:
        if len(self) == self._room:
            self._make_room(time)
        self._clarity[len(self)] = clarity
        self._frames.append(x)
        self._times.append(time)

    def sample(self) -> list[np.ndarray]:
        """At most `MOST_FRAMES` frames, evenly spread."""
        return list(self._frames)[:: math.ceil(len(self) / MOST_FRAMES) or 1]

    def next_turn(self) -> tuple[int, np.ndarray]:
        """A place and its frame. Successive calls cover the history evenly."""
        self._turn = (self._turn + GOLDEN) % 1
        place = int(self._turn * len(self))
        return place, self._frames[place]

    def rate(self, place: int, clarity: np.ndarray) -> None:
        self._clarity[place] = clarity

    def change(self, end: int, function: Callable[[np.ndarray], np.ndarray]) -> None:
        """Replace each frame up to `end` by what `function` makes of it."""
        self._frames = Past(
            function(x) if time <= end else x for time, x in zip(self._times, self._frames, strict=True)
        )

    def _make_room(self, now: int) -> None:
        """Forget the oldest few frames that no talker has a claim on."""
        claimed = np.zeros(len(self), bool)
        if self._kept:
            freshness = FADED + (1 - FADED) * np.exp((np.array(self._times) - now) / self._fade)
            claimed[np.argsort(self._clarity * freshness[:, None], 0)[-self._kept :]] = True
        self._keep(claimed | (np.cumsum(~claimed) > self._room // 16))

    def _keep(self, stays: np.ndarray) -> None:
        self._clarity[: stays.sum()] = self._clarity[: len(stays)][stays]
        self._frames, self._times = Past(compress(self._frames, stays)), list(compress(self._times, stays))
