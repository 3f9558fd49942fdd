"""Kernels for separating vectors, on tiled arrays (see `dsp.lanes`).

A filter is stored as the row wᴴ, so that its output is the plain sum of filter times frame.

    filters  (tiles, states, mics) complex      a covariance  (tiles, triangle) complex
"""

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj, maximum, power, reals, spread, sqrt, where_above
from bssgui.dsp.linalg import TINY, cholesky, dot, solve, times_conjugate, trace

LOADING = 1e-6  # of the mean diagonal


def first_filters(count: int, states: int, mics: int, reference: int) -> np.ndarray:
    """Filters that pass the reference mic."""
    filters = tiles.complex_zeros(count, states, mics)
    filters[:, :, reference, 0] = 1
    return filters


@kernel
def responses(C: np.ndarray, filters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's power σ² = wᴴ C w, (states, tiles), and mixing vector a = C w / σ², shaped like it."""
    count, states, mics = filters.shape[:3]
    powers = np.empty((states, count, LANES), np.float32)
    mixing = np.empty(filters.shape, np.float32)
    C, filters, sigma2, a = complexes(C), complexes(filters), reals(powers), complexes(mixing)
    for t in range(count):
        loading = LOADING / mics * trace(C[t], mics) + TINY
        for j in range(states):
            times_conjugate(C[t], filters[t, j], a[t, j])
            for m in range(mics):
                a[t, j, m] += loading * conj(filters[t, j, m])
            sigma2[j, t] = maximum(dot(filters[t, j], a[t, j]).real, loading)
            for m in range(mics):
                a[t, j, m] /= sigma2[j, t]
    return powers, mixing


@kernel
def improve(P: np.ndarray, Q: np.ndarray, filters: np.ndarray, steps: int) -> None:
    """w ← P⁻¹ Q w at unit norm, `steps` times, which tends to the top eigenvector of Q w = λ P w.

    Q is (tiles, states, triangle), and P is that or (tiles, 1, triangle). Where Q is zero, w stays.
    """
    count, states, mics = filters.shape[:3]
    L = complexes(np.empty((P.shape[2], 2, LANES), np.float32))
    w = complexes(np.empty((mics, 2, LANES), np.float32))
    P, Q, filters = complexes(P), complexes(Q), complexes(filters)
    for t in range(count):
        for j in range(states):
            if j < P.shape[1]:
                size = trace(P[t, j], mics)
                cholesky(P[t, j], mics, LOADING / mics * size, L)
            scale = size / maximum(trace(Q[t, j], mics), TINY)  # keeps w near unit norm at any level
            for _ in range(steps):
                times_conjugate(Q[t, j], filters[t, j], w)
                for m in range(mics):
                    w[m] *= scale
                solve(L, w)
                norm = spread(0.0)
                for m in range(mics):
                    norm += power(w[m])
                unit = 1.0 / sqrt(norm)
                for m in range(mics):
                    filters[t, j, m] = where_above(norm, 1e-24, conj(w[m]) * unit, filters[t, j, m])


@kernel
def select(values: np.ndarray, states: np.ndarray) -> np.ndarray:
    """From (tiles, states, N) complex values, each bin's own state's: (tiles, 1, N). `states` is (tiles,)."""
    result = np.empty((len(values), 1, values.shape[2], 2, LANES), np.float32)
    values, states, chosen = complexes(values), reals(states), complexes(result)
    for t in range(len(values)):
        for n in range(values.shape[2]):
            value = values[t, 0, n]
            for j in range(1, values.shape[1]):
                value = where_above(states[t], j - 0.5, values[t, j, n], value)
            chosen[t, 0, n] = value
    return result
