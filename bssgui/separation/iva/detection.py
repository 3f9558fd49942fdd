"""Decide who moved, once `Motion` is alarmed. This project's addition.

A silent talker is as unheard as a mover, so in a conversation the evidence is often not enough. Then
nothing is said where the cause may be innocent, and the voices decide where it cannot be.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bssgui.separation.iva.motion import Motion, unheard

DOUBT_SECONDS = 2.0  # how long to wait for silent talkers to speak up
PLAIN = 0.15  # the coherence that it takes to name a mover who talks alone


def find_movers(
    motion: Motion, tracked: tuple[int, ...], cleared: np.ndarray, by_voice: Callable[[np.ndarray], int]
) -> list[int]:
    """The outputs that have moved, besides those `tracked`; none if it is too early to say.

    `cleared` says who is known not to have.
    `by_voice` picks, from some outputs, the one whose talker sounds most like what has been heard since.
    """
    known, heard, lately = motion.known, motion.heard(motion.frames), motion.heard_before(5, 0)
    free = known.copy()
    free[list(tracked)] = False
    if not free.any() or (heard & ~(lately & known)).any():
        return []  # someone is back from a pause, or new, and the filters have yet to catch up with them
    purity = motion.purity(motion.frames)
    suspects = unheard(purity, free) & ~cleared
    steady = motion.heard_before(2.5, 0) & motion.heard_before(5, 2.5)
    if suspects.sum() == 1 and (heard & ~suspects).any() and lately[known].all():
        if known.all() or steady[suspects].all():
            return np.flatnonzero(suspects).tolist()
    if motion.seconds < DOUBT_SECONDS:
        return []
    fallen = free & steady & ~cleared & ~motion.spoke(max(motion.frames - 4, 2))
    if fallen.sum() > 1:
        return np.flatnonzero(fallen).tolist()
    if tracked or not known.all():  # the voice may be a newcomer's
        return []
    if heard.any():
        suspects &= steady if (heard & steady).any() else False
    elif motion.coherence < PLAIN:
        return []
    return [by_voice(np.flatnonzero(suspects if heard.any() else free))] if suspects.any() else []
