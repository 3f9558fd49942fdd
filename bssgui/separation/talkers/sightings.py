"""Explain the onsets by the known places and the room's echoes, and locate what is left."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.separation.talkers.evidence import Location, Sighting
from bssgui.separation.talkers.onsets import Moment

LAGS = 512  # delays that are tried; they span the 5 ms that the bands' width allows
FADE = 0.75  # of the recent pattern, per moment
FULL_WEIGHT = 26.0  # the weights of a moment in which every bin up to 5 kHz is an onset
QUIET, BRIEF = 0.02, 0.1  # of that: too little to look at, in a moment and in the recent pattern
ECHO_SHARE = 0.7  # a sound this much weaker than a known place's may be its reflection
GAMMA = 2
KNEE = 0.6
ODD = 1.25
FADE2 = 0.85
FLOOR_W = 0.03


class Locator:
    """Keeps the pattern (see `onsets`) of the last quarter of a second."""

    def __init__(self, frequencies: np.ndarray, mics: int) -> None:
        self._mics = mics
        self._turns = (2 * np.pi * frequencies / 1000).astype(np.float32)  # radians per ms
        self._recent = np.zeros((len(frequencies), mics * (mics + 1)), np.float32)
        self._weights = np.zeros(len(frequencies), np.float32)
        self._odd, self._odd_weights = self._recent.copy(), self._weights.copy()

    def direct(self, moment: Moment, echoes: np.ndarray, places: Sequence[Location]) -> tuple[float, ...]:
        """`Evidence.direct` of any moment."""
        return _direct(moment, self._patterns(echoes, places))

    def _patterns(self, echoes: np.ndarray, places: Sequence[Location]) -> np.ndarray:
        known = np.array([(place.delays, place.levels) for place in places]).reshape(-1, 2, self._mics)
        return _patterns(known, self._turns, echoes)

    def look(
        self, moment: Moment, echoes: np.ndarray, places: Sequence[Location]
    ) -> tuple[Sighting | None, Sighting | None, tuple[float, ...]]:
        """`Evidence.loudest`, `unexplained` and `direct`."""
        self._recent = FADE * self._recent + moment.pattern
        self._weights = FADE * self._weights + moment.weights
        self._odd *= FADE2
        self._odd_weights *= FADE2
        weight, recent_weight = moment.weights.sum() / FULL_WEIGHT, self._weights.sum() / FULL_WEIGHT
        if weight < QUIET or recent_weight < BRIEF:
            return None, None, (0.0,) * len(places)
        patterns = self._patterns(echoes, places)
        direct = _direct(moment, patterns)
        if GAMMA:
            norm = np.sqrt((moment.pattern**2).sum(1)) + 1e-9
            cos = np.einsum("kbd,bd->kb", patterns[1:-1], moment.pattern).max(0, initial=0) / norm
            odd = (np.clip((1 - cos) / KNEE, 0, 1) ** GAMMA).astype(np.float32)
            self._odd += odd[:, None] * moment.pattern
            self._odd_weights += odd * moment.weights
        found = np.zeros((2, 2, self._mics))
        table = _lag_table(self._turns.tobytes())
        loudness, novelty = _sight(self._recent, self._weights, patterns, self._turns, table, found)
        if GAMMA:
            other = found.copy()
            _, odd = _sight(self._odd, self._odd_weights + 1e-6, patterns, self._turns, table, other)
            odd *= ODD * (self._odd_weights.sum() / self._weights.sum()) ** 0.5
            if odd > novelty:
                novelty, found[1, 0] = odd, other[1, 0]
        loudest, unexplained = (Location(*map(tuple, one)) for one in found.tolist())
        novelty *= recent_weight**0.5 * (self._mics / 4) ** 0.25
        return (
            Sighting(loudest, float(loudness * weight / 0.3)),
            Sighting(unexplained, float(novelty)),
            direct,
        )


def _direct(moment: Moment, patterns: np.ndarray) -> tuple[float, ...]:
    parts = np.zeros(len(patterns) - 1)
    _explain(*moment, patterns[:-1], parts)
    weight = moment.weights.sum() / FULL_WEIGHT
    return tuple((parts[1:] * (weight / (weight + FLOOR_W) if weight >= QUIET else 0)).tolist())


@lru_cache(maxsize=4)
def _lag_table(turns: bytes) -> np.ndarray:
    """(bands, 2, LAGS): the cosine and sine of each band's phase at each lag, negative lags last."""
    radians = np.frombuffer(turns, np.float32).astype(float)
    phases = np.outer(radians, np.fft.fftfreq(LAGS, (radians[1] - radians[0]) / (2 * np.pi)))
    return np.stack([np.cos(phases), np.sin(phases)], 1).astype(np.float32)


@kernel
def _point_pattern(location: np.ndarray, turns: np.ndarray, pattern: np.ndarray) -> None:
    """Fill in the pattern of direct sound from a (2, mics) location."""
    mics = location.shape[1]
    pair_scale, level_scale = (mics * (mics - 1) / 2) ** -0.5, 0.7 / mics**0.5
    wave = np.exp(-1j * turns[0] * location[0])
    step = np.exp(-1j * (turns[1] - turns[0]) * location[0])
    for band in range(len(turns)):
        entry = 0
        for i in range(mics):
            for j in range(i + 1):
                value = pair_scale * wave[i] * np.conj(wave[j]) if j < i else level_scale * location[1, i]
                pattern[band, entry] = value.real
                pattern[band, entry + 1] = value.imag
                entry += 2
        wave *= step


@kernel
def _patterns(locations: np.ndarray, turns: np.ndarray, echoes: np.ndarray) -> np.ndarray:
    """The echoes' pattern, each location's, and room for one more."""
    patterns = np.zeros((len(locations) + 2, *echoes.shape), np.float32)
    patterns[0] = echoes
    for k in range(len(locations)):
        _point_pattern(locations[k], turns, patterns[k + 1])
    return patterns


@kernel
def _explain(heard: np.ndarray, weights: np.ndarray, patterns: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Non-negative least squares: fill in each pattern's part of what was heard, and return what is left."""
    count = len(patterns)
    flat = patterns.reshape(count, -1)
    weighted = np.empty_like(patterns)
    for k in range(count):
        for band in range(len(weights)):
            for d in range(heard.shape[1]):
                weighted[k, band, d] = weights[band] * patterns[k, band, d]
    overlaps = weighted.reshape(count, -1) @ flat.T
    matches = flat @ heard.ravel()
    parts[:] = 0
    for _ in range(20):
        for k in range(count):
            slope = matches[k]
            for j in range(count):
                slope -= overlaps[k, j] * parts[j]
            parts[k] = max(parts[k] + slope / (overlaps[k, k] + 1e-9), 0)
    return heard - (parts.astype(np.float32) @ weighted.reshape(count, -1)).reshape(heard.shape)


@kernel
def _misfit(left: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for band in range(len(weights)):
        total += np.dot(left[band], left[band]) / (weights[band] + 1e-6)
    return total / weights.sum()


@kernel
def _locate(
    heard: np.ndarray, total: float, turns: np.ndarray, table: np.ndarray, location: np.ndarray
) -> None:
    """Fill in the (2, mics) location that best matches a pattern, whose weights sum to `total`.

    Each microphone in turn takes the lag that agrees best with its pairs' cross-correlations.
    """
    mics = location.shape[1]
    correlations = np.zeros((mics * (mics + 1) // 2, LAGS), np.float32)
    for i in range(mics):
        location[1, i] = max(heard[:, i * (i + 3)].sum() / total * mics**0.5 / 0.7, -1)
        for entry in range(i * (i + 1) // 2, i * (i + 3) // 2):
            row = correlations[entry]
            for band in range(len(heard)):
                real, imag = heard[band, 2 * entry], heard[band, 2 * entry + 1]
                for lag in range(LAGS):
                    row[lag] += real * table[band, 0, lag] - imag * table[band, 1, lag]
    lags = np.zeros(mics, np.int64)
    score = np.empty(LAGS, np.float32)
    for sweep in range(2):
        for i in range(1 - sweep, mics):
            score[:] = 0
            for j in range(mics if sweep else i):
                if j != i:
                    row = correlations[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)]
                    sign = 1 if j < i else -1
                    for lag in range(LAGS):
                        score[lag] += row[np.uint64(sign * (lag - lags[j]) & (LAGS - 1))]
            lags[i] = score.argmax()
    signed = (lags - lags[0] + LAGS // 2) % LAGS - LAGS // 2
    location[0] = (signed - signed.mean()) * (2 * np.pi / (turns[1] - turns[0]) / LAGS)


@kernel
def _sight(
    heard: np.ndarray,
    weights: np.ndarray,
    patterns: np.ndarray,
    turns: np.ndarray,
    table: np.ndarray,
    found: np.ndarray,
) -> tuple[float, float]:
    """Locate the loudest sound and the unexplained one into `found`, and return how clear each is."""
    total, extra, scale = weights.sum(), patterns[-1], weights.reshape(-1, 1)
    without_echoes = heard - np.float32(0.5) * scale * patterns[0]
    _locate(without_echoes, total, turns, table, found[0])
    _point_pattern(found[0], turns, extra)
    loudness = np.dot(extra.ravel(), heard.ravel()) / total

    parts = np.zeros(len(patterns))
    left = _explain(heard, weights, patterns[:-1], parts[:-1])
    before = after = _misfit(left, weights)
    for _ in range(2):  # the second round undoes the push that nearby places gave the first
        _locate(left + np.float32(parts[-1]) * scale * extra, total, turns, table, found[1])
        found[1, 1] = found[0, 1]  # levels cannot be told from a residue
        _point_pattern(found[1], turns, extra)
        left = _explain(heard, weights, patterns, parts)
        after = _misfit(left, weights)
        if before - after < 0.01:
            return loudness, 0.0
    rival = parts[1:-1].max() if len(parts) > 2 else 0.0
    return loudness, (before - after) / (after + 0.02) * max(1 - ECHO_SHARE * rival / (parts[-1] + 1e-9), 0)
