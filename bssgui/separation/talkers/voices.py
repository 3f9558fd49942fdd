"""Tell whether two places have the same voice. It is a weak cue, of pitch and timbre, that needs seconds."""

import math
from collections.abc import Sequence

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup

# Bands that show the pitch, and then bands on the mel scale for the timbre.
EDGES_HZ = np.r_[np.geomspace(60, 500, 14, endpoint=False), np.geomspace(1200, 7700, 31) - 700]
BANDS = len(EDGES_HZ) - 1
KEPT = 256  # frames of each place
FRAME_SECONDS = 0.064  # between them
FEWEST_HEARD, MOST_HEARD = 14, 128  # frames of the new place
FEWEST_KNOWN, WELL_KNOWN = 60, 150  # frames of the old one; with few, it seems to differ from itself
LOADING = 1.5  # of the shapes' mean variance, added to their covariance
VOICED = 0.12  # the part of a frame that a place must rule, and at least half as much as any other
# Fitted on simulated meetings: the distance at which one voice is as likely as two, among usual voices;
# how far apart such voices are; and the log odds for each factor of e.
EVEN = 0.16
USUAL = 0.15
STEEPNESS = 8.2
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
        self._measured: dict[
            tuple[int, int], tuple[tuple[int, int], float]
        ] = {}  # at what counts, and the result

    def arrange(self, places: list[int | None]) -> None:
        """The new order of the places: each is the number of an old one, or None for a new one."""
        rows = [-1 if place is None else place for place in places]
        self._shapes = np.concatenate([self._shapes, np.zeros((1, KEPT, BANDS), np.float32)])[rows]
        self._counts = np.append(self._counts, 0)[rows]
        self._measured.clear()

    def listen(self, images: np.ndarray, rows: np.ndarray, ruled: np.ndarray) -> None:
        """Take a frame's `Model.separate`, and keep the shape of each place that rules enough of it."""
        self._wait -= 1
        if self._wait <= 0:
            self._wait = self._stride
            _keep(images, rows, ruled, self._starts, self._shapes, self._counts)

    def likeness(self, new: int, old: int, others: Sequence[int]) -> float:
        """The log odds, by the voice alone, that the talker of the place `old` is heard at `new`.

        Some voices and rooms make all distances small. So theirs is judged against how much the old voice
        differs from itself, and how near the new one is to the places of `others`.
        """
        if self._counts[new] < FEWEST_HEARD or self._counts[old] < FEWEST_KNOWN:
            return 0.0
        strangers = [self._distance(new, other) for other in others if self._counts[other] >= FEWEST_KNOWN]
        own = self._distance(old, old) * min(self._counts[old] / WELL_KNOWN, 1.0)
        yardstick = (EVEN * own * min(strangers, default=USUAL)) ** (1 / 3)
        return max(STEEPNESS * math.log(yardstick / self._distance(new, old)), LEAST_ODDS)

    def _distance(self, new: int, old: int) -> float:
        """From a place's first frames to another's; of one place, from half of its frames to the rest."""
        counts = int(self._counts[new]), int(self._counts[old])
        if self._measured.get((new, old), (None,))[0] != counts:
            heard, known = self._shapes[new, : min(counts[0], MOST_HEARD)], self._shapes[old, : counts[1]]
            if new == old:
                heard, known = np.array_split(known, 2)
            self._measured[new, old] = counts, _distance(heard, known)
        return self._measured[new, old][1]


def _distance(heard: np.ndarray, known: np.ndarray) -> float:
    """Between two voices, each (frames, bands).

    It multiplies two distances: from each frame that is heard to the nearest known one, for which a second
    will do; and between the two means, which tells more later.
    """
    nearest = 1 - float((heard @ known.T).max(1).mean())
    return max(nearest * _mean_gap(heard, known) ** 0.7, 1e-4)


def _mean_gap(first: np.ndarray, second: np.ndarray) -> float:
    """The squared Mahalanobis distance between the means of two (frames, bands) arrays."""
    means = first.mean(0), second.mean(0)
    scatter = np.concatenate([first - means[0], second - means[1]])
    covariance = scatter.T @ scatter / len(scatter)
    covariance += (LOADING * covariance.trace() / BANDS + 1e-12) * np.eye(BANDS)
    gap = means[0] - means[1]
    return float(gap @ np.linalg.solve(covariance, gap))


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
