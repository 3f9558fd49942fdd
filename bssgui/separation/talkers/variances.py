"""Each source's power in each bin of a frame. Row 0 is the background, and arrays are (sources, tiles)."""

from __future__ import annotations

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, maximum, minimum, power, reals, spread, sqrt


@kernel
def guess(
    previous: np.ndarray,
    rows: np.ndarray,
    activities: np.ndarray,
    noise: np.ndarray,
    doubt: float,
    least: float,
) -> np.ndarray:
    """What the noise leaves is shared by the places' activities, and by their shares of the last frame."""
    result = np.empty((len(rows), len(noise), LANES), np.float32)
    previous, noise, v = reals(previous), reals(noise), reals(result)
    for t in range(len(noise)):
        total = spread(1e-9)
        for k in range(1, len(rows)):
            root = sqrt(previous[rows[k], t] + doubt)
            v[k, t] = activities[k] * root * sqrt(root)
            total += v[k, t]
        scale = maximum(1.0 - noise[t], least) / total
        for k in range(1, len(rows)):
            v[k, t] *= scale
        v[0, t] = noise[t]
    return result


@kernel
def refine(v: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """A step toward the likeliest powers, given `updates.weigh`'s terms. The noise, being steady, moves less.

    Returns the noise's power had it taken the whole step.
    """
    result = np.empty(v.shape[1:], np.float32)
    v, terms, noise = reals(v), reals(terms), reals(result)
    for k in range(len(v)):
        for t in range(v.shape[1]):
            factor = (terms[0, k, t] + 1e-6) / (terms[1, k, t] + 1e-6)
            if k == 0:
                noise[t] = factor * v[k, t]
                if len(v) > 1:
                    factor = sqrt(sqrt(minimum(factor, 4.0)))
            v[k, t] = factor * v[k, t] + 1e-7
    return result


@kernel
def share_out(
    v: np.ndarray, rows: np.ndarray, above: np.ndarray, shares: np.ndarray, first: int, last: int
) -> np.ndarray:
    """Fill in each place's share of the places' power in every bin.

    Returns the part of the tiles from `first` up to `last` that each source rules, of those `above` the noise.
    """
    shares[:] = 0
    sums = np.zeros((len(shares), LANES), np.float32)
    v, above, shares, ruled = reals(v), reals(above), reals(shares), reals(sums)
    for t in range(len(above)):
        total = spread(1e-12)
        for k in range(1, len(rows)):
            total += v[k, t]
        for k in range(1, len(rows)):
            shares[rows[k], t] = v[k, t] / total
            if first <= t < last:
                ruled[rows[k]] += above[t] * power(power(v[k, t] / (total + v[0, t])))
    return sums.sum(1) / ((last - first) * LANES)


@kernel
def follow(spectra: np.ndarray, rows: np.ndarray, v: np.ndarray, level: np.ndarray, rate: float) -> None:
    """Move each source's usual power toward its power in this frame."""
    spectra, v, level = reals(spectra), reals(v), reals(level)
    for k in range(len(rows)):
        for t in range(len(level)):
            spectra[rows[k], t] += rate * (minimum(v[k, t], 4.0) * level[t] - spectra[rows[k], t])


@kernel
def loudest_mics(
    R: np.ndarray, rows: np.ndarray, mics: int, reference: int, first: int, last: int, ratio: float
) -> np.ndarray:
    """For each row, the mic with `ratio` times the reference's power in some tiles, or else the reference."""
    chosen = np.full(len(rows), reference)
    powers = np.empty(mics)
    for k in range(len(rows)):
        for m in range(mics):
            powers[m] = R[rows[k], first:last, m * (m + 3) // 2, 0].sum()
        if powers.max() > ratio * powers[reference]:
            chosen[k] = powers.argmax()
    return chosen
