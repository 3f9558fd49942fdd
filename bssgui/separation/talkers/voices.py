"""Tell whether two places have the same voice. It is a weak cue, of pitch and timbre, that needs seconds."""

from __future__ import annotations

import numpy as np

from bssgui.separation.setup import Setup

EDGES_HZ = np.r_[np.geomspace(60, 500, 25, endpoint=False), np.geomspace(500, 7000, 17)]
BANDS = len(EDGES_HZ) - 1
KEPT = 256  # frames of each place
FRAME_SECONDS = 0.064  # between them
FEWEST_HEARD, FEWEST_KNOWN = 12, 60  # frames
MOST_HEARD = 64
NEAREST, MEAN, OFFSET = 7.0, 2.0, -29.0  # log odds from the two distances, fitted on simulated meetings


class Voices:
    """The shapes of the last frames that each place has ruled: compressed spectra at unit norm."""

    def __init__(self, setup: Setup, bins: int) -> None:
        edges = np.round(EDGES_HZ * setup.fft / setup.rate).astype(int)
        self._starts = np.minimum(edges, bins - 1)
        self._shapes = np.zeros((0, KEPT, BANDS), np.float32)
        self._counts = np.zeros(0, int)

    def arrange(self, places: list[int | None]) -> None:
        """The new order of the places: each is the number of an old one, or None for a new one."""
        rows = [-1 if place is None else place for place in places]
        self._shapes = np.concatenate([self._shapes, np.zeros((1, KEPT, BANDS), np.float32)])[rows]
        self._counts = np.append(self._counts, 0)[rows]

    def add(self, place: int, spectrum: np.ndarray) -> None:
        """Take a place's (bins,) output."""
        powers = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, self._starts, dtype=float)[:-1]
        shape = (powers + 1e-40) ** 0.15
        self._shapes[place, self._counts[place] % KEPT] = shape / np.sqrt(shape @ shape)
        self._counts[place] += 1

    def likeness(self, new: int, old: int) -> float:
        """The log odds, by the voice alone, that the talker of the place `old` is heard at `new`."""
        if self._counts[new] < FEWEST_HEARD or self._counts[old] < FEWEST_KNOWN:
            return 0.0
        nearest, mean = self.distances(new, old)
        sureness = min(self._counts[new] / 28, 1.0)
        return float(sureness * (OFFSET - NEAREST * nearest - MEAN * mean))

    def distances(self, new: int, old: int) -> tuple[float, float]:
        """Logarithms: of each new frame's distance to the nearest old one, and of that between their means."""
        heard = self._shapes[new, : min(self._counts[new], MOST_HEARD)]
        known = self._shapes[old, : self._counts[old]]
        nearest = 1 - (heard @ known.T).max(1).mean()
        gap = heard.mean(0) - known.mean(0)
        spread = np.cov(known.T)
        spread += (0.25 * np.trace(spread) / BANDS + 1e-9) * np.eye(BANDS)
        return float(np.log(max(nearest, 1e-4))), float(
            np.log(gap @ np.linalg.solve(spread, gap) / BANDS + 1e-4)
        )
