"""Kernels that explain a pattern (see `onsets`) by others, and locate a sound in one.

A location is a (2, mics) array of `Location`'s delays and levels. `turns` are the bands' radians per ms.
"""

from functools import lru_cache

import numpy as np

from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import LANES, lane_sum, reals, spread
from bssgui.separation.talkers.onsets import LEVEL_WEIGHT

LAGS = 512  # delays that are tried; they span the 5 ms that the bands' width allows


@lru_cache(maxsize=4)
def lag_table(turns: bytes) -> np.ndarray:
    """(tiles, bands, 2) real: the cosine and sine of each band's phase, with the positive lags in lanes."""
    radians = np.frombuffer(turns, np.float32).astype(float)
    phases = np.outer(radians, np.arange(LAGS // 2) * 2 * np.pi / (radians[1] - radians[0]) / LAGS)
    table = np.stack([np.cos(phases), np.sin(phases)], 1).reshape(len(radians), 2, -1, LANES)
    return np.ascontiguousarray(table.transpose(2, 0, 1, 3), np.float32)


@subroutine
def inner(a: np.ndarray, b: np.ndarray) -> float:
    """The dot product of two float32 vectors. numba's own would load SciPy, which takes long."""
    whole = len(a) - len(a) % LANES
    left, right = reals(a[:whole].reshape(-1, LANES)), reals(b[:whole].reshape(-1, LANES))
    sums = spread(0.0)
    for t in range(len(left)):
        sums += left[t] * right[t]
    result = lane_sum(sums)
    for d in range(whole, len(a)):
        result += a[d] * b[d]
    return result


@kernel
def direct_pattern(location: np.ndarray, turns: np.ndarray, pattern: np.ndarray) -> None:
    """Fill in the pattern of direct sound from a location."""
    mics = location.shape[1]
    pair_scale, level_scale = (mics * (mics - 1) / 2) ** -0.5, LEVEL_WEIGHT / mics**0.5
    for i in range(mics):
        for j in range(i + 1):
            delay, index = location[0, i] - location[0, j], i * (i + 1) + 2 * j
            value = np.exp(-1j * turns[0] * delay) * (pair_scale if j < i else level_scale * location[1, i])
            step = np.exp(-1j * (turns[1] - turns[0]) * delay)
            for band in range(len(turns)):
                pattern[band, index] = value.real
                pattern[band, index + 1] = value.imag
                value *= step


@kernel
def explain(
    heard: np.ndarray, weights: np.ndarray, patterns: np.ndarray, parts: np.ndarray, left: np.ndarray
) -> float:
    """Non-negative least squares: fill in each pattern's part of what was heard, and what is `left`.

    Returns the mean square of that.
    """
    count, bands, width = patterns.shape
    weighted = np.empty_like(patterns)
    for k in range(count):
        for band in range(bands):
            for d in range(width):
                weighted[k, band, d] = weights[band] * patterns[k, band, d]
    flat, flat_weighted, flat_left = patterns.reshape(count, -1), weighted.reshape(count, -1), left.ravel()
    overlaps, matches = np.empty((count, count)), np.empty(count)
    for k in range(count):
        matches[k] = inner(flat[k], heard.ravel())
        for j in range(k + 1):
            overlaps[k, j] = overlaps[j, k] = inner(flat_weighted[k], flat[j])
    parts[:] = 0
    for _ in range(12):
        for k in range(count):
            slope = matches[k]
            for j in range(count):
                slope -= overlaps[k, j] * parts[j]
            parts[k] = max(parts[k] + slope / (overlaps[k, k] + 1e-9), 0)
    for d, value in enumerate(heard.ravel()):
        flat_left[d] = value
    for k in range(count):
        part = np.float32(parts[k])
        for d in range(len(flat_left)):
            flat_left[d] -= part * flat_weighted[k, d]
    misfit = total = 1e-9
    for band in range(bands):
        square = np.float32(0)
        for d in range(width):
            square += left[band, d] * left[band, d]
        misfit += square / (weights[band] + 1e-6)
        total += weights[band]
    return misfit / total


@kernel
def locate(heard: np.ndarray, turns: np.ndarray, table: np.ndarray, delays: np.ndarray) -> None:
    """Fill in the delays that best match a pattern.

    Each microphone in turn takes the lag that agrees best with its pairs' cross-correlations.
    """
    mics, half = len(delays), LAGS // 2
    correlations = np.empty((mics, mics, 2 * LAGS), np.float32)  # twice over, so that a shift is a slice
    even, odd, score = np.empty(half, np.float32), np.empty(half, np.float32), np.empty(LAGS, np.float32)
    waves, even_tiles, odd_tiles = reals(table), reals(even.reshape(-1, LANES)), reals(odd.reshape(-1, LANES))
    for i in range(mics):
        for j in range(i):
            index = np.uint64(i * (i + 1) + 2 * j)
            for t in range(len(waves)):
                cosines = sines = spread(0.0)
                for band in range(len(heard)):
                    cosines += heard[band, index] * waves[t, band, 0]
                    sines += heard[band, index + np.uint64(1)] * waves[t, band, 1]
                even_tiles[t], odd_tiles[t] = cosines, sines
            for row, sign in (correlations[i, j], np.float32(1)), (correlations[j, i], np.float32(-1)):
                row[half] = 0
                for lag in range(half):
                    row[np.uint64(LAGS - lag)] = even[lag] + sign * odd[lag]
                for lag in range(half):
                    row[lag] = even[lag] - sign * odd[lag]
                for lag in range(LAGS):
                    row[LAGS + lag] = row[lag]
    lags = np.zeros(mics, np.int64)
    for sweep in range(2):
        for i in range(1 - sweep, mics):
            score[:] = 0
            for j in range(mics if sweep else i):
                if j != i:
                    shifted = correlations[i, j, LAGS - lags[j] :]
                    for lag in range(LAGS):
                        score[lag] += shifted[lag]
            best = np.float32(-np.inf)
            for lag in range(LAGS):
                if score[lag] > best:
                    best, lags[i] = score[lag], lag
    for i in range(mics):
        delays[i] = ((lags[i] - lags[0] + half) % LAGS - half) * 2 * np.pi / (turns[1] - turns[0]) / LAGS
    delays -= delays.mean()
