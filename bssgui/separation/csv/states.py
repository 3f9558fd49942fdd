"""Switching states for the live method, decided causally. This project's design.

A state remembers the talker at one place. The filter in use learns from the active state and from the last
moments, so it follows a walk by itself. When the talker is back at a place that a state knows, that state
takes over at once. All bins switch together: one alone would switch on noise.
"""

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.linalg import TINY
from bssgui.separation.csv.filters import first_filters, improve, responses
from bssgui.separation.setup import Setup

FOLLOWING_SECONDS = 1.6  # the memory of a lone state, which must keep up with the talker
PLACE_SECONDS = 4.0  # that of each of several
CHOICE_SECONDS = 0.15  # over which the filters are judged
BETTER = 1.2  # times the active state's score, for another to take over
NEW_PLACE = 1.12  # times the best state's score, for the filter in use to found a new one
SHORTEST_STAY_SECONDS = 1.5  # before a new state can be given up for another
INHERITED_SECONDS = 0.3  # what the last moments count for in a new state
SPEECH_SNR = 6  # a bin well above this counts fully in the scores


class States:
    """Covariances are (tiles, 1, triangle), and filters (tiles, 1, mics)."""

    def __init__(self, setup: Setup, count: int, reference: int) -> None:
        size = tiles.count(setup.bins)
        mics = len(setup.mics)
        self.setup = setup
        self.active = 0
        self.covariances = tiles.complex_zeros(count, size, 1, linalg.triangle(mics))
        self.filters = np.stack([first_filters(size, 1, mics, reference)] * count)
        self._forget = setup.settings.forget or setup.decay(PLACE_SECONDS if count > 1 else FOLLOWING_SECONDS)
        self._scores = np.zeros(count + 1)  # the last is that of the filter in use
        self._heard = np.zeros(count)  # frames that each has learnt from
        self._idle = np.full(count, np.inf)  # frames since each was active

    def __len__(self) -> int:
        return len(self.filters)

    def choose(
        self, in_use: np.ndarray, recent: np.ndarray, noise: np.ndarray, x: np.ndarray, weight: float
    ) -> None:
        """Switch or found a state, if the frame calls for it. A switch sets `in_use` and `recent`."""
        scores = self._scores
        evidence = _evidence(np.concatenate([*self.filters, in_use], axis=1), noise, x)
        scores += (1 - self.setup.decay(CHOICE_SECONDS)) * (weight * evidence - scores)
        best = int(np.where(self._heard > 0, scores[:-1], -1).argmax())
        settled = self._heard[self.active] > self.setup.frames(SHORTEST_STAY_SECONDS)
        if scores[best] > BETTER * scores[self.active]:
            self.active = best
            in_use[:] = self.filters[best]
            recent[:] = self.covariances[best]
        elif settled and scores[-1] > NEW_PLACE * scores[best]:
            self.active = fresh = int(self._idle.argmax())
            self.filters[fresh] = in_use
            self.covariances[fresh] = recent
            self._heard[fresh] = self.setup.frames(INHERITED_SECONDS)
            scores[fresh] = scores[-1]

    def remember(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Add the frame to the active state, and give its covariance. The others neither learn nor forget."""
        self._heard[self.active] += 1
        self._idle += 1
        self._idle[self.active] = 0
        forget = min(1 - 1 / self._heard[self.active], self._forget)
        spatial.accumulate(self.covariances[self.active], x, weights, float(forget))
        return self.covariances[self.active]

    def refine(self, background: np.ndarray) -> None:
        """One step for each state's own filter."""
        for state in np.flatnonzero(self._heard):
            improve(background, self.covariances[state], self.filters[state], 1)

    def scaled(self, in_use: np.ndarray, reference: int) -> np.ndarray:
        """(tiles, states, mics) to show: `in_use` for the active state, and zeros for one not yet founded."""
        shown = np.zeros_like(self.filters)
        for state in np.flatnonzero(self._heard):
            shown[state] = to_reference(self.filters[state], self.covariances[state], reference)
        shown[self.active] = in_use
        return np.concatenate(shown, axis=1)


def to_reference(filters: np.ndarray, covariance: np.ndarray, reference: int) -> np.ndarray:
    """`filters`, scaled so that they give the talker as the reference mic hears them."""
    mixing = responses(covariance[:, 0], filters)[1]
    return spatial.rescaled(filters, mixing[:, :, reference].copy())


def _evidence(filters: np.ndarray, noise: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(filters,): over the bins that hold speech, the sum of each one's SNR as a share of the best."""
    ratios = np.minimum(spatial.powers(spatial.apply(filters, x)) / responses(noise[:, 0], filters)[0], 1e6)
    best = ratios.max(0)
    speech = np.square(np.square(best / (best + SPEECH_SNR)))
    return (ratios * (speech / (best + TINY))).sum((1, 2))
