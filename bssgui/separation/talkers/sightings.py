"""Explain the onsets by the known places and the room's echoes, and locate what is left."""

from collections.abc import Sequence

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.separation.talkers.evidence import Location, Sighting
from bssgui.separation.talkers.onsets import LEVEL_WEIGHT, Moment
from bssgui.separation.talkers.patterns import direct_pattern, explain, inner, lag_table, locate

FADES = (0.75, 0.85)  # per moment: of all the recent onsets, and of the unfamiliar ones
FULL_WEIGHT = 26.0  # the sum of a moment's weights if every bin up to 5 kHz were an onset
QUIET, BRIEF = 0.02, 0.1  # of that: too little to look at, in a moment and in the recent ones
SYLLABLE = 0.3  # of that: a clear onset
UNFAMILIAR = 0.6  # a band is wholly so if its cosine with every known place is this far below 1
ECHO_SHARE = 0.7  # a sound this much weaker than a known place's may be its reflection
DRY = 0.9  # the mean cosine of all the phase differences, in sound that has neither delays nor echoes
UNFAMILIAR_BONUS = 1.25


class Locator:
    """Keeps the pattern (see `onsets`) of the last quarter of a second.

    A second pattern holds only the bands that no known place explains, where a soft voice shows in a crowd.
    """

    def __init__(self, frequencies: np.ndarray, mics: int) -> None:
        self._mics = mics
        self._turns = (2 * np.pi * frequencies / 1000).astype(np.float32)
        self._recent = np.zeros((2, len(frequencies), mics * (mics + 1)), np.float32)
        self._weights = np.zeros((2, len(frequencies)), np.float32)

    def look(
        self, moment: Moment, echoes: np.ndarray, places: Sequence[Location]
    ) -> tuple[Sighting | None, Sighting | None, tuple[float, ...]]:
        """`Evidence.loudest`, `unexplained` and `direct`."""
        patterns = self._patterns(echoes, places)
        weight, recent, unfamiliar = _remember(*moment, patterns[1:-1], self._recent, self._weights)
        if weight < QUIET or recent < BRIEF:
            return None, None, (0.0,) * len(places)
        found = np.empty((2, 2, self._mics))
        table = lag_table(self._turns.tobytes())
        loudness, *novelties = _sight(self._recent, self._weights, patterns, self._turns, table, found)
        loudest, other = (Location(*map(tuple, one)) for one in found.tolist())
        sureness = ((self._mics - 1) / 3) ** 0.25  # more mics agree less by chance
        unexplained = max(
            Sighting(loudest, sureness * novelties[0] * recent**0.5),
            Sighting(other, sureness * novelties[1] * UNFAMILIAR_BONUS * unfamiliar**0.5),
            key=lambda sighting: sighting.strength,
        )
        return Sighting(loudest, loudness * weight / SYLLABLE), unexplained, _direct(moment, patterns, weight)

    def direct(self, moment: Moment, echoes: np.ndarray, places: Sequence[Location]) -> tuple[float, ...]:
        """`Evidence.direct` of any moment."""
        return _direct(moment, self._patterns(echoes, places), float(moment.weights.sum()) / FULL_WEIGHT)

    def _patterns(self, echoes: np.ndarray, places: Sequence[Location]) -> np.ndarray:
        known = np.array([place.delays + place.levels for place in places]).reshape(-1, 2, self._mics)
        return _patterns(known, self._turns, echoes)


def _direct(moment: Moment, patterns: np.ndarray, weight: float) -> tuple[float, ...]:
    parts = np.zeros(len(patterns) - 1)
    explain(*moment, patterns[:-1], parts, patterns[-1])
    sureness = weight / (weight + 1.5 * QUIET) if weight >= QUIET else 0
    return tuple(sureness * part for part in parts[1:].tolist())


@kernel
def _patterns(locations: np.ndarray, turns: np.ndarray, echoes: np.ndarray) -> np.ndarray:
    """The echoes' pattern, each location's, and room for one more."""
    patterns = np.zeros((len(locations) + 2, *echoes.shape), np.float32)
    for band in range(len(echoes)):
        for d in range(echoes.shape[1]):
            patterns[0, band, d] = echoes[band, d]
    for k in range(len(locations)):
        direct_pattern(locations[k], turns, patterns[k + 1])
    return patterns


@kernel
def _remember(
    heard: np.ndarray, weights: np.ndarray, known: np.ndarray, recent: np.ndarray, recent_weights: np.ndarray
) -> tuple[float, float, float]:
    """Add a moment to the two recent patterns. Returns its weight and theirs, as parts of `FULL_WEIGHT`."""
    for band in range(len(heard)):
        square = match = np.float32(0)
        for value in heard[band]:
            square += value * value
        for k in range(len(known)):
            product = np.float32(0)
            for d in range(heard.shape[1]):
                product += known[k, band, d] * heard[band, d]
            match = max(match, product)
        strangeness = min(max(1 - match / (np.sqrt(square) + 1e-9), 0) / UNFAMILIAR, 1) ** 2
        for which, counts in enumerate((1.0, strangeness)):
            fade = FADES[which] if recent_weights[which, band] > 1e-9 else 0.0  # denormal numbers are slow
            recent_weights[which, band] = fade * recent_weights[which, band] + counts * weights[band]
            for d in range(heard.shape[1]):
                recent[which, band, d] = fade * recent[which, band, d] + counts * heard[band, d]
    return (
        weights.sum() / FULL_WEIGHT,
        recent_weights[0].sum() / FULL_WEIGHT,
        recent_weights[1].sum() / FULL_WEIGHT,
    )


@kernel
def _sight(
    recent: np.ndarray,
    weights: np.ndarray,
    patterns: np.ndarray,
    turns: np.ndarray,
    table: np.ndarray,
    found: np.ndarray,
) -> tuple[float, float, float]:
    """Locate the loudest sound and the unfamiliar one into `found`.

    Returns how clear the first is, and for each how much better the onsets are explained with it.
    """
    extra, total = patterns[-1], weights[0].sum()
    parts, left = np.zeros(len(patterns)), np.empty_like(extra)
    _add(recent[0], -0.5, weights[0], patterns[0], left)
    locate(left, turns, table, found[0, 0])
    _fit_levels(recent[0], weights[0], turns, found[0], extra)
    loudness = inner(extra.ravel(), recent[0].ravel()) / total
    before = explain(recent[0], weights[0], patterns[:-1], parts[:-1], left)
    first = _novelty(before, explain(recent[0], weights[0], patterns, parts, left), parts)

    before = after = explain(recent[1], weights[1], patterns[:-1], parts[:-1], left)
    parts[-1] = 0
    for _ in range(2):  # the second round undoes the push that nearby places gave the first
        _add(left, parts[-1], weights[1], extra, left)
        locate(left, turns, table, found[1, 0])
        _fit_levels(recent[1], weights[1], turns, found[1], extra)
        after = explain(recent[1], weights[1], patterns, parts, left)
        if before - after < 0.015:
            break
    return loudness, first, _novelty(before, after, parts)


@kernel
def _fit_levels(
    heard: np.ndarray, weights: np.ndarray, turns: np.ndarray, location: np.ndarray, pattern: np.ndarray
) -> None:
    """Given a location's delays, fill in its levels and its `pattern`.

    The levels are a mean over the bands whose phases have those delays: the others are another sound's.
    With neither delays nor echoes, as in panned music, only the bands like the strongest count.
    """
    mics, bands = location.shape[1], len(weights)
    levels = location[1]
    levels[:] = 0
    direct_pattern(location, turns, pattern)
    each, counts, dryness = np.empty((bands, mics)), np.empty(bands), 0.0
    level_scale, pair_scale = LEVEL_WEIGHT / mics**0.5, (mics * (mics - 1) / 2) ** -0.5
    for band in range(bands):
        scale = 1 / (weights[band] + 1e-9)
        counts[band] = weights[band] * (max(scale * inner(heard[band], pattern[band]), 0) ** 4 + 0.01)
        for i in range(mics):
            each[band, i] = heard[band, i * (i + 3)] * (scale / level_scale)
            for j in range(i):
                dryness += heard[band, i * (i + 1) + 2 * j]
    dry = pair_scale * dryness >= DRY * weights.sum()
    strongest, total = weights.argmax(), 1e-9
    for band in range(bands):
        gap = 0.0
        for i in range(mics):
            gap += (each[band, i] - each[strongest, i]) ** 2
        if not dry or gap < mics * 0.3**2:
            total += counts[band]
            for i in range(mics):
                levels[i] += counts[band] * each[band, i]
    for i in range(mics):
        levels[i] = max(levels[i] / total, -1)
        for band in range(bands):
            pattern[band, i * (i + 3)] = level_scale * levels[i]


@kernel
def _add(pattern: np.ndarray, part: float, weights: np.ndarray, other: np.ndarray, total: np.ndarray) -> None:
    for band in range(len(weights)):
        scale = np.float32(part * weights[band])
        for d in range(pattern.shape[1]):
            total[band, d] = pattern[band, d] + scale * other[band, d]


@kernel
def _novelty(before: float, after: float, parts: np.ndarray) -> float:
    """What the last of the parts took off the misfit, as far as it is more than the others' reflection."""
    rival = 0.0
    for part in parts[1:-1]:
        rival = max(rival, part)
    return max(before - after, 0) / (after + 0.02) * max(1 - ECHO_SHARE * rival / (parts[-1] + 1e-9), 0)
