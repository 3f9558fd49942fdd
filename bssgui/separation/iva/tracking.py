"""One spell of tracking, from a mark to hand-back."""

from __future__ import annotations

from collections import deque

import numpy as np

from bssgui.dsp import spatial
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, power, reals
from bssgui.dsp.linalg import TINY
from bssgui.separation.iva.alignment import find_order
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.motion import Leak
from bssgui.separation.iva.trackers import PairTracker, Tracker
from bssgui.separation.iva.voices import recognise, voiceprints
from bssgui.separation.past import Past

QUICK_RECOVERY = (0.1, 0.25, 0.6)  # the first memory in seconds, how fast it grows, and its longest
SURE = (0.0025, 0.012)  # the coherence at which a mover starts to count as talking, and surely does
ECHO = 0.06  # the coherence that a still talker's echoes give, for each unit of their purity
SETTLE_SECONDS = 2.5  # that a mover must be heard for before hand-back; a second more for two
ARRIVED_SECONDS = 3.0  # of a mover's last talk, which hand-back takes to be from the new place
WALKING = 0.05  # the lead over second-old filters above which a mover is taken to be walking
PATIENCE_SECONDS = 60.0  # to wait for a silent mover
STAYED_SECONDS = 2.5  # of being heard from the old place, for a marked talker not to have moved,
UNHEARD_SECONDS = 0.7  # if they have been heard from a new one for less than this
WATCH_SECONDS = 2.0  # after the mark, however far it was rewound
REFUTED_SECONDS = 0.8  # of a detected mover being heard from the old place
HARM = 0.2  # the loss on a still talker's old frames above which the tracker has taken their voice


class Tracking:
    """Runs a tracker, and judges when the movers are still."""

    def __init__(self, learner: Learner, tracker: Tracker, by: str, start: int) -> None:
        """`start` is the learner's count of frames at the move."""
        self.tracker, self.by, self.start = tracker, by, start
        self.talked = 0.0  # seconds for which the movers have been heard from a new place
        self._learner, self._setup = learner, learner.setup
        self._still = np.array([k for k in range(learner.demixer.size) if k not in tracker.movers], np.int64)
        self._talk: deque[int] = deque(maxlen=self._setup.frames(ARRIVED_SECONDS * len(tracker.movers)))
        self._talking = 0.0  # how surely, now
        self._stayed = np.zeros(
            len(tracker.movers)
        )  # seconds for which each has been heard from the old place
        self._marked = learner.frames
        self._lead = 0.0
        self._filters = Past(maxlen=2)  # W, a second and two seconds ago
        self._voices = None  # of two movers, before they moved
        if isinstance(tracker, PairTracker) and (before := learner.history.sample(0, start)):
            self._voices = voiceprints(self._setup, learner.demixer, before)[list(tracker.movers)]

    def settled_within(self, slack: float) -> bool:
        """Whether the movers have been heard enough from where they now stay; more `slack` asks less."""
        watched = self._learner.frames - self._marked >= self._setup.frames(WATCH_SECONDS)
        needed = SETTLE_SECONDS + len(self.tracker.movers) - 1
        if not self._setup.settings.uses("quick_recovery"):  # then it takes two whole memories
            needed += 2 * self._setup.hop / self._setup.rate / max(1 - self._learner.forget, TINY)
        heard = self.talked >= needed or self.waited
        return watched and heard and self._lead < slack * WALKING

    @property
    def pointless(self) -> bool:
        """Whether nobody seems to have moved."""
        if self.by == "detector" and self._stayed.min() >= REFUTED_SECONDS:
            return True
        return (self.waited or self._stayed.min() >= STAYED_SECONDS) and self.talked < UNHEARD_SECONDS

    @property
    def arrived(self) -> int:
        """The frame since which the movers have been still, once they have settled."""
        return self._talk[0] if len(self._talk) == self._talk.maxlen else self.start

    @property
    def waited(self) -> bool:
        return self._learner.frames - self._marked >= self._setup.frames(PATIENCE_SECONDS)

    def renew(self, by: str) -> None:
        """A mover has been marked again."""
        self.by, self._marked = by, self._learner.frames
        self.talked, self._stayed[:] = min(self.talked, 1.0), 0

    def update(self, x: np.ndarray, y: np.ndarray, leak: Leak | None, frames: int = 1) -> np.ndarray:
        """Learn from a frame that stands for `frames`, and return its outputs.

        `leak` is how it leaks through the filters from before the move. Quick recovery learns only as far
        as they do, or the mover's output would take over whoever else is talking.
        """
        setup, tracker = self._setup, self.tracker
        coherence = leak.coherence - ECHO * float(leak.purity[self._still].sum()) if leak else 1.0
        self._talking = min(max((coherence - SURE[0]) / (SURE[1] - SURE[0]), 0.005), 1.0)
        talk = frames * self._talking
        if leak and self._filters:  # not while it is rewound
            self._stayed += leak.heard[list(tracker.movers)] * setup.hop / setup.rate
        self.talked += talk * setup.hop / setup.rate
        forget = self._learner.forget**frames
        if setup.settings.uses("quick_recovery"):
            first, growth, longest = QUICK_RECOVERY
            memory = min(first + growth * self.talked, longest * len(tracker.movers) ** 2)
            forget = setup.decay(memory / talk)
        return tracker.update(x, y, self._learner.model.weights(y, tracker.gains), forget)

    def watch(self, x: np.ndarray, y: np.ndarray, band: slice) -> None:
        """Note how much better the frame's outputs y are than those of slightly older filters."""
        second = self._setup.frames(1)
        if not self._filters or self._learner.frames % second == 0:
            self._filters.append(self.tracker.matrices()[0][band].copy())
        lead = _lead(y[band], spatial.apply(self._filters[0], x[band]), self._still)
        self._lead += (lead - self._lead) * self._talking / second
        if self._talking > 0.5:
            self._talk.append(self._learner.frames)

    def steals(self, band: slice) -> bool:
        """Whether a still talker's old, clear frames have left their output. Looks twice a second."""
        learner = self._learner
        if learner.frames % self._setup.frames(0.5):
            return False
        for k in self._still:
            losses = [
                _lead(self.tracker.separate(x)[band], learner.demixer.separate(x)[band], np.array([k]))
                for x in learner.history.clearest(k, self.start, 3)
            ]
            if losses and np.mean(losses) > HARM:
                return True
        return False

    def align(self) -> None:
        """Twice a second, put two movers' bins in order, and the two on their own outputs."""
        setup, learner, tracker = self._setup, self._learner, self.tracker
        if not isinstance(tracker, PairTracker) or learner.frames % setup.frames(0.5):
            return
        if not setup.settings.uses("align"):
            return
        if frames := learner.history.sample(max(self.start, learner.frames - setup.frames(6))):
            order = find_order(tracker, frames, tracker.movers, setup.rate / setup.fft)
            tracker.reorder(order)
            if self._voices is not None:
                heard = voiceprints(setup, tracker, frames)[list(tracker.movers)]
                tracker.reorder(np.tile(recognise(self._voices, heard), (len(order), 1)))


@kernel
def _lead(fresh: np.ndarray, stale: np.ndarray, still: np.ndarray) -> float:
    """How much quieter new filters leave the outputs `still` than old ones do, from -1 to 1.

    `fresh` and `stale` are the same frame through both, (tiles, K).
    """
    sums = np.zeros((1, LANES), np.float32)
    fresh, stale, total = complexes(fresh), complexes(stale), reals(sums)
    for t in range(len(fresh)):
        for k in still:
            old, new = power(stale[t, k]), power(fresh[t, k])
            total[0] += (old - new) / (old + new + TINY)
    return sums.sum() / (len(fresh) * LANES * max(len(still), 1))
