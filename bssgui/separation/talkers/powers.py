"""Each source's power v in each bin of a frame. Arrays are as in `updates`; shares are (tiles, sources)."""

import numpy as np

from bssgui.dsp.jit import subroutine
from bssgui.dsp.lanes import LANES, lane_sum, maximum, minimum, power, spread, sqrt

DOUBT = 0.1  # added to a place's share of the last frame, so that it can win a bin back
LEAST = 0.1  # of a bin, that the places start with however loud the noise is
NOISE_MARGIN = 2.0  # the outputs take the noise to be so much louder than it seems


@subroutine
def count_ruled(
    v: np.ndarray,
    rows: np.ndarray,
    above: np.ndarray,
    weights: np.ndarray,
    level: np.ndarray,
    ruled: np.ndarray,
) -> None:
    """Add up the `weights` and the `level` of the bins that each source rules, if `above` the noise."""
    for t in range(len(above)):
        total = spread(1e-12)
        for k in range(len(rows)):
            total += v[k, t]
        scale = 1.0 / total
        for k in range(len(rows)):
            rules = above[t] * power(power(maximum(v[k, t] * scale, 1e-4)))
            ruled[0, rows[k]] += rules * weights[t]
            ruled[1, rows[k]] += rules * level[t]


@subroutine
def note(
    v: np.ndarray, rows: np.ndarray, level: np.ndarray, shares: np.ndarray, spectra: np.ndarray, rate: float
) -> None:
    """Keep each place's share of the places' power, and move its usual spectrum toward this frame's."""
    for t in range(len(level)):
        total = spread(1e-12)
        for k in range(1, len(rows)):
            total += v[k, t]
        for row in range(shares.shape[1]):
            shares[t, row] = spread(0.0)
        scale = 1.0 / total
        for k in range(len(rows)):
            shares[t, rows[k]] = v[k, t] * scale
            spectra[t, rows[k]] += rate * (minimum(v[k, t], 4.0) * level[t] - spectra[t, rows[k]])


@subroutine
def temper(
    v: np.ndarray, rows: np.ndarray, activities: np.ndarray, level: np.ndarray, spectra: np.ndarray
) -> None:
    """Lean the powers toward the sources that are usually loud in each bin: one frame says little."""
    for t in range(len(level)):
        for k in range(len(rows)):
            usual = activities[k] * spectra[t, rows[k]] / level[t]
            v[k, t] *= sqrt(sqrt(minimum(usual, 1e6) + 1e-7))
        v[0, t] *= NOISE_MARGIN


@subroutine
def guess(
    shares: np.ndarray, rows: np.ndarray, activities: np.ndarray, noise: np.ndarray, v: np.ndarray
) -> None:
    """Share what the noise leaves by the places' activities, and by their shares of the last frame."""
    for t in range(len(noise)):
        total = spread(1e-9)
        for k in range(1, len(rows)):
            root = sqrt(shares[t, rows[k]] + DOUBT)
            v[k, t] = activities[k] ** 0.5 * root * sqrt(root)
            total += v[k, t]
        scale = maximum(1.0 - noise[t], LEAST) / total
        for k in range(1, len(rows)):
            v[k, t] *= scale
        v[0, t] = noise[t]


@subroutine
def pool(rows: np.ndarray, reach: int, sums: np.ndarray) -> None:
    """Sum each of the (rows, bins) over `reach` bins to each side. This ties a talker's bins together."""
    bins = rows.shape[1]
    for k in range(len(rows)):
        total = sums[k]
        if reach >= bins:
            total[:] = rows[k].sum()
            continue
        for f in range(bins):
            total[f] = rows[k, f]
        for shift in range(1, reach + 1):
            later, later_total = rows[k, shift:], total[shift:]
            for f in range(bins - shift):
                total[f] += later[f]
            for f in range(bins - shift):
                later_total[f] += rows[k, f]


@subroutine
def add_mean(terms: np.ndarray, weight: float, sums: np.ndarray) -> None:
    """Add to the `sums` so many times the mean of each row of the terms over all its bins.

    It decides where a source is faint. Left to itself there, it would come to model a part of a louder one.
    """
    for kind in range(2):
        for k in range(terms.shape[1]):
            row, total = terms[kind, k], spread(0.0)
            for t in range(len(row)):
                total += row[t]
            mean = lane_sum(total) * weight / (LANES * len(row))
            for t in range(len(row)):
                sums[kind, k, t] += mean


@subroutine
def improve(v: np.ndarray, terms: np.ndarray, noise: np.ndarray, first: bool) -> None:
    """Scale each power by what is heard of it over what is expected. The noise, being steady, moves less."""
    for k in range(len(v)):
        for t in range(v.shape[1]):
            factor = (terms[0, k, t] + 1e-5) / (terms[1, k, t] + 1e-5)
            if k == 0 and first:
                noise[t] = factor * v[k, t]
            if k == 0 and len(v) > 1:
                factor = sqrt(sqrt(minimum(factor, 4.0)))
            v[k, t] = factor * v[k, t] + 1e-7
