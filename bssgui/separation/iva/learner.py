"""Full adaptation over time: the forgetting schedule, going over the history, and when to align."""

import math
from collections.abc import Sequence

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, power, reals, spread
from bssgui.dsp.linalg import TINY
from bssgui.separation.iva.alignment import find_order
from bssgui.separation.iva.demixer import Demixer
from bssgui.separation.iva.history import History
from bssgui.separation.iva.weights import FrameModel, LocalModel
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

MEMORY_SECONDS = 6.368  # a forgetting factor of 0.99 at a hop of 64 ms
QUICK_START = (0.64, 0.25)  # the first memory in seconds, and how fast it grows
YOUNG_SECONDS = 8.0  # until this age, the quick start goes over the whole history at each review
REVIEW_SECONDS = (0.5, 3.0)  # between reviews, at first and at most
FRAMES_A_HOP = 32
CLARITY_HZ = 2000


class Learner:
    """A demixer with its source model and its history. Frames are (tiles, K)."""

    def __init__(self, setup: Setup, size: int, reference: int) -> None:
        self.setup, uses = setup, setup.settings.uses
        self.demixer = Demixer(tiles.count(setup.bins), size, reference, setup.settings.info.learner)
        self.model = LocalModel(setup) if uses("local_model") else FrameModel(setup)
        self.forget = setup.settings.forget or setup.decay(MEMORY_SECONDS)
        self.history = History(setup, size, uses("keep_talkers"))
        self.frames = 0  # that held sound
        self.age = 0.0  # seconds of sound since the start
        self._quick, self._align, self._replay = uses("quick_start"), uses("align"), uses("keep_talkers")
        self._remembers = self._quick or self._align or self._replay
        self._next_review = REVIEW_SECONDS[0]
        self._due = Past()  # frames to rehearse, each with its forgetting factor
        self._clear_tiles = tiles.count(setup.band(0, CLARITY_HZ).stop)

    @property
    def learning(self) -> bool:
        """Whether it is still in its first seconds."""
        return self.age < YOUNG_SECONDS

    def observe(self, x: np.ndarray, y: np.ndarray) -> None:
        """Take note of a frame that holds sound, and the outputs that it gave."""
        self.model.observe(x)
        self.frames += 1
        if self._remembers and self.frames % self.history.stride == 0:
            self.history.add(self.frames, x, self.clarity(y))

    def update(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Learn from the frame x that gave y, and return what it gives now."""
        forget = self.forget
        if self._quick:
            forget = min(forget, self.setup.decay(QUICK_START[0] + QUICK_START[1] * self.age))
        if self._replay and self.age > 1 and self.history:
            forget = math.sqrt(forget)  # an old frame shares this one's place in the memory
            place, old = self.history.next_turn()
            self.history.rate(place, self.clarity(self._remember(old, forget)))
        if self.model.scale_free and self.frames % 1000 == 0:
            self.demixer.normalise()
            y = self.demixer.separate(x)
        if self._due:
            self.rehearse()
            y = self.demixer.separate(x)
        y = self.demixer.update(x, y, self.model.weights(y, self.demixer.gains), forget)
        self.age += self.setup.hop / self.setup.rate
        if self.age < self._next_review or not self.history:
            return y
        self._next_review = self.age + min(REVIEW_SECONDS[0] + self.age / 8, REVIEW_SECONDS[1])
        self.review(rehearse=self._quick and self.age < YOUNG_SECONDS)
        return self.demixer.separate(x)

    def clarity(self, y: np.ndarray) -> np.ndarray:
        """How much the outputs y are each talker's alone, from 0 to 1."""
        return _clarity(y[: self._clear_tiles])

    def review(self, rehearse: bool) -> None:
        """Align the bins, and perhaps learn from the history again."""
        demixer, frames = self.demixer, self.history.sample()
        if self._align:
            order = find_order(demixer, frames, self.setup.rate / self.setup.fft)
            demixer.reorder(order)
        if rehearse:
            self._plan(frames, 1)

    def take_over(self, W: np.ndarray, A: np.ndarray, moved: int) -> None:
        """Go on from a tracker's filters. Frames up to `moved` are changed to have the mover's new place."""
        T = self.demixer.take_over(W, A)
        self.history.change(moved, lambda x: spatial.apply(T, x))
        self._due.clear()

    def rehearse(self) -> None:
        """Go over a few of the frames that are due. All at once would make one hop slow."""
        for _ in range(min(len(self._due), FRAMES_A_HOP)):
            self._remember(*self._due.popleft())
        self.demixer.sweep()

    def _plan(self, frames: Sequence[np.ndarray], strength: float) -> None:
        """Make `frames` due, each to count alike. What was there before will fade by e to the `strength`."""
        before = len(frames) / math.expm1(strength)
        self._due.extend((x, 1 - 1 / (before + done)) for done, x in enumerate(frames, 1))

    def _remember(self, x: np.ndarray, forget: float) -> np.ndarray:
        """Add an old frame, weighted as the present filters hear it. Returns its outputs."""
        y = self.demixer.separate(x)
        self.demixer.remember(x, self.model.weights(y, self.demixer.gains), forget)
        return y


@kernel
def _clarity(y: np.ndarray) -> np.ndarray:
    """The mean over bins of each output's share of the power, to the fourth."""
    sums = np.zeros((y.shape[1], LANES), np.float32)
    y, totals = complexes(y), reals(sums)
    for t in range(len(y)):
        total = spread(TINY)
        for k in range(len(totals)):
            total += power(y[t, k])
        for k in range(len(totals)):
            totals[k] += power(power(power(y[t, k]) / total + 1e-3))
    clarity = np.empty(len(sums))
    for k in range(len(sums)):
        clarity[k] = sums[k].sum() / (len(y) * LANES)
    return clarity
