"""Kernels that every method uses, on tiled arrays (see `lanes`).

Powers and weights are (K, tiles) real, so that `reshape(K, -1)` lays them out by frequency.
"""

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, power, reals, spread
from bssgui.dsp.linalg import add_outer, dot


@kernel
def apply(filters: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(tiles, K, M) filters on a (tiles, M) frame -> (tiles, K)."""
    result = np.empty((len(x), filters.shape[1], 2, LANES), np.float32)
    W, x, y = complexes(filters), complexes(x), complexes(result)
    for t in range(len(x)):
        for k in range(y.shape[1]):
            y[t, k] = dot(W[t, k], x[t])
    return result


@kernel
def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The product of two (tiles, K) complex arrays."""
    result = np.empty(a.shape, np.float32)
    a, b, product = complexes(a), complexes(b), complexes(result)
    for t in range(len(a)):
        for k in range(a.shape[1]):
            product[t, k] = a[t, k] * b[t, k]
    return result


@kernel
def rescaled(filters: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """(tiles, K, M) filters, each times its (tiles, K) complex gain."""
    result = np.empty(filters.shape, np.float32)
    filters, gains, scaled = complexes(filters), complexes(gains), complexes(result)
    for t in range(len(filters)):
        for j in range(filters.shape[1]):
            for m in range(filters.shape[2]):
                scaled[t, j, m] = gains[t, j] * filters[t, j, m]
    return result


@kernel
def powers(y: np.ndarray) -> np.ndarray:
    """(tiles, K) complex -> (K, tiles) real."""
    result = np.empty((y.shape[1], len(y), LANES), np.float32)
    y, p = complexes(y), reals(result)
    for t in range(len(y)):
        for k in range(len(p)):
            p[k, t] = power(y[t, k])
    return result


@kernel
def accumulate(V: np.ndarray, x: np.ndarray, weights: np.ndarray, forget: float) -> None:
    """V_k ← α V_k + (1 − α) φ_k x xᴴ, for V shaped (tiles, K, triangle)."""
    V, x, weights = complexes(V), complexes(x), reals(weights)
    for t in range(len(x)):
        for k in range(V.shape[1]):
            add_outer(V[t, k], spread(forget), (1 - forget) * weights[k, t], x[t])


@kernel
def smooth(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of (K, tiles) real values over `reach` bins to each side, zeros standing beyond the ends."""
    result = np.zeros(values.shape, np.float32)
    rows, means = values.reshape(len(values), -1), result.reshape(len(values), -1)
    scale = np.float32(1 / (2 * reach + 1))
    for k in range(len(rows)):
        for shift in range(-reach, reach + 1):
            source, target = rows[k, max(shift, 0) :], means[k, max(-shift, 0) :]
            for f in range(min(len(source), len(target))):
                target[f] += scale * source[f]
    return result


def transposed(matrices: np.ndarray) -> np.ndarray:
    """(tiles, K, M) -> (tiles, M, K)."""
    return np.ascontiguousarray(matrices.swapaxes(1, 2))


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The matrix product of (tiles, K, M) and (tiles, M, N)."""
    result = tiles.complex_zeros(len(left), left.shape[1], right.shape[2])
    for column in range(right.shape[2]):
        result[:, :, column] = apply(left, np.ascontiguousarray(right[:, :, column]))
    return result
