"""Marks: when to stop adapting everything and track the mover, and when to hand back."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.demixer import Adapter
from bssgui.separation.iva.detection import FIRST_SECONDS, HUSH_SECONDS, Lookout
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.trackers import TRACKERS, IssTracker, PairTracker, Tracker
from bssgui.separation.iva.tracking import Tracking
from bssgui.separation.method import Event
from bssgui.separation.setup import Setup

MARGIN_SECONDS = 0.2  # rewind this far beyond the first sign of the move
TOGETHER_SECONDS = 5.0  # within which two marks are taken to be about the same moment
PRIMED_AGE = 60.0


class Follower:
    """Separates K microphones into K talkers, by full adaptation or by tracking. Frames are (tiles, K)."""

    def __init__(self, setup: Setup, size: int, reference: int) -> None:
        self.setup, self.size = setup, size
        self.learner = Learner(setup, size, reference)
        self.tracking: Tracking | None = None
        uses, self._published = setup.settings.uses, setup.settings.published
        self._rewinds, self._hands_back, self._detects = uses("rewind"), uses("hand_back"), uses("detect")
        watches = self._rewinds or self._hands_back or self._detects or uses("quick_recovery")
        self._lookout = Lookout(self.learner) if watches and size > 1 else None
        self._suspects: list[int] = []

    @property
    def adapter(self) -> Adapter:
        return self.tracking.tracker if self.tracking else self.learner.demixer

    @property
    def movers(self) -> tuple[int, ...]:
        return self.tracking.tracker.movers if self.tracking else ()

    def process(self, x: np.ndarray, learn: bool) -> np.ndarray:
        """Each talker as heard at the reference mic."""
        y, tracking, lookout = self.adapter.separate(x), self.tracking, self._lookout
        if learn:
            self.learner.observe(x, y)
            leak = lookout.observe(x, y) if lookout else None
            if tracking and lookout:
                tracking.watch(x, y, lookout.band)
            y = tracking.update(x, y, leak) if tracking else self.learner.update(x, y)
        images = spatial.multiply(y, self.adapter.gains)
        if learn and tracking:
            tracking.align()
            if lookout and self._hands_back:
                self._review(tracking, lookout)
        return images

    def suspect(self) -> int | None:
        """Who the detector has just found to have moved."""
        if self._detects and self._lookout and not self._suspects:
            self._suspects = self._lookout.movers(self.movers)
        return self._suspects.pop(0) if self._suspects else None

    def mark(self, event: Event) -> None:
        """Track this source from when it moved: as published instead of any other, otherwise as well."""
        if not self.learner.demixer.started:
            return
        before, now = self.tracking, self.learner.frames
        movers = () if self._published else self.movers
        if before and event.source in movers:
            before.renew(event.by)
            return
        start = now
        if self._rewinds and self._lookout and self._lookout.frames_since_move:
            start -= self._lookout.frames_since_move + self.setup.frames(MARGIN_SECONDS)
        if before and movers and now - before.start < self.setup.frames(TOGETHER_SECONDS):
            start = before.start if self._rewinds else start
            if (before.by, event.by) == ("detector", "user"):  # the click overrules the detector
                movers, self.tracking = (), None
        elif before and self._hands_back and before.settled_within(2):
            movers = ()  # the first has all but arrived, and one mover is far easier to follow than two
        self._track((*movers, event.source), event.by, start)

    def mature(self) -> None:
        """The learner has been primed: it needs no quick start, and what it heard is no move."""
        self.learner.age = PRIMED_AGE
        self._adapt_all(HUSH_SECONDS)

    def _track(self, movers: tuple[int, ...], by: str, start: int) -> None:
        """Go back to frame `start`, and track `movers` from there up to now."""
        learner = self.learner
        self._go_back(start)
        if len(movers) > 2 or len(movers) == 2 == self.size:
            learner.restart(start)
            self._suspects.clear()
            self._adapt_all(FIRST_SECONDS)
            return
        self.tracking = tracking = Tracking(learner, self._tracker(movers), by, start)
        if self._lookout:
            self._lookout.begin(True, HUSH_SECONDS)
            stride = learner.history.stride
            for x in learner.history.between(start):
                leak = self._lookout.measure(learner.demixer, x, stride)
                tracking.update(x, tracking.tracker.separate(x), leak, stride)

    def _tracker(self, movers: tuple[int, ...]) -> Tracker:
        demixer = self.learner.demixer
        if len(movers) == 2:
            return PairTracker(demixer, movers)
        # Hand-back needs the learner's demixer as it was.
        return TRACKERS[self.setup.settings.method](demixer if self._published else demixer.copy(), movers[0])

    def _go_back(self, start: int) -> None:
        """Leave the learner with filters that the move at frame `start` has not bent."""
        learner, tracking = self.learner, self.tracking
        if tracking and tracking.start < start:
            kept_covariances = self._published and isinstance(tracking.tracker, IssTracker)
            if not kept_covariances:
                learner.take_over(*tracking.tracker.matrices(), tracking.start, start)
        elif self._lookout and start < learner.frames:
            learner.demixer = self._lookout.demixer_at(start) or learner.demixer

    def _review(self, tracking: Tracking, lookout: Lookout) -> None:
        """Hand back once the movers are still, and drop or correct a tracker that was wrong."""
        pointless = tracking.pointless and (tracking.waited or not lookout.suspects(self.movers))
        if pointless or tracking.steals(lookout.band):
            if not self._correct(tracking, lookout):
                # A tracker that stole ends the case, or the same talker would be named again at once.
                self._adapt_all(2 * HUSH_SECONDS, keep_stranger=pointless)
        elif tracking.settled_within(1) and not (self._detects and lookout.undecided):
            if not tracking.waited and lookout.doubts(tracking):
                return  # until the others have spoken from their places
            if self._correct(tracking, lookout):
                return
            self.learner.take_over(*tracking.tracker.matrices(), tracking.start, tracking.arrived)
            self.learner.resume(tracking.arrived)
            self._adapt_all(2 * HUSH_SECONDS)

    def _correct(self, tracking: Tracking, lookout: Lookout) -> bool:
        """Track another talker instead, if it is plainly they who moved."""
        meant = None if tracking.by == "correction" else lookout.meant(tracking)
        if meant is None:
            return False
        self._track((meant,), "correction", tracking.start)
        if tracking.by == "detector":
            self._suspects.append(meant)  # so that its mistake is not the last mark
        return True

    def _adapt_all(self, hush: float, keep_stranger: bool = False) -> None:
        self.tracking = None
        if self._lookout:
            if not keep_stranger:
                self._lookout.close_case()
            self._lookout.begin(False, hush)
