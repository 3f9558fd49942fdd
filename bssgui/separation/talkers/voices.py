"""Tell whether two places have the same voice. It is a weak cue, of pitch and timbre, that needs seconds."""

from __future__ import annotations

import math

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup

EDGES_HZ = np.r_[np.geomspace(60, 500, 25, endpoint=False), np.geomspace(500, 7000, 17)]
BANDS = len(EDGES_HZ) - 1
KEPT = 256  # frames of each place
FRAME_SECONDS = 0.064  # between them
FEWEST_HEARD, MOST_HEARD = 14, 64  # frames of the new place
FEWEST_KNOWN = 100
VOICED = 0.12  # the part of a frame that a place must rule, and at least half as much as any other
EVEN = 0.0362  # the distance at which it is as likely one voice as two; fitted on simulated meetings
STEEPNESS = 12.0
LEAST_ODDS = -2.0  # in a crowd, a voice is too mixed to rule anyone out


class Voices:
    """The shapes of the last frames that each place has ruled: compressed spectra at unit norm."""

    def __init__(self, setup: Setup, bins: int) -> None:
        edges = np.round(EDGES_HZ * setup.fft / setup.rate).astype(int)
        self._starts = np.minimum(edges, bins - 1).astype(np.int64)
        self._shapes = np.zeros((0, KEPT, BANDS), np.float32)
        self._counts = np.zeros(0, np.int64)
        self._stride = setup.frames(FRAME_SECONDS)
        self._wait = 0

    def arrange(self, places: list[int | None]) -> None:
        """The new order of the places: each is the number of an old one, or None for a new one."""
        rows = [-1 if place is None else place for place in places]
        self._shapes = np.concatenate([self._shapes, np.zeros((1, KEPT, BANDS), np.float32)])[rows]
        self._counts = np.append(self._counts, 0)[rows]

    def listen(self, images: np.ndarray, rows: np.ndarray, ruled: np.ndarray) -> None:
        """Take a frame's `Model.separate`, and keep the shape of each place that rules enough of it."""
        self._wait -= 1
        if self._wait <= 0:
            self._wait = self._stride
            _keep(images, rows, ruled, self._starts, self._shapes, self._counts)

    def likeness(self, new: int, old: int) -> float:
        """The log odds, by the voice alone, that the talker of the place `old` is heard at `new`.

        Each frame that is heard is compared with the known one nearest to it, so a second or two will do.
        """
        if self._counts[new] < FEWEST_HEARD or self._counts[old] < FEWEST_KNOWN:
            return 0.0
        heard = self._shapes[new, : min(self._counts[new], MOST_HEARD)]
        known = self._shapes[old, : self._counts[old]]
        distance = 1 - float((heard @ known.T).max(1).mean())
        return max(STEEPNESS * math.log(EVEN / max(distance, 1e-4)), LEAST_ODDS)


@kernel
def _keep(
    images: np.ndarray,
    rows: np.ndarray,
    ruled: np.ndarray,
    starts: np.ndarray,
    shapes: np.ndarray,
    counts: np.ndarray,
) -> None:
    for k in range(1, len(rows)):
        place = rows[k] - 1
        if ruled[rows[k]] <= max(VOICED, 0.5 * ruled[1:].max()):
            continue
        shape, square = shapes[place, counts[place] % KEPT], 0.0
        for band in range(BANDS):
            power = 1e-40
            for f in range(starts[band], max(starts[band + 1], starts[band] + 1)):
                t, lane = np.uint64(f // LANES), np.uint64(f % LANES)
                power += images[t, 0, k, 0, lane] ** 2 + images[t, 0, k, 1, lane] ** 2
            shape[band] = power**0.15
            square += shape[band] ** 2
        for band in range(BANDS):
            shape[band] /= square**0.5
        counts[place] += 1
