"""The roster at every frame of a recording, as hindsight has it."""

from bisect import bisect
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import replace

from bssgui.separation.setup import Setup
from bssgui.separation.talkers.hindsight import Story
from bssgui.separation.talkers.roster import WALKING, Place, Roster

LEAD_SECONDS = 0.1  # over which activity fades backward in time
EARLY_SECONDS = 0.1  # a talker is heard clearly only so long after they begin
THOROUGH_SECONDS = 600.0  # in a longer recording the model takes the short cuts of a settled roster


class Script:
    """Every place is there from the start, with its final owner. Copies of a separator share it."""

    def __init__(self, setup: Setup, stories: Sequence[Story], frames: int) -> None:
        self._frame_seconds = setup.hop / setup.rate
        self._thorough = frames * self._frame_seconds < THOROUGH_SECONDS
        self._stories = stories
        lead, early = setup.frames(4 * LEAD_SECONDS), setup.frames(EARLY_SECONDS)
        self._starts = [story.start - lead for story in stories]
        self._curves = []  # of each place, (frames, 3): its activity, its unrest, and 1 while it is heard
        for story in stories:
            curves = np.pad(
                np.array([story.activity, story.unrest, story.heard], np.float32).T, [(lead, 0), (0, 0)]
            )
            unseen = slice(lead + story.unseen)
            curves[unseen, 0] = _faded(curves[unseen, 0], setup.decay(story.hold))
            curves[::-1, 0] = _faded(curves[::-1, 0], setup.decay(LEAD_SECONDS))
            curves[:-early, 2] = np.maximum(curves[:-early, 2], curves[early:, 2])
            self._curves.append(curves)

    def __deepcopy__(self, memo: dict[int, Any]) -> Script:
        return self

    def opening(self) -> tuple[Place, ...]:
        """The places before the first frame. A talker's first place counts as the one last heard."""
        return tuple(
            replace(
                story.place,
                key=key,
                location=story.path[0][1],
                anchor=story.path[0][1],
                heard=-1.0 - key,
                activity=0.0,
                unrest=0.0,
                found=0.0,
            )
            for key, story in enumerate(self._stories)
        )

    def at(self, frame: int, before: Roster) -> Roster:
        """The roster at a frame, given the one before it."""
        now, places = frame * self._frame_seconds, []
        for place, story, start, curves in zip(
            before.places, self._stories, self._starts, self._curves, strict=True
        ):
            activity, unrest, heard = (
                curves[frame - start].tolist() if 0 <= frame - start < len(curves) else (0, 0, 0)
            )
            location = story.path[bisect(story.path, frame, key=itemgetter(0)) - 1][1]
            found, last = now if self._thorough else 0.0, now if heard else place.heard
            places.append(
                replace(
                    place,
                    location=location,
                    anchor=location,
                    activity=activity,
                    unrest=unrest,
                    found=found,
                    heard=last,
                )
            )
        return replace(before, time=now, places=tuple(places))

    def frames_until(self, heard: int) -> list[int]:
        """For each place, the frame by which it has been heard in so many, or has walked off, or ends."""
        ends = []
        for start, curves in zip(self._starts, self._curves, strict=True):
            done = (np.cumsum(curves[:, 2]) >= heard) | (curves[:, 1] > 2 * WALKING)
            ends.append(start + int(done.argmax() if done.any() else len(done) - 1))
        return ends


def _faded(activity: np.ndarray, decay: float) -> np.ndarray:
    """Each value held on, falling by `decay` a frame."""
    result, held = np.empty(len(activity), np.float32), 0.0
    for frame, value in enumerate(activity.tolist()):
        result[frame] = held = max(held * decay, value)
    return result
