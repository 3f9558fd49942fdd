"""The kernels of the full-rank model, on tiled arrays (see `dsp.lanes`).

In each bin, the microphones' x is Gaussian with the covariance Σ = Σ_k v_k R_k. R_k is how source k reaches
the microphones, echoes and all, and v_k is its power in this frame. With p = Σ⁻¹ x, the likelihood rises
with v_k if pᴴ R_k p is above tr(Σ⁻¹ R_k), and source k's image is v_k R_k p.

    R, B  (sources, tiles, triangle) complex      x, p  (tiles, mics) complex
    v     (len(rows), tiles) real                 rows  the sources that take part in this frame
"""

from __future__ import annotations

import numpy as np

from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import LANES, as_complex, complexes, conj, maximum, minimum, power, reals, spread, sqrt
from bssgui.dsp.linalg import (
    TINY,
    add_inverse,
    cholesky,
    entry,
    quadratic,
    solve,
    times_conjugate,
    trace,
    trace_of_product,
)

LOADING = 1e-6  # of a matrix's trace; with much less, single precision fails in the lowest bins


@subroutine
def _factorise(R: np.ndarray, rows: np.ndarray, v: np.ndarray, t: int, mics: int, L: np.ndarray) -> None:
    """The Cholesky factor of Σ in tile t."""
    for index in range(len(L)):
        total = as_complex(0.0)
        for k in range(len(rows)):
            total += v[k, t] * R[rows[k], t, index]
        L[index] = total
    cholesky(L, mics, LOADING * trace(L, mics) + 1e-12, L)


@kernel
def weigh(
    R: np.ndarray, rows: np.ndarray, v: np.ndarray, x: np.ndarray, p: np.ndarray, inverse: np.ndarray
) -> np.ndarray:
    """Fill in p and Σ⁻¹. Returns v_k pᴴ R_k p and v_k tr(Σ⁻¹ R_k), as (2, rows, tiles)."""
    mics = x.shape[1]
    result = np.empty((2, len(rows), len(x), LANES), np.float32)
    L = complexes(np.empty((R.shape[2], 2, LANES), np.float32))
    scratch = complexes(np.empty((mics, 2, LANES), np.float32))
    R, v, x, p, inverse, terms = (
        complexes(R),
        reals(v),
        complexes(x),
        complexes(p),
        complexes(inverse),
        reals(result),
    )
    for t in range(len(x)):
        _factorise(R, rows, v, t, mics, L)
        for index in range(len(L)):
            inverse[t, index] = as_complex(0.0)
        add_inverse(L, scratch, inverse[t])
        for m in range(mics):
            p[t, m] = x[t, m]
        solve(L, p[t])
        for k in range(len(rows)):
            terms[0, k, t] = maximum(v[k, t] * quadratic(R[rows[k], t], p[t]), 0.0)
            terms[1, k, t] = maximum(v[k, t] * trace_of_product(R[rows[k], t], inverse[t], mics), 0.0)
    return result


@kernel
def images(
    R: np.ndarray, rows: np.ndarray, v: np.ndarray, x: np.ndarray, references: np.ndarray
) -> np.ndarray:
    """Each source as its reference mic hears it, (tiles, rows): the multichannel Wiener filter."""
    mics = x.shape[1]
    result = np.empty((len(x), len(rows), 2, LANES), np.float32)
    L = complexes(np.empty((R.shape[2], 2, LANES), np.float32))
    p = complexes(np.empty((mics, 2, LANES), np.float32))
    R, v, x, y = complexes(R), reals(v), complexes(x), complexes(result)
    for t in range(len(x)):
        _factorise(R, rows, v, t, mics, L)
        for m in range(mics):
            p[m] = x[t, m]
        solve(L, p)
        for k in range(len(rows)):
            total = as_complex(0.0)
            for m in range(mics):
                total += entry(R[rows[k], t], references[k], m) * p[m]
            y[t, k] = v[k, t] * total
    return result


@kernel
def filters(R: np.ndarray, rows: np.ndarray, v: np.ndarray, mics: int, references: np.ndarray) -> np.ndarray:
    """The same as filters, (tiles, rows, mics)."""
    result = np.empty((R.shape[1], len(rows), mics, 2, LANES), np.float32)
    L = complexes(np.empty((R.shape[2], 2, LANES), np.float32))
    R, v, g = complexes(R), reals(v), complexes(result)
    for t in range(len(g)):
        _factorise(R, rows, v, t, mics, L)
        for k in range(len(rows)):
            for m in range(mics):
                g[t, k, m] = v[k, t] * entry(R[rows[k], t], m, references[k])
            solve(L, g[t, k])
            for m in range(mics):
                g[t, k, m] = conj(g[t, k, m])
    return result


@kernel
def steer(
    F: np.ndarray,
    R: np.ndarray,
    B: np.ndarray,
    seen: np.ndarray,
    v: np.ndarray,
    terms: np.ndarray,
    p: np.ndarray,
    inverse: np.ndarray,
    memory: float,
    step: float,
    first: int,
    stride: int,
) -> None:
    """Turn one source's R, (tiles, triangle), toward this frame, in every `stride`th tile from `first`.

    R ← T R Tᴴ, with T = I + step B⁻¹ v (p pᴴ − Σ⁻¹). B sums v Σ⁻¹ over the frames, which makes this about
    a Newton step for the source's direction. `seen` sums the source's shares, `terms`, of those frames.
    B forgets only as far as the source is seen, so nobody fades in a pause.
    """
    mics = p.shape[1]
    L = complexes(np.empty((R.shape[1], 2, LANES), np.float32))
    column, conjugate = complexes(np.empty((2, mics, 2, LANES), np.float32))
    F, R, B, p, inverse = complexes(F), complexes(R), complexes(B), complexes(p), complexes(inverse)
    seen, v, terms = reals(seen), reals(v), reals(terms)
    for t in range(first, len(p), stride):
        share = minimum(terms[t] * (1 / mics), 1.0)
        seen[t] = minimum(seen[t] + share, memory)
        forget = 1.0 - share / minimum(2.0 * seen[t], memory)
        for index in range(len(L)):
            B[t, index] = forget * B[t, index] + v[t] * inverse[t, index]
        cholesky(B[t], mics, 3 * LOADING * trace(B[t], mics), L)
        for j in range(mics):  # F ← T F, a column at a time
            along = as_complex(0.0)
            for m in range(mics):
                along += conj(p[t, m]) * F[t, m, j]
                conjugate[m] = conj(F[t, m, j])
            times_conjugate(inverse[t], conjugate, column)
            for m in range(mics):
                column[m] = (p[t, m] * along - column[m]) * (step * v[t])
            solve(L, column)
            for m in range(mics):
                F[t, m, j] += column[m]
        _square(F[t], R[t])


@subroutine
def _square(F: np.ndarray, R: np.ndarray) -> None:
    """R ← F Fᴴ, with both scaled to give a trace of the number of mics."""
    mics, total = len(F), spread(TINY)
    for i in range(mics):
        for m in range(mics):
            total += power(F[i, m])
    scale = sqrt(mics / total)
    for i in range(mics):
        for m in range(mics):
            F[i, m] *= scale
        for j in range(i + 1):
            product = as_complex(0.0)
            for m in range(mics):
                product += F[i, m] * conj(F[j, m])
            R[i * (i + 1) // 2 + j] = product
