"""Weighted prediction error (Nakatani et al., 2010) in each frequency bin.

A frame's late reverberation is predicted from `taps` frames of all microphones that end `delay` frames
earlier. The filters G minimise the prediction error, each frame weighted by one over its clean power:

    R = Σ p pᴴ / λ,   P = Σ p xᴴ / λ,   G = R⁻¹ P,   λ = the microphones' mean of |x − Gᴴ p|²

where x is a frame and p stacks its past. Frames join the sums in batches, which is faster.
The floor and ceiling on λ, the loading and the limit on the prediction are this project's additions.
"""

import numpy as np

from bssgui.dsp import linalg, tiles
from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import (
    LANES,
    as_complex,
    complexes,
    conj,
    minimum,
    power,
    reals,
    spread,
    sqrt,
    where_above,
)
from bssgui.dsp.linalg import TINY, cholesky, solve, trace

BATCH = 16  # frames
FLOOR = 0.05  # added to λ, relative to the power of the past
LOADING = 1e-4  # added to R's diagonal, relative to its mean
CAUTION = 3.0  # and this over the number of frames, so that a few frames are not trusted
RECENT = 3  # frames, whose power the prediction may not exceed


class Predictor:
    """Arrays are tiled (see `dsp.lanes`), with `size` = taps × mics."""

    def __init__(self, mics: int, bins: int, taps: int, delay: int) -> None:
        count = tiles.count(bins)
        size = taps * mics
        self.frames = 0
        self.history = tiles.complex_zeros(count, (taps + delay - 1 + BATCH) * mics)  # oldest frame first
        self.covariance = tiles.complex_zeros(count, linalg.triangle(size))  # R
        self.correlation = tiles.complex_zeros(count, mics, size)  # P
        self.evidence = tiles.real_zeros(count)  # how many frames are in them
        self.filters = tiles.complex_zeros(count, mics, size)  # G

    def push(self, frame: np.ndarray, forget: float | None = None, refit: bool = False) -> np.ndarray:
        """Take a (mics, bins) frame, and return the reverberation of the frame that is `delay` later.

        With `forget`, the factor per frame, it joins the sums; with `refit` the filters follow them.
        Tiles take turns at that, so that every frame costs the same.
        """
        late = tiles.tiled(frame)
        decay = 0.0 if forget is None else forget**BATCH
        sums = self.covariance, self.correlation, self.evidence
        _push(late, self.history, self.frames, self.filters, *sums, decay, refit)
        self.frames += 1
        return tiles.untiled(late, frame.shape[1])

    def conclude(self) -> np.ndarray:
        """The filters that fit the sums, which then start again."""
        filters = np.empty_like(self.filters)
        _fit_all(self.covariance, self.correlation, self.evidence, filters)
        for total in (self.covariance, self.correlation, self.evidence):
            total[:] = 0
        return filters


@kernel
def _push(
    x: np.ndarray,
    history: np.ndarray,
    frames: int,
    G: np.ndarray,
    R: np.ndarray,
    P: np.ndarray,
    evidence: np.ndarray,
    decay: float,
    refit: bool,
) -> None:
    """`Predictor.push`, with the prediction left in x. A `decay` of 0 leaves the sums alone."""
    count, mics, size = G.shape[:3]
    scratch = complexes(np.empty((R.shape[1], 2, LANES), np.float32))
    weights = reals(np.empty((BATCH, LANES), np.float32))
    weighted = complexes(np.empty((BATCH, 2, LANES), np.float32))
    x, history, G, R, P = complexes(x), complexes(history), complexes(G), complexes(R), complexes(P)
    evidence = reals(evidence)
    kept = history.shape[1] - BATCH * mics
    for t in range(count):
        own = history[t]
        end = kept + ((frames + t) % BATCH + 1) * mics
        for m in range(mics):
            own[end - mics + m] = x[t, m]
        full = end == len(own)
        if full and decay:
            heard = _weigh(own, G[t], weights)
            fading = where_above(heard, 0.0, decay, 1.0)  # digital silence erases nothing
            _accumulate(own, weights, fading, weighted, R[t], P[t])
            evidence[t] = fading * evidence[t] + heard
            if refit:
                _fit(R[t], P[t], evidence[t], scratch, G[t])
        _predict_safely(G[t], own[end - size : end], x[t])
        if full:
            for entry in range(kept):
                own[entry] = own[entry + BATCH * mics]


@kernel
def _fit_all(R: np.ndarray, P: np.ndarray, evidence: np.ndarray, G: np.ndarray) -> None:
    scratch = complexes(np.empty((R.shape[1], 2, LANES), np.float32))
    R, P, G = complexes(R), complexes(P), complexes(G)
    evidence = reals(evidence)
    for t in range(len(G)):
        _fit(R[t], P[t], evidence[t], scratch, G[t])


@subroutine
def _predict_safely(G: np.ndarray, past: np.ndarray, late: np.ndarray) -> None:
    """late ← Gᴴ past, but no louder than what it echoes, as it could be from a place that is new."""
    mics = len(late)
    for m in range(mics):
        late[m] = _predict(G[m], past)
    limit = _mean_power(past[max(0, len(past) - RECENT * mics) :])
    gain = sqrt(minimum(limit / (_mean_power(late) + TINY), 1.0))
    for m in range(mics):
        late[m] = gain * late[m]


@subroutine
def _mean_power(values: np.ndarray) -> linalg.Lanes:
    total = spread(0.0)
    for entry in range(len(values)):
        total += power(values[entry])
    return total / len(values)


@subroutine
def _predict(g: np.ndarray, past: np.ndarray) -> linalg.Lanes:
    total = as_complex(0.0)
    for entry in range(len(g)):
        total += conj(g[entry]) * past[entry]
    return total


@subroutine
def _weigh(history: np.ndarray, G: np.ndarray, weights: np.ndarray) -> linalg.Lanes:
    """weights ← 1 / λ for each frame of the batch. Returns how many of them follow any sound."""
    mics, size = G.shape
    first = len(history) - BATCH * mics
    heard = spread(0.0)
    for b in range(BATCH):
        past = history[b * mics : b * mics + size]
        x = history[first + b * mics : first + (b + 1) * mics]
        error = spread(0.0)
        for m in range(mics):
            error += power(x[m] - _predict(G[m], past))
        # Filters that do not fit a newcomer must not keep them from being learnt.
        clean = minimum(error / mics, _mean_power(x))
        earlier = _mean_power(past)
        weights[b] = where_above(earlier, TINY, 1.0 / (clean + FLOOR * earlier), 0.0)
        heard += where_above(earlier, TINY, 1.0, 0.0)
    return heard


@subroutine
def _accumulate(
    history: np.ndarray,
    weights: np.ndarray,
    decay: linalg.Lanes,
    weighted: np.ndarray,
    R: np.ndarray,
    P: np.ndarray,
) -> None:
    """Add the batch to R and P. `weighted` is scratch space."""
    mics, size = P.shape
    first = len(history) - BATCH * mics
    for i in range(size):
        for b in range(BATCH):
            weighted[b] = weights[b] * history[b * mics + i]
        row = R[i * (i + 1) // 2 :]
        for j in range(i + 1):
            row[j] = decay * row[j] + _over_batch(weighted, history[j:], mics)
        for m in range(mics):
            P[m, i] = decay * P[m, i] + _over_batch(weighted, history[first + m :], mics)


@subroutine
def _over_batch(weighted: np.ndarray, history: np.ndarray, mics: int) -> linalg.Lanes:
    total = as_complex(0.0)
    for b in range(BATCH):
        total += weighted[b] * conj(history[np.uint64(b * mics)])
    return total


@subroutine
def _fit(R: np.ndarray, P: np.ndarray, evidence: linalg.Lanes, L: np.ndarray, G: np.ndarray) -> None:
    """G ← R⁻¹ P. `L` is scratch space."""
    mics, size = G.shape
    loading = LOADING + CAUTION / (evidence + 1.0)
    cholesky(R, size, loading * trace(R, size) / size, L)
    for m in range(mics):
        for entry in range(size):
            G[m, entry] = P[m, entry]
        solve(L, G[m])
