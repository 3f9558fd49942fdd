"""Marks: when to stop adapting everything and track the mover, and when to hand back."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.alignment import find_order
from bssgui.separation.iva.demixer import Adapter, Demixer
from bssgui.separation.iva.learner import Learner, thinned
from bssgui.separation.iva.motion import Motion, lead
from bssgui.separation.iva.trackers import TRACKERS, IssTracker, PairTracker, Tracker
from bssgui.separation.method import Event
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

QUICK_RECOVERY = (0.1, 0.25, 0.6)  # a tracker's first memory in seconds, how fast it grows, and its longest
CHECKPOINTS = 5  # a second apart
MARGIN_SECONDS = 0.2  # rewind this far beyond the first sign of the move
SETTLE_SECONDS = 3.0  # that each mover must be heard for before hand-back
WALKING = 0.04  # the lead over second-old filters above which the mover is taken to be walking
QUIET_SECONDS = (6.0, 1.5)  # no detection for this long after the start, and after a change of tracker
PRIMED_AGE = 60.0
OVERRULE_SECONDS = 3.0  # for which a click replaces the detector's choice, and does not add to it


@dataclass
class Tracking:
    """A tracker and how far it has got."""

    tracker: Tracker
    by: str
    start: int  # the learner's count of frames at the move
    heard: float = 0.0  # seconds for which the movers have been talking
    lead: float = 0.0
    filters: Past = field(default_factory=lambda: Past(maxlen=2))  # W a second or two ago


class Follower:
    """Separates K microphones into K talkers, by full adaptation or by tracking."""

    def __init__(self, setup: Setup, size: int, reference: int) -> None:
        self.setup, self.size = setup, size
        self.learner = Learner(setup, size, reference)
        self.tracking: Tracking | None = None
        uses = setup.settings.uses
        self._quick, self._rewind, self._hand_back = uses("quick_recovery"), uses("rewind"), uses("hand_back")
        self._pairs, self._detect, self._align = not setup.settings.published, uses("detect"), uses("align")
        watches = (self._rewind or self._detect or self._hand_back) and size > 1
        self._motion = Motion(setup, size, self.learner.stride) if watches else None
        self._checkpoints = Past(maxlen=CHECKPOINTS)  # of (frames, Demixer)
        self._second = setup.frames(1)
        self._calm_from = setup.frames(QUIET_SECONDS[0])
        self._suspects: list[int] = []

    @property
    def adapter(self) -> Adapter:
        return self.tracking.tracker if self.tracking else self.learner.demixer

    def process(self, x: np.ndarray, learn: bool) -> np.ndarray:
        """A (tiles, K) frame -> each talker as heard at the reference mic, (tiles, K)."""
        y = self.adapter.separate(x)
        if learn:
            self.learner.observe(x)
            if self._motion:
                self._watch(self._motion, x, y)
            y = self._track(self.tracking, x, y, 1) if self.tracking else self.learner.update(x, y)
        images = spatial.multiply(y, self.adapter.gains)
        if learn and self.tracking:
            self._review(self.tracking)
        return images

    def suspect(self) -> int | None:
        """Who the detector has just found to have moved."""
        if not self._suspects and self._detect and self._motion and self._motion.alarmed:
            movers = self.tracking.tracker.movers if self.tracking else ()
            self._suspects = self._motion.suspects([k for k in range(self.size) if k not in movers])
        return self._suspects.pop(0) if self._suspects else None

    def mark(self, event: Event) -> None:
        """Track this source too, from when it moved."""
        learner, before = self.learner, self.tracking
        if not learner.demixer.started:
            return
        movers = before.tracker.movers if before and self._pairs else ()
        start = learner.frames - self._frames_since_move()
        if before and self._pairs and learner.frames - before.start < self.setup.frames(OVERRULE_SECONDS + 2):
            start = min(start, before.start) if self._rewind else start
            if (before.by, event.by) == ("detector", "user") and event.source not in movers:
                movers, self.tracking = (), None
        if before and event.source in movers:
            before.by, before.heard = event.by, min(before.heard, SETTLE_SECONDS / 2)
            return
        self._go_back(start)
        movers = (*movers, event.source)
        if len(movers) > 2 or len(movers) == 2 == self.size:
            self._restart(start)
        elif len(movers) == 2:
            self._begin(PairTracker(learner.demixer, movers), event.by, start)
        else:
            self._begin(TRACKERS[self.setup.settings.method](self._lent(), event.source), event.by, start)

    def mature(self) -> None:
        """The learner has been primed: it needs no quick start, and what it heard is no move."""
        self.learner.age = PRIMED_AGE
        self._checkpoints.clear()
        self._hush(QUIET_SECONDS[1])

    def _lent(self) -> Demixer:
        """The demixer for a tracker to start from. Hand-back needs the learner's as it was."""
        return self.learner.demixer.copy() if self._pairs else self.learner.demixer

    def _frames_since_move(self) -> int:
        if not (self._rewind and self._motion and self._motion.frames):
            return 0
        return self._motion.frames + self.setup.frames(MARGIN_SECONDS)

    def _go_back(self, start: int) -> None:
        """Leave the learner with filters that the move at frame `start` has not bent."""
        tracking, self.tracking = self.tracking, None
        if tracking and tracking.start < start:
            if self._pairs or not isinstance(tracking.tracker, IssTracker):  # which kept the covariances
                self.learner.take_over(*tracking.tracker.matrices(), tracking.start, start)
        elif self._checkpoints and start < self.learner.frames:
            earlier = [demixer for frames, demixer in self._checkpoints if frames <= start]
            self.learner.demixer = (earlier[-1] if earlier else self._checkpoints[0][1]).copy()
        self._checkpoints.clear()

    def _begin(self, tracker: Tracker, by: str, start: int) -> None:
        self.tracking = Tracking(tracker, by, start)
        for x in self.learner.since(start):
            self._track(self.tracking, x, tracker.separate(x), self.learner.stride)
        self._hush(QUIET_SECONDS[1])

    def _restart(self, start: int) -> None:
        self.learner.restart(start)
        self._suspects.clear()
        self._hush(QUIET_SECONDS[0])

    def _hush(self, seconds: float) -> None:
        self._calm_from = self.learner.frames + self.setup.frames(seconds)
        if self._motion:
            self._motion.clear()

    def _track(self, tracking: Tracking, x: np.ndarray, y: np.ndarray, frames: int) -> np.ndarray:
        """Update the tracker with a frame that stands for `frames`. Its memory waits while the mover does."""
        tracker, forget = tracking.tracker, self.learner.forget**frames
        weights = self.learner.model.weights(y, tracker.gains)
        if self._quick or self._hand_back:
            talk = frames * _activity(weights, tracker.movers)
            tracking.heard += talk * self.setup.hop / self.setup.rate
            if self._quick:
                first, growth, longest = QUICK_RECOVERY
                memory = min(first + growth * tracking.heard, longest * len(tracker.movers) ** 2)
                forget = min(forget, self.setup.decay(memory / talk))
        return tracker.update(x, y, weights, forget)

    def _watch(self, motion: Motion, x: np.ndarray, y: np.ndarray) -> None:
        """Keep checkpoints, and show the detector outputs that a new move would spoil."""
        learner, tracking, band = self.learner, self.tracking, motion.tiles
        calm = learner.frames >= self._calm_from
        if tracking is None:
            if not self._checkpoints or learner.frames - self._checkpoints[-1][0] >= self._second:
                self._checkpoints.append((learner.frames, learner.demixer.copy()))
            stale = self._checkpoints[max(-2, -len(self._checkpoints))][1]
            motion.observe(spatial.apply(stale.W[band], x[band]), calm)
            return
        motion.observe(y[band], calm)
        if not tracking.filters or learner.frames % self._second == 0:
            tracking.filters.append(tracking.tracker.matrices()[0][band].copy())
        still = np.array([k for k in range(self.size) if k not in tracking.tracker.movers], np.int64)
        ahead = lead(y[band], spatial.apply(tracking.filters[0], x[band]), still)
        tracking.lead += (ahead - tracking.lead) / self._second

    def _review(self, tracking: Tracking) -> None:
        """Keep two movers' bins in order, and hand back once the movers are still."""
        learner, tracker = self.learner, tracking.tracker
        if self._align and isinstance(tracker, PairTracker) and learner.frames % self.setup.frames(0.5) == 0:
            if frames := thinned(learner.since(max(tracking.start, learner.frames - 6 * self._second))):
                tracker.reorder(find_order(tracker, frames, tracker.movers, self.setup.rate / self.setup.fft))
        settled = tracking.heard >= SETTLE_SECONDS + len(tracker.movers) - 1 and tracking.lead < WALKING
        if self._hand_back and settled and not (self._motion and self._motion.alarmed and self._detect):
            arrived = max(
                tracking.start, learner.frames - self.setup.frames(SETTLE_SECONDS * len(tracker.movers))
            )
            learner.take_over(*tracker.matrices(), tracking.start, arrived)
            learner.resume(arrived)
            self.tracking = None
            self._hush(2 * QUIET_SECONDS[1])


def _activity(weights: np.ndarray, movers: tuple[int, ...]) -> float:
    """How much the movers are talking, from a little above 0 to 1, given the (K, tiles) weights."""
    variances = (1 / weights[:, : weights.shape[1] // 2 + 1, 0]).sum(1)
    return min(1.0, 2 * float(sum(variances[k] for k in movers) / variances.mean()) + 0.01)
