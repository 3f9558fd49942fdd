"""Bin alignment, this project's addition: put the same talker on the same output in every bin.

Recent frames are separated again with the filters as they are now. A talker's share of a bin's power
rises and falls with their share in other bins, most of all in nearby ones, so each bin is
ordered to match those. Starting from the present order keeps each talker on their output.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from bssgui.dsp import spatial
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, maximum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY
from bssgui.separation.iva.demixer import Adapter

MOST_BANDS = 48
QUIET = 0.1
TIE = 5e-5  # the least gain in a place's score that is worth a change of order
SEED = 0.35  # how far up the voice range the band is that keeps its order, by weight
VOICE_HZ = (150, 5000)


def find_order(adapter: Adapter, frames: Sequence[np.ndarray], bin_hz: float) -> np.ndarray:
    """The best order of the outputs in each bin, (tiles * LANES, K)."""
    count, size = frames[0].shape[:2]
    gains = spatial.powers(adapter.gains)
    stored = np.empty((count, len(frames), size, LANES), np.float32)
    for index, x in enumerate(frames):
        _store_powers(spatial.powers(adapter.separate(x)), gains, stored, index)
    _standardise(stored, QUIET)
    shares = stored.reshape(count, len(frames), size * LANES)

    starts, band_of_tile, (whole, region) = _neighbourhoods(count, bin_hz)
    bands = np.add.reduceat(stored @ np.ones(LANES, np.float32), starts)  # (bands, frames, K)
    tile_order = _grown(bands, whole[0])[band_of_tile]
    order = tile_order.repeat(LANES, 0)
    voice = min(count, math.ceil(VOICE_HZ[1] / bin_hz / LANES))
    for end, neighbourhood in [(voice, whole)] * 3 + [(count, whole), (count, region), (count, region)]:
        firsts = starts[starts < end]
        bands[: len(firsts)] = np.add.reduceat(shares[:end] @ _picks(order[: end * LANES]), firsts)
        patterns = (neighbourhood @ bands.reshape(len(bands), -1)).reshape(bands.shape).swapaxes(1, 2)
        patterns = patterns / np.sqrt(np.einsum("bkt,bkt->bk", patterns, patterns) + TINY)[..., None]
        scores = (patterns[band_of_tile[:end]] @ shares[:end]).reshape(end, size, size, LANES)
        by_bin = scores.transpose(0, 3, 1, 2).reshape(-1, size, size)
        order[: len(by_bin)] = best_orders(by_bin, order[: len(by_bin)])
    return order


def best_orders(scores: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The (bins, K) outputs for the places that score most in all, from (bins, places, outputs) `scores`.

    A tie leaves a bin as it is in `orders`.
    """
    scores = scores + np.float32(TIE) * (orders[..., None] == np.arange(orders.shape[1]))
    best = scores.argmax(2)
    contested = (np.sort(best) != np.arange(best.shape[1])).any(1)
    for index in np.flatnonzero(contested):
        best[index] = linear_sum_assignment(scores[index], maximize=True)[1]
    return best


def _picks(order: np.ndarray) -> np.ndarray:
    """(tiles * LANES, K) -> (tiles, K * LANES, K): 1 where an output of a lane goes to a place."""
    size = order.shape[1]
    chosen = order.reshape(-1, 1, LANES, size) == np.arange(size)[:, None, None]
    return chosen.reshape(-1, size * LANES, size).astype(np.float32)


def _grown(bands: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An order for each of the (bands, frames, K) patterns, fitting each to those before it.

    The passes that follow move single bins, and so cannot mend two talkers swapped over a wide band.
    """
    orders = np.tile(np.arange(bands.shape[2]), (len(bands), 1))
    first = int(np.searchsorted(np.cumsum(weights), SEED * weights.sum()))
    pattern = bands[first].copy()
    for band in *range(first + 1, len(bands)), *range(first - 1, -1, -1):
        orders[band] = linear_sum_assignment(pattern.T @ bands[band], maximize=True)[1]
        pattern += bands[band][:, orders[band]]
    return orders


@lru_cache(maxsize=8)
def _neighbourhoods(count: int, bin_hz: float) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """Bands of tiles, wider as they rise: their first tiles, each tile's band, and (bands, bands) weights.

    The weights are over the whole voice range, and then also over each band's own region.
    """
    starts = np.unique(np.geomspace(MOST_BANDS / 6, MOST_BANDS / 6 + count, MOST_BANDS, endpoint=False) // 1)
    starts = (starts - starts[0]).astype(int)
    widths = np.diff(starts, append=count)
    hz, step = (starts + widths / 2) * LANES * bin_hz, LANES * bin_hz

    def mean(weights: np.ndarray) -> np.ndarray:
        return weights / ((weights * widths).sum(1, keepdims=True) + 1e-6)

    whole = mean(np.tile(((hz > VOICE_HZ[0]) & (hz - step < VOICE_HZ[1])) / (hz + 1000), (len(hz), 1)))
    region = mean(np.exp(-np.minimum(abs(hz[:, None] - hz) / (100 + 0.2 * hz[:, None]), 30)))
    return (
        starts,
        np.arange(len(starts)).repeat(widths),
        [m.astype(np.float32) for m in (whole, whole + region)],
    )


@kernel
def _store_powers(powers: np.ndarray, gains: np.ndarray, stored: np.ndarray, frame: int) -> None:
    powers, gains, stored = reals(powers), reals(gains), reals(stored)
    for t in range(len(stored)):
        for place in range(len(powers)):
            stored[t, frame, place] = powers[place, t] * gains[place, t]


@kernel
def _standardise(shares: np.ndarray, quiet: float) -> None:
    """Turn powers into shares, with zero mean over the frames and unit norm in each bin.

    In a bin that one output rules, shares would be the same all the time and say nothing of who it is.
    There they fade in frames below `quiet` times the bin's typical power.
    """
    shares = reals(shares)
    count, frames, size = shares.shape
    for t in range(count):
        typical, loudest, overall = spread(0.0), spread(0.0), spread(TINY)
        for k in range(size):
            total = spread(0.0)
            for frame in range(frames):
                total += sqrt(shares[t, frame, k])
            typical += total * (1 / frames)
            loudest, overall = maximum(power(total), loudest), overall + power(total)
        alone = maximum(2.5 * loudest / overall - 1.5, 0.0)
        for frame in range(frames):
            total = quiet * power(alone * typical) + TINY
            for k in range(size):
                total += shares[t, frame, k]
            for k in range(size):
                shares[t, frame, k] /= total
        norm = spread(1e-9)
        for k in range(size):
            total = spread(0.0)
            for frame in range(frames):
                total += shares[t, frame, k]
            for frame in range(frames):
                shares[t, frame, k] -= total * (1 / frames)
                norm += shares[t, frame, k] * shares[t, frame, k]
        scale = 1.0 / sqrt(norm)
        for frame in range(frames):
            for k in range(size):
                shares[t, frame, k] *= scale
