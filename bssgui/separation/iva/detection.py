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
from bssgui.separation.iva.stranger import Stranger, talks_alone
from bssgui.separation.iva.tracking import Tracking
from bssgui.separation.past import Past

CHECKPOINTS = 5  # a second apart
FIRST_SECONDS = 9.0  # in which nothing is evidence, after a start
HUSH_SECONDS = 1.5  # likewise after a change of filters
DOUBT_SECONDS = 2.0  # how long to wait for silent talkers to speak up
CROWD = 1.6  # talkers heard in a second, above which they count as talking at once
STEADY = 0.5  # the presence of a talker whose silence means something
LEAST_SECONDS = 0.3  # of evidence, to say who


class Lookout:
    """Watches for moves through filters that are a second or two old, and through the tracker's."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._setup = learner, learner.setup
        self._anchored = Motion(learner.setup, learner.demixer.size)
        self._latest = self._anchored  # through the tracker's filters while there is one
        self._checkpoints = Past(maxlen=CHECKPOINTS)  # of (frames, Demixer)
        self._calm_from = self._setup.frames(FIRST_SECONDS)
        self._stranger: Stranger | None = None
        self.band = self._anchored.tiles

    @property
    def undecided(self) -> bool:
        """Whether there are signs of a move that are too new to judge."""
        return 0 < self._latest.seconds < DOUBT_SECONDS + 0.5

    @property
    def frames_since_move(self) -> int:
        if self._stranger and self._latest is self._anchored:
            return max(self._latest.frames, self._learner.frames - self._stranger.start)
        return self._latest.frames

    @property
    def _certain(self) -> Stranger | None:
        """The stranger, once they are more than a passing noise."""
        return self._stranger if self._stranger and self._stranger.certain else None

    def suspects(self, talkers: tuple[int, ...]) -> bool:
        """Whether a stranger has been heard who may be one of `talkers`."""
        return bool(self._certain and self._certain.suspects[list(talkers)].any())

    def doubts(self, tracking: Tracking) -> bool:
        """Whether a stranger may not be the marked talker. Only the voice casts doubt on a click."""
        stranger = self._certain
        if not (stranger and stranger.suspects.sum() > 1):
            return False
        return tracking.by != "user" or stranger.voice() not in tracking.tracker.movers

    def observe(self, x: np.ndarray, y: np.ndarray) -> Leak:
        """Take a (tiles, K) frame and its outputs. Returns how it leaks through the older filters."""
        learner, checkpoints = self._learner, self._checkpoints
        calm, older = learner.frames >= self._calm_from, learner.demixer
        if self._latest is not self._anchored:
            self._latest.weigh(self._latest.measure(x[self.band], y[self.band]), calm)
        else:
            if not checkpoints or learner.frames - checkpoints[-1][0] >= self._setup.frames(1):
                checkpoints.append((learner.frames, learner.demixer.copy()))
            older = checkpoints[max(-2, -len(checkpoints))][1]
        leak = self.measure(older, x)
        self._anchored.weigh(leak, calm or self._latest is not self._anchored)
        self._watch_stranger(x, leak, calm)
        return leak

    def measure(self, demixer: Demixer, x: np.ndarray, frames: int = 1) -> Leak:
        x = x[self.band]
        return self._anchored.measure(x, spatial.apply(demixer.W[self.band], x), frames)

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

    def close_case(self) -> None:
        """Forget the stranger: the filters own their place, or must learn it unaided."""
        self._stranger = None
        self._anchored.renew()

    def movers(self, tracked: tuple[int, ...]) -> list[int]:
        """The outputs that have moved besides those `tracked`; none if it cannot yet say."""
        if not tracked and self._certain:
            return [self._certain.voice()]
        if self._latest.alarmed and self._latest.seconds >= LEAST_SECONDS:
            return self._missing(tracked)
        return []

    def _missing(self, tracked: tuple[int, ...]) -> list[int]:
        """Who has dropped out, of several who were talking at once."""
        motion, since = self._latest, max(self._latest.frames - 1, 1)
        known, heard, presence = motion.known, motion.heard(since), motion.presence()
        if presence.sum() < CROWD or (heard & ~(known & (presence > 0))).any():
            return []  # they take turns, or the filters have yet to catch up with someone new
        free = known & (presence > 0)
        free[list(tracked)] = False
        in_place = self._anchored.spoke(self._setup.frames(HUSH_SECONDS)) & bool(tracked)
        suspects = unheard(motion.purity(since), free) & ~in_place
        steady = presence >= STEADY
        if suspects.sum() == 1 and steady[suspects].all() and (heard & ~suspects).any():
            return np.flatnonzero(suspects).tolist()
        fallen_silent = free & steady & ~in_place & ~motion.spoke(max(motion.frames - 4, 2))
        if motion.seconds >= DOUBT_SECONDS and fallen_silent.sum() > 1:
            return np.flatnonzero(fallen_silent).tolist()
        return []

    def meant(self, tracking: Tracking) -> int | None:
        """If the marked talker is plainly where they were and one other plainly is not, that other."""
        movers = tracking.tracker.movers
        if self._certain and len(movers) == 1:
            return None if self.suspects(movers) else self._certain.voice()
        purity = self._anchored.purity(self._learner.frames - tracking.arrived)
        suspects = np.flatnonzero(unheard(purity, self._anchored.known))
        if len(movers) == len(suspects) == 1 and purity[movers[0]] > 2 * STILL * purity[suspects[0]]:
            return int(suspects[0])
        return None

    def _watch_stranger(self, x: np.ndarray, leak: Leak, calm: bool) -> None:
        """While an output has never had a talker, a new voice is taken for theirs."""
        if not self._stranger and calm and talks_alone(leak) and self._anchored.known.all():
            self._stranger = Stranger(self._learner, self.band)
        if self._stranger:
            self._stranger.observe(x, leak)
            self._stranger = None if self._stranger.dismissed else self._stranger
