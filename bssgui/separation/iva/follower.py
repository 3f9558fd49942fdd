"""Marks: when to stop adapting everything and track the mover, and when to hand back."""

from __future__ import annotations

import copy

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.demixer import Adapter, Demixer
from bssgui.separation.iva.detection import find_movers
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.motion import STILL, Leak, Motion, unheard
from bssgui.separation.iva.trackers import TRACKERS, IssTracker, PairTracker
from bssgui.separation.iva.tracking import Tracking
from bssgui.separation.iva.voices import distances, voiceprints
from bssgui.separation.method import Event
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

CHECKPOINTS = 5  # a second apart
MARGIN_SECONDS = 0.2  # rewind this far beyond the first sign of the move
FIRST_SECONDS = 9.0  # with no detection, after a start
HUSH_SECONDS = 1.5  # likewise after a change of filters
TOGETHER_SECONDS = 5.0  # within which two marks are taken to be about the same moment
PRIMED_AGE = 60.0


class Follower:
    """Separates K microphones into K talkers, by full adaptation or by tracking. Frames are (tiles, K)."""

    def __init__(self, setup: Setup, size: int, reference: int) -> None:
        self.setup, self.size = setup, size
        self.learner = Learner(setup, size, reference)
        self.tracking: Tracking | None = None
        self._uses, self._published = setup.settings.uses, setup.settings.published
        self._watches = size > 1 and any(map(self._uses, ("quick_recovery", "rewind", "hand_back", "detect")))
        self._detect = self._watches and self._uses("detect")
        self._motion = Motion(
            setup, size, self.learner.history.stride
        )  # through filters from before any move
        self._residue = copy.deepcopy(self._motion)  # through the tracker's
        self._checkpoints = Past(maxlen=CHECKPOINTS)  # of (frames, Demixer)
        self._calm_from = setup.frames(FIRST_SECONDS)
        self._suspects: list[int] = []

    @property
    def adapter(self) -> Adapter:
        return self.tracking.tracker if self.tracking else self.learner.demixer

    def process(self, x: np.ndarray, learn: bool) -> np.ndarray:
        """Each talker as heard at the reference mic."""
        y, tracking = self.adapter.separate(x), self.tracking
        if learn:
            self.learner.observe(x, y)
            leak = self._watch(x, y) if self._watches else None
            y = tracking.update(x, y, leak) if tracking else self.learner.update(x, y)
        images = spatial.multiply(y, self.adapter.gains)
        if learn and tracking and not self._published:
            self._review(tracking)
        return images

    def suspect(self) -> int | None:
        """Who the detector has just found to have moved."""
        motion = self._residue if self.tracking else self._motion
        if self._detect and motion.alarmed and not self._suspects:
            tracked = self.tracking.tracker.movers if self.tracking else ()
            cleared = self._motion.spoke(self.setup.frames(1.5)) & bool(tracked)  # by the filters from before
            self._suspects = find_movers(motion, tracked, cleared, self._by_voice)
        return self._suspects.pop(0) if self._suspects else None

    def mark(self, event: Event) -> None:
        """Track this source too, from when it moved."""
        before, now = self.tracking, self.learner.frames
        if not self.learner.demixer.started:
            return
        movers = before.tracker.movers if before and not self._published else ()
        if before and event.source in movers:
            before.by, before.talked = event.by, min(before.talked, 1.0)
            return
        start = self._moved_at(self._residue if before else self._motion)
        if before and movers and now - before.start < self.setup.frames(TOGETHER_SECONDS):
            start = before.start if self._uses("rewind") else start
            if (before.by, event.by) == ("detector", "user"):  # the click overrules the detector
                movers, self.tracking = (), None
        self._track((*movers, event.source), event.by, start)

    def mature(self) -> None:
        """The learner has been primed: it needs no quick start, and what it heard is no move."""
        self.learner.age = PRIMED_AGE
        self._checkpoints.clear()
        self._hush(HUSH_SECONDS)

    def _track(self, movers: tuple[int, ...], by: str, start: int) -> None:
        """Go back to frame `start`, and track `movers` from there up to now."""
        learner, motion = self.learner, self._motion
        self._go_back(start)
        if len(movers) > 2 or len(movers) == 2 == self.size:
            learner.restart(start)
            self._suspects.clear()
            self._hush(FIRST_SECONDS)
            return
        if len(movers) == 2:
            tracker = PairTracker(learner.demixer, movers)
        else:  # hand-back needs the learner's demixer as it was
            demixer = learner.demixer if self._published else learner.demixer.copy()
            tracker = TRACKERS[self.setup.settings.method](demixer, movers[0])
        self.tracking = Tracking(learner, tracker, by, start)
        if self._watches:
            self._residue = copy.deepcopy(motion, {id(self.setup): self.setup})
            for x in learner.history.between(start):
                leak = motion.measure(self._through(learner.demixer, x), learner.history.stride)
                self.tracking.update(x, tracker.separate(x), leak, learner.history.stride)
            self._hush(HUSH_SECONDS)

    def _go_back(self, start: int) -> None:
        """Leave the learner with filters that the move at frame `start` has not bent."""
        tracking, self.tracking = self.tracking, None
        if tracking and tracking.start < start:
            if not (
                self._published and isinstance(tracking.tracker, IssTracker)
            ):  # which kept the covariances
                self.learner.take_over(*tracking.tracker.matrices(), tracking.start, start)
        elif self._checkpoints and start < self.learner.frames:
            earlier = [demixer for frames, demixer in self._checkpoints if frames <= start]
            self.learner.demixer = (earlier[-1] if earlier else self._checkpoints[0][1]).copy()
        self._checkpoints.clear()

    def _watch(self, x: np.ndarray, y: np.ndarray) -> Leak:
        """Keep checkpoints, and gather evidence of moves. Returns how much the older filters leak."""
        learner, checkpoints = self.learner, self._checkpoints
        calm, older = learner.frames >= self._calm_from, learner.demixer
        if self.tracking:
            self.tracking.watch(x, y, self._motion.tiles)
            self._residue.weigh(self._residue.measure(y[self._motion.tiles]), calm)
        else:
            if not checkpoints or learner.frames - checkpoints[-1][0] >= self.setup.frames(1):
                checkpoints.append((learner.frames, learner.demixer.copy()))
            older = checkpoints[max(-2, -len(checkpoints))][1]
        leak = self._motion.measure(self._through(older, x))
        self._motion.weigh(leak, calm or bool(self.tracking))
        return leak

    def _review(self, tracking: Tracking) -> None:
        """Hand back once the movers are still."""
        learner = self.learner
        if self._uses("align"):
            tracking.align()
        if not self._uses("hand_back"):
            return
        if tracking.pointless or (
            learner.frames % self.setup.frames(0.5) == 0 and tracking.steals(self._motion.tiles)
        ):
            self._hand_back()
        elif tracking.settled and not (self._detect and 0 < self._residue.seconds < 2.5):
            if (meant := self._mistaken(tracking, learner.frames - tracking.arrived)) is not None:
                self._track((meant,), "correction", tracking.start)
                return
            learner.take_over(*tracking.tracker.matrices(), tracking.start, tracking.arrived)
            learner.resume(tracking.arrived)
            self._hand_back()

    def _hand_back(self) -> None:
        self.tracking = None
        self._hush(2 * HUSH_SECONDS)

    def _moved_at(self, motion: Motion) -> int:
        late = (
            motion.frames + self.setup.frames(MARGIN_SECONDS) if motion.frames and self._uses("rewind") else 0
        )
        return self.learner.frames - late

    def _mistaken(self, tracking: Tracking, frames: int) -> int | None:
        """If the marked talker is plainly where they were and one other plainly is not, that other."""
        movers, purity = tracking.tracker.movers, self._motion.purity(frames)
        suspects = np.flatnonzero(unheard(purity, self._motion.known))
        if tracking.by == "correction" or len(movers) > 1 or len(suspects) != 1:
            return None
        return int(suspects[0]) if purity[movers[0]] > 2 * STILL * purity[suspects[0]] else None

    def _by_voice(self, candidates: np.ndarray) -> int:
        history, demixer = (
            self.learner.history,
            self._checkpoints[0][1] if self._checkpoints else self.learner.demixer,
        )
        start = self.learner.frames - (self._residue if self.tracking else self._motion).frames
        known = voiceprints(self.setup, demixer, history.sample(0, start))[candidates]
        return int(
            candidates[
                distances(known, voiceprints(self.setup, demixer, history.sample(start))[-1:]).argmin()
            ]
        )

    def _through(self, demixer: Demixer, x: np.ndarray) -> np.ndarray:
        return spatial.apply(demixer.W[self._motion.tiles], x[self._motion.tiles])

    def _hush(self, seconds: float) -> None:
        self._calm_from = self.learner.frames + self.setup.frames(seconds)
        (self._residue if self.tracking else self._motion).clear()
