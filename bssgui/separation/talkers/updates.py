"""The kernels of the full-rank model, on tiled arrays (see `dsp.lanes`).

In each bin, the microphones' x is Gaussian with the covariance Σ = Σ_k v_k R_k. R_k is how source k reaches
the microphones, echoes and all, and v_k is its power in this frame. With p = Σ⁻¹ x, the likelihood rises
with v_k if pᴴ R_k p is above tr(Σ⁻¹ R_k), and source k's image is v_k R_k p.

    R, B, G  (tiles, sources, triangle) complex    F  (tiles, sources, mics, mics) complex, with R = F Fᴴ
    x, p     (tiles, mics) complex                 v  (len(rows), tiles) real
    rows     the sources that take part in this frame, the background first

The subroutines' last arguments are scratch space: L, `outer` and `slope` are triangles, the others columns.
"""

import numpy as np

from bssgui.dsp.jit import kernel, subroutine
from bssgui.dsp.lanes import LANES, as_complex, complexes, conj, maximum, minimum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY, add_inverse, add_outer, cholesky, entry, solve, times_conjugate, trace

LOADING = 1e-6  # of a matrix's trace; with much less, single precision fails in the lowest bins
STEP = 0.8  # of a Newton step
PRIOR_FRAMES = 6.0  # that the first guess of a covariance counts for


@subroutine
def _factorise(
    R: np.ndarray, rows: np.ndarray, v: np.ndarray, t: int, mics: int, blur: float, L: np.ndarray
) -> None:
    """The Cholesky factor of Σ in tile t, with `blur` times its mean power added to every mic."""
    for index in range(len(L)):
        L[index] = v[0, t] * R[t, rows[0], index]
    for k in range(1, len(rows)):
        weight, source = v[k, t], R[t, rows[k]]
        for index in range(len(L)):
            L[index] += weight * source[index]
    cholesky(L, mics, (LOADING + blur / mics) * trace(L, mics) + 1e-12, L)


@subroutine
def weigh(
    R: np.ndarray,
    rows: np.ndarray,
    v: np.ndarray,
    x: np.ndarray,
    p: np.ndarray,
    inverse: np.ndarray,
    terms: np.ndarray,
    blur: float,
    L: np.ndarray,
    outer: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill in p, Σ⁻¹, and the (2, rows, tiles) `terms`: v_k pᴴ R_k p and v_k tr(Σ⁻¹ R_k)."""
    mics = x.shape[1]
    for t in range(len(x)):
        _factorise(R, rows, v, t, mics, blur, L)
        for m in range(mics):
            p[t, m] = x[t, m]
        solve(L, p[t])
        for index in range(len(L)):
            inverse[t, index] = as_complex(0.0)
        add_inverse(L, scratch, inverse[t])
        # Both terms are sums over a triangle, in which the entries off the diagonal count twice.
        for i in range(mics):
            row, twice = i * (i + 1) // 2, 2.0 * p[t, i]
            for j in range(i):
                outer[row + j] = twice * conj(p[t, j])
                L[row + j] = 2.0 * inverse[t, row + j]
            outer[row + i] = as_complex(power(p[t, i]))
            L[row + i] = inverse[t, row + i]
        for k in range(len(rows)):
            source = R[t, rows[k]]
            heard_real = heard_imag = expected_real = expected_imag = spread(0.0)
            for index in range(len(L)):
                heard_real += source[index].real * outer[index].real
                heard_imag += source[index].imag * outer[index].imag
                expected_real += source[index].real * L[index].real
                expected_imag += source[index].imag * L[index].imag
            terms[0, k, t] = maximum(v[k, t] * (heard_real + heard_imag), 0.0)
            terms[1, k, t] = maximum(v[k, t] * (expected_real + expected_imag), 0.0)


@subroutine
def images(
    R: np.ndarray,
    rows: np.ndarray,
    v: np.ndarray,
    x: np.ndarray,
    references: np.ndarray,
    y: np.ndarray,
    blur: float,
    L: np.ndarray,
    p: np.ndarray,
) -> None:
    """The multichannel Wiener filter: y, (tiles, references, rows), is each source at each of its mics."""
    mics = x.shape[1]
    for t in range(len(x)):
        _factorise(R, rows, v, t, mics, blur, L)
        for m in range(mics):
            p[m] = x[t, m]
        solve(L, p)
        for n in range(len(references)):
            for k in range(len(rows)):
                total = as_complex(0.0)
                for m in range(mics):
                    total += entry(R[t, rows[k]], references[n, rows[k]], m) * p[m]
                y[t, n, k] = v[k, t] * total


@kernel
def filters(
    R: np.ndarray, rows: np.ndarray, v: np.ndarray, mics: int, reference: int, blur: float
) -> np.ndarray:
    """The same as filters, (tiles, rows, mics)."""
    result = np.empty((len(R), len(rows), mics, 2, LANES), np.float32)
    L = complexes(np.empty((R.shape[2], 2, LANES), np.float32))
    R, v, g = complexes(R), reals(v), complexes(result)
    for t in range(len(g)):
        _factorise(R, rows, v, t, mics, blur, L)
        for k in range(len(rows)):
            for m in range(mics):
                g[t, k, m] = v[k, t] * entry(R[t, rows[k]], m, reference)
            solve(L, g[t, k])
            for m in range(mics):
                g[t, k, m] = conj(g[t, k, m])
    return result


@subroutine
def steer(
    F: np.ndarray,
    R: np.ndarray,
    B: np.ndarray,
    G: np.ndarray,
    seen: np.ndarray,
    first_lanes: np.ndarray,
    rows: np.ndarray,
    v: np.ndarray,
    expected: np.ndarray,
    p: np.ndarray,
    inverse: np.ndarray,
    parts: np.ndarray,
    frames_a_second: float,
    slower: int,
    batch: int,
    frame: int,
    L: np.ndarray,
    slope: np.ndarray,
    column: np.ndarray,
    conjugate: np.ndarray,
) -> None:
    """Add this frame's v (p pᴴ − Σ⁻¹) to each source's G, and after a `batch` of frames turn the source.

    B sums v Σ⁻¹ over the frames, and `seen`, (tiles, sources), sums the source's shares of them, which are
    `weigh`'s second terms. B forgets only as far as the source is seen, over its memory, so nobody fades in
    a pause. A source with the pace n learns in every nth tile, by turns, and one with the pace 0 is held.
    """
    mics = p.shape[1]
    for t in range(len(p)):
        sloped = False
        for k in range(len(rows)):
            row = rows[k]
            sums, pending = B[t, row], G[t, row]
            if first_lanes[t, row] == 0:  # of `seen`: the source is new
                seen[t, row] = spread(2.0)
                for index in range(len(L)):
                    sums[index] = PRIOR_FRAMES * inverse[t, index]
                    pending[index] = as_complex(0.0)
            pace = int(parts[k, 2]) * slower
            if not pace or (t + frame) % pace:
                continue
            if not sloped:
                for index in range(len(L)):
                    slope[index] = inverse[t, index]
                add_outer(slope, spread(-1.0), spread(1.0), p[t])
                sloped = True
            memory = max(parts[k, 1] * frames_a_second / pace, 3.0)
            share = minimum(expected[k, t] * (1 / mics), 1.0)
            seen[t, row] = minimum(seen[t, row] + share, memory)
            forget = 1.0 - share / minimum(parts[k, 3] * seen[t, row], memory)
            for index in range(len(L)):
                sums[index] = forget * sums[index] + v[k, t] * inverse[t, index]
                pending[index] += v[k, t] * slope[index]
            if (t + frame) % (pace * batch) == 0:
                _turn(F[t, row], sums, pending, L, column, conjugate)
                _square(F[t, row], R[t, row])


@subroutine
def _turn(
    F: np.ndarray, B: np.ndarray, G: np.ndarray, L: np.ndarray, column: np.ndarray, conjugate: np.ndarray
) -> None:
    """F ← F + STEP B⁻¹ G F, which is about a Newton step for the source's direction. It uses G up."""
    mics = len(F)
    cholesky(B, mics, 3 * LOADING * trace(B, mics), L)
    for j in range(mics):
        for m in range(mics):
            conjugate[m] = conj(F[m, j])
        times_conjugate(G, conjugate, column)
        solve(L, column)
        for m in range(mics):
            F[m, j] += STEP * column[m]
    for index in range(len(G)):
        G[index] = as_complex(0.0)


@kernel
def anchor(
    F: np.ndarray, R: np.ndarray, row: int, wave: np.ndarray, echoes: np.ndarray, direct: float, share: float
) -> None:
    """Move one source's R by `share` toward a guess: its `direct` part a (tiles, mics) wave, the rest echoes.

    `echoes`, (tiles, triangle), are pooled over three tiles, which leaves out their fine structure.
    """
    mics = wave.shape[1]
    means = echoes.sum(3)
    pooled = np.empty((R.shape[2], 2, LANES), np.float32)
    L = complexes(np.empty((R.shape[2], 2, LANES), np.float32))
    F, R, wave, guess = complexes(F), complexes(R), complexes(wave), complexes(pooled)
    for t in range(len(R)):
        below, above = max(t - 1, 0), min(t + 1, len(R) - 1)
        for index in range(len(L)):
            for part in range(2):
                pooled[index, part] = (
                    means[below, index, part] + means[t, index, part] + means[above, index, part]
                )
        scale = (1 - direct) * mics / (trace(guess, mics) + TINY)
        for i in range(mics):
            for j in range(i + 1):
                index = i * (i + 1) // 2 + j
                target = direct * wave[t, i] * conj(wave[t, j]) + scale * guess[index]
                L[index] = (1 - share) * R[t, row, index] + share * target
        cholesky(L, mics, spread(mics * LOADING), L)
        for i in range(mics):
            for j in range(mics):
                F[t, row, i, j] = L[i * (i + 1) // 2 + j] if j < i else as_complex(0.0)
            F[t, row, i, i] = as_complex(1.0 / L[i * (i + 3) // 2].real)
        _square(F[t, row], R[t, row])


@subroutine
def _square(F: np.ndarray, R: np.ndarray) -> None:
    """R ← F Fᴴ, at a trace of the number of mics. As a square, R stays positive in any rounding."""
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
