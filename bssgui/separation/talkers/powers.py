"""Each source's power v in each bin of a frame. Arrays are as in `updates`; shares are (tiles, sources)."""

from __future__ import annotations

import numpy as np

from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import LANES, maximum, minimum, power, reals, spread, sqrt
from bssgui.separation.talkers.updates import weigh

DOUBT = 0.1  # added to a place's share of the last frame, so that it can win a bin back
LEAST = 0.1  # of a bin, that the places start with however loud the noise is


@kernel
def estimate(
    R: np.ndarray,
    rows: np.ndarray,
    priors: np.ndarray,
    shares: np.ndarray,
    x: np.ndarray,
    noise: np.ndarray,
    rounds: int,
    reach: int,
    p: np.ndarray,
    inverse: np.ndarray,
) -> np.ndarray:
    """The likeliest powers in a frame x of unit power, found in `rounds` steps.

    What the `noise` leaves is first shared by the places' `priors` and their shares of the last frame. Bins
    within `reach` count toward each other's steps, which is what ties a talker's bins together. `noise` is
    left holding what the first step made of it. Returns (3, rows, tiles): the powers, and for `steer`,
    the powers and second terms that p and Σ⁻¹ belong to.
    """
    result = np.empty((3, len(rows), len(x), LANES), np.float32)
    v, terms = result[0], np.empty((2, len(rows), len(x), LANES), np.float32)
    pooled = np.empty_like(terms)
    _guess(reals(shares), rows, priors, reals(noise), reals(v))
    for step in range(rounds):
        weigh(R, rows, v, x, p, inverse, terms)
        last = step == rounds - 1
        if last:
            _copy(reals(v), reals(result[1]))
            _copy(reals(terms[1]), reals(result[2]))
        bins = len(x) * LANES
        _pool(terms.reshape(-1, bins), 1 if last and 1 < reach < bins else reach, pooled.reshape(-1, bins))
        _step(reals(v), reals(pooled), reals(noise), step == 0)
    return result


@kernel
def share_out(
    v: np.ndarray,
    rows: np.ndarray,
    level: np.ndarray,
    counts: np.ndarray,
    shares: np.ndarray,
    spectra: np.ndarray,
    rate: float,
) -> np.ndarray:
    """Note each place's share of the places' power, and move the (tiles, sources) `spectra` toward this frame.

    Returns the sum of the bins' `counts` that each source rules.
    """
    sums = np.zeros((shares.shape[1], LANES), np.float32)
    v, level, counts = reals(v), reals(level), reals(counts)
    shares, spectra, ruled = reals(shares), reals(spectra), reals(sums)
    for t in range(len(level)):
        total = spread(1e-12)
        for k in range(1, len(rows)):
            total += v[k, t]
        for row in range(shares.shape[1]):
            shares[t, row] = spread(0.0)
        of_places, of_all = 1.0 / total, 1.0 / (total + v[0, t])
        for k in range(len(rows)):
            row = rows[k]
            shares[t, row] = v[k, t] * of_places
            ruled[row] += counts[t] * power(power(maximum(v[k, t] * of_all, 1e-4)))
            spectra[t, row] += rate * (minimum(v[k, t], 4.0) * level[t] - spectra[t, row])
    return sums.sum(1)


@subroutine
def _guess(
    shares: np.ndarray, rows: np.ndarray, priors: np.ndarray, noise: np.ndarray, v: np.ndarray
) -> None:
    for t in range(len(noise)):
        total = spread(1e-9)
        for k in range(1, len(rows)):
            root = sqrt(shares[t, rows[k]] + DOUBT)
            v[k, t] = priors[k] * root * sqrt(root)
            total += v[k, t]
        scale = maximum(1.0 - noise[t], LEAST) / total
        for k in range(1, len(rows)):
            v[k, t] *= scale
        v[0, t] = noise[t]


@subroutine
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        for t in range(source.shape[1]):
            target[k, t] = source[k, t]


@subroutine
def _pool(rows: np.ndarray, reach: int, sums: np.ndarray) -> None:
    """Sum each of the (rows, bins) over `reach` bins to each side."""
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
def _step(v: np.ndarray, terms: np.ndarray, noise: np.ndarray, first: bool) -> None:
    """Scale each power by what is heard of it over what is expected. The noise, being steady, moves less."""
    for k in range(len(v)):
        for t in range(v.shape[1]):
            factor = (terms[0, k, t] + 1e-5) / (terms[1, k, t] + 1e-5)
            if k == 0 and first:
                noise[t] = factor * v[k, t]
            if k == 0 and len(v) > 1:
                factor = sqrt(sqrt(minimum(factor, 4.0)))
            v[k, t] = factor * v[k, t] + 1e-7
