"""Decide who moved, from the evidence that `Motion` gathers. This project's addition.

A silent talker is as unheard as a mover, so in a conversation the evidence is often not enough. Then
nothing is said where the cause may be innocent, and the voices decide where it cannot be.
"""

from __future__ import annotations

import copy

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.demixer import Demixer
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.motion import STILL, Leak, Motion, unheard
from bssgui.separation.iva.tracking import Tracking
from bssgui.separation.iva.voices import distances, voiceprints
from bssgui.separation.past import Past

CHECKPOINTS = 5  # a second apart
FIRST_SECONDS = 9.0  # in which nothing is evidence, after a start
HUSH_SECONDS = 1.5  # likewise after a change of filters
DOUBT_SECONDS = 2.0  # how long to wait for silent talkers to speak up
PLAIN = 0.15  # the coherence that it takes to name a mover who talks alone


class Lookout:
    """Watches for moves through filters that are a second or two old, and through the tracker's."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._setup = learner, learner.setup
        self._anchored = Motion(learner.setup, learner.demixer.size, learner.history.stride)
        self._latest = self._anchored  # through the tracker's filters while there is one
        self._checkpoints = Past(maxlen=CHECKPOINTS)  # of (frames, Demixer)
        self._calm_from = self._setup.frames(FIRST_SECONDS)
        self.band = self._anchored.tiles

    @property
    def alarmed(self) -> bool:
        return self._latest.alarmed

    @property
    def undecided(self) -> bool:
        """Whether there are signs of a move that are too new to judge."""
        return 0 < self._latest.seconds < DOUBT_SECONDS + 0.5

    @property
    def frames_since_move(self) -> int:
        return self._latest.frames

    def observe(self, x: np.ndarray, y: np.ndarray) -> Leak:
        """Take a (tiles, K) frame and its outputs. Returns how it leaks through the older filters."""
        learner, checkpoints = self._learner, self._checkpoints
        calm, older = learner.frames >= self._calm_from, learner.demixer
        if self._latest is not self._anchored:
            self._latest.weigh(self._latest.measure(y[self.band]), calm)
        else:
            if not checkpoints or learner.frames - checkpoints[-1][0] >= self._setup.frames(1):
                checkpoints.append((learner.frames, learner.demixer.copy()))
            older = checkpoints[max(-2, -len(checkpoints))][1]
        leak = self.measure(older, x)
        self._anchored.weigh(leak, calm or self._latest is not self._anchored)
        return leak

    def measure(self, demixer: Demixer, x: np.ndarray, frames: int = 1) -> Leak:
        return self._anchored.measure(spatial.apply(demixer.W[self.band], x[self.band]), frames)

    def demixer_at(self, start: int) -> Demixer | None:
        """A copy of the last checkpoint up to frame `start`, or of the oldest."""
        earlier = [demixer for frames, demixer in self._checkpoints if frames <= start]
        return (earlier[-1] if earlier else self._checkpoints[0][1]).copy() if self._checkpoints else None

    def begin(self, tracking: bool, seconds: float) -> None:
        """The filters have changed hands: gather evidence anew, after `seconds`."""
        self._latest = (
            copy.deepcopy(self._anchored, {id(self._setup): self._setup}) if tracking else self._anchored
        )
        self._latest.clear()
        self._checkpoints.clear()
        self._calm_from = self._learner.frames + self._setup.frames(seconds)

    def movers(self, tracked: tuple[int, ...]) -> list[int]:
        """Once `alarmed`: the outputs that have moved besides those `tracked`; none if it cannot yet say."""
        motion = self._latest
        known, heard, lately = motion.known, motion.heard(motion.frames), motion.heard_before(5, 0)
        if (heard & ~(lately & known)).any():
            return []  # someone is new or back from a pause, and the filters have yet to catch up with them
        free = known.copy()
        free[list(tracked)] = False
        in_place = self._anchored.spoke(self._setup.frames(HUSH_SECONDS)) & bool(tracked)
        suspects = unheard(motion.purity(motion.frames), free) & ~in_place
        steady = motion.heard_before(2.5, 0) & motion.heard_before(5, 2.5)

        all_talking = lately[known].all() and (known.all() or steady[suspects].all())
        if all_talking and suspects.sum() == 1 and (heard & ~suspects).any():
            return np.flatnonzero(suspects).tolist()
        if motion.seconds < DOUBT_SECONDS:
            return []
        fallen_silent = free & steady & ~in_place & ~motion.spoke(max(motion.frames - 4, 2))
        if fallen_silent.sum() > 1:
            return np.flatnonzero(fallen_silent).tolist()
        if tracked or not known.all():
            return []  # the voice may be a newcomer's
        if (heard & steady).any():
            return self._by_voice(suspects & steady)
        return self._by_voice(free) if not heard.any() and motion.coherence >= PLAIN else []

    def meant(self, tracking: Tracking) -> int | None:
        """If the marked talker is plainly where they were and one other plainly is not, that other."""
        movers, purity = (
            tracking.tracker.movers,
            self._anchored.purity(self._learner.frames - tracking.arrived),
        )
        suspects = np.flatnonzero(unheard(purity, self._anchored.known))
        if len(movers) == len(suspects) == 1 and purity[movers[0]] > 2 * STILL * purity[suspects[0]]:
            return int(suspects[0])
        return None

    def _by_voice(self, among: np.ndarray) -> list[int]:
        """Of the outputs where `among` is true, the one whose talker sounds like what came since the move."""
        if not among.any():
            return []
        history, demixer = self._learner.history, self._checkpoints[0][1]
        start = self._learner.frames - self.frames_since_move
        known = voiceprints(self._setup, demixer, history.sample(0, start))[:-1]
        heard = voiceprints(self._setup, demixer, history.sample(start))[-1:]
        return [int(np.where(among, distances(known, heard)[:, 0], np.inf).argmin())]
