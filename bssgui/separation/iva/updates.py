"""The update rules of online AuxIVA, as kernels on tiled arrays (see `dsp.lanes`).

Nakashima, Ikeshita, Ono, Araki and Nakatani, "Fast online source steering algorithm for tracking single
moving source using online independent vector analysis", ICASSP 2023.

In each bin y = W x. The mixing matrix is kept beside W as `A`, with source k's column in row k, and
every rule updates both, so that nothing is ever inverted.

    W, A  (tiles, K, K) complex          x, y, q  (tiles, K) complex     G  (tiles, K) real
    V     (tiles, K, triangle) complex   weights  (K, tiles) real
"""

import numpy as np

from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import LANES, as_complex, complexes, conj, maximum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY, Lanes, cholesky, dot, solve, times_conjugate, trace

LOADING = 1e-6  # of a covariance's trace; with much less, single precision fails in the lowest bins


@subroutine
def _refit(A: np.ndarray, k: int, row: np.ndarray) -> None:
    """Make A the inverse of W again after row k of W became `row`. This also clears that row's drift."""
    gain = dot(row, A[k])
    inverse = conj(gain) / maximum(power(gain), TINY)
    for m in range(len(row)):
        A[k, m] *= inverse
    for j in range(len(A)):
        if j != k:
            leak = dot(row, A[j])
            for m in range(len(row)):
                A[j, m] -= leak * A[k, m]


@kernel
def project(W: np.ndarray, A: np.ndarray, V: np.ndarray) -> None:
    """One sweep of iterative projection: w = (W V_k)⁻¹ e_k = V_k⁻¹ a_k, scaled to unit power."""
    L = complexes(np.empty((V.shape[2], 2, LANES), np.float32))
    W, A, V = complexes(W), complexes(A), complexes(V)
    mics = W.shape[1]
    for t in range(len(W)):
        for k in range(mics):
            cholesky(V[t, k], mics, LOADING * trace(V[t, k], mics), L)
            row = W[t, k]
            for m in range(mics):
                row[m] = A[t, k, m]
            scale = 1.0 / sqrt(maximum(solve(L, row), TINY))
            for m in range(mics):
                row[m] = conj(row[m]) * scale
            _refit(A[t], k, row)


@subroutine
def _apply_step(W: np.ndarray, A: np.ndarray, l: int, v: np.ndarray, scale: Lanes) -> None:
    """W ← W − v W_l, where `scale` stands for 1 − v_l. Only the mover's column of A changes."""
    for m in range(len(W)):
        own, column = W[l, m], A[l, m]
        for k in range(len(W)):
            if k != l:
                W[k, m] -= v[k] * own
                column += v[k] * A[k, m]
        W[l, m], A[l, m] = own * scale, column / scale


@kernel
def steer(W: np.ndarray, A: np.ndarray, V: np.ndarray, first: int, last: int, G: np.ndarray) -> None:
    """A step of iterative source steering on each source from `first` up to `last`.

    G is left holding W_l V_k W_lᴴ after the last step, which is where OSS starts.
    """
    product, v = complexes(np.empty((2, W.shape[1], 2, LANES), np.float32))
    W, A, V, G = complexes(W), complexes(A), complexes(V), reals(G)
    mics = W.shape[1]
    for t in range(len(W)):
        for l in range(first, last):
            norm = spread(0.0)
            for m in range(mics):
                norm += power(W[t, l, m])
            for k in range(mics):
                times_conjugate(V[t, k], W[t, l], product)
                loading = LOADING * trace(V[t, k], mics)
                for m in range(mics):
                    product[m] += loading * conj(W[t, l, m])
                G[t, k] = maximum(dot(W[t, l], product).real, loading * norm + TINY)
                v[k] = dot(W[t, k], product) / G[t, k]
            own = G[t, l]
            _apply_step(W[t], A[t], l, v, 1.0 / sqrt(own))
            for k in range(mics):
                G[t, k] /= own
        if last - first == mics:
            for k in range(mics):
                _refit(A[t], k, W[t, k])


@subroutine
def _steering_step(
    G: np.ndarray, y: np.ndarray, l: int, weights: np.ndarray, forget: float, v: np.ndarray
) -> Lanes:
    """What OSS and FastOSS share: update G and y, and give v and 1 − v_l, all in O(K)."""
    mover = y[l]
    own = maximum(forget * G[l] + (1 - forget) * weights[l] * power(mover), TINY)
    for k in range(len(y)):
        weight = (1 - forget) * weights[k]
        grown = maximum(forget * G[k] + weight * power(mover), TINY)
        v[k] = y[k] * conj(mover) * (weight / grown)
        y[k] -= v[k] * mover
        G[k] = grown / own
    scale = 1.0 / sqrt(own)
    y[l] = mover * scale
    return scale


@kernel
def oss(
    W: np.ndarray, A: np.ndarray, G: np.ndarray, y: np.ndarray, l: int, weights: np.ndarray, forget: float
) -> None:
    """Online source steering of source l: O(K²) per bin, with no covariances. Corrects y too."""
    v = complexes(np.empty((y.shape[1], 2, LANES), np.float32))
    W, A, G, y, weights = complexes(W), complexes(A), reals(G), complexes(y), reals(weights)
    for t in range(len(y)):
        _apply_step(W[t], A[t], l, v, _steering_step(G[t], y[t], l, weights[:, t], forget, v))


@kernel
def fast_oss(q: np.ndarray, G: np.ndarray, y: np.ndarray, l: int, weights: np.ndarray, forget: float) -> None:
    """OSS on W = Q W⁰, where Q is the identity but for its column l, q: O(K) per bin. Corrects y too."""
    v = complexes(np.empty((y.shape[1], 2, LANES), np.float32))
    q, G, y, weights = complexes(q), reals(G), complexes(y), reals(weights)
    for t in range(len(y)):
        scale = _steering_step(G[t], y[t], l, weights[:, t], forget, v)
        own = q[t, l].real
        for k in range(len(v)):
            q[t, k] -= v[k] * own
        q[t, l] = as_complex(own * scale)


@kernel
def apply_column(q: np.ndarray, l: int, z: np.ndarray) -> None:
    """z ← Q z."""
    q, z = complexes(q), complexes(z)
    for t in range(len(z)):
        mover = z[t, l]
        z[t, l] = as_complex(0.0)
        for k in range(z.shape[1]):
            z[t, k] += q[t, k] * mover


@kernel
def fold_column(W: np.ndarray, A: np.ndarray, q: np.ndarray, l: int) -> None:
    """W ← Q W."""
    v = complexes(np.empty((q.shape[1], 2, LANES), np.float32))
    W, A, q = complexes(W), complexes(A), complexes(q)
    for t in range(len(q)):
        for k in range(len(v)):
            v[k] = -q[t, k]
        _apply_step(W[t], A[t], l, v, q[t, l].real)


@kernel
def tracked_gains(A: np.ndarray, q: np.ndarray, l: int, mic: int, gains: np.ndarray) -> None:
    """The mover's entry of `gains`, row `mic` of (Q W⁰)⁻¹, in O(K). The other entries do not change."""
    A, q, gains = complexes(A), complexes(q), complexes(gains)
    for t in range(len(q)):
        total = A[t, l, mic]
        for k in range(q.shape[1]):
            if k != l:
                total -= q[t, k] * gains[t, k]
        gains[t, l] = total / q[t, l].real


@kernel
def transform(V: np.ndarray, T: np.ndarray) -> None:
    """V_k ← T V_k Tᴴ, for T shaped like W."""
    products = complexes(np.empty((T.shape[1], T.shape[1], 2, LANES), np.float32))
    V, T = complexes(V), complexes(T)
    for t in range(len(V)):
        for k in range(V.shape[1]):
            for i in range(len(products)):
                times_conjugate(V[t, k], T[t, i], products[i])
            for i in range(len(products)):
                for j in range(i + 1):
                    V[t, k, i * (i + 1) // 2 + j] = dot(T[t, i], products[j])
