"""Small matrix sums for kernels, on one tile of bins (see `lanes`).

A Hermitian matrix of size M is stored as its lower triangle, row after row: M (M + 1) / 2 entries.
"""

from typing import Any

import numpy as np

from bssgui.dsp.jit import subroutine
from bssgui.dsp.lanes import as_complex, conj, maximum, power, spread, sqrt

Lanes = Any  # a real or complex number in each lane
TINY = 1e-30


def triangle(size: int) -> int:
    """The number of entries in a stored Hermitian matrix."""
    return size * (size + 1) // 2


def diagonal(size: int) -> list[int]:
    """Where its diagonal is stored."""
    return [triangle(row + 1) - 1 for row in range(size)]


@subroutine
def dot(a: np.ndarray, b: np.ndarray) -> Lanes:
    """The sum of a * b, with no conjugate."""
    total = a[0] * b[0]
    for m in range(1, len(a)):
        total += a[m] * b[m]
    return total


@subroutine
def add_outer(V: np.ndarray, decay: Lanes, weight: Lanes, x: np.ndarray) -> None:
    """V ← decay V + weight x xᴴ."""
    index = 0
    for i in range(len(x)):
        weighted = weight * x[i]
        for j in range(i + 1):
            V[index] = decay * V[index] + weighted * conj(x[j])
            index += 1


@subroutine
def times_conjugate(V: np.ndarray, row: np.ndarray, product: np.ndarray) -> None:
    """product ← V rowᴴ, so that `dot(row, product)` is the power of the filter `row`."""
    index = 0
    for i in range(len(row)):
        total, own = as_complex(0.0), conj(row[i])
        for j in range(i):
            total += V[index] * conj(row[j])
            product[j] += conj(V[index]) * own
            index += 1
        product[i] = total + V[index].real * own
        index += 1


@subroutine
def trace(V: np.ndarray, size: int) -> Lanes:
    total = spread(0.0)
    for i in range(size):
        total += V[i * (i + 3) // 2].real
    return total


@subroutine
def entry(V: np.ndarray, row: int, column: int) -> Lanes:
    if row >= column:
        return V[row * (row + 1) // 2 + column]
    return conj(V[column * (column + 1) // 2 + row])


@subroutine
def cholesky(V: np.ndarray, size: int, loading: Lanes, L: np.ndarray) -> None:
    """L Lᴴ = V + loading I. The diagonal of L holds its reciprocals. L may be V itself.

    No pivot is let below the loading, where only rounding can take it.
    """
    for i in range(size):
        row = i * (i + 1) // 2
        pivot = V[row + i].real + loading
        for j in range(i):
            above = j * (j + 1) // 2
            total = V[row + j]
            for m in range(j):
                total -= L[row + m] * conj(L[above + m])
            L[row + j] = total * L[above + j].real
            pivot -= power(L[row + j])
        L[row + i] = as_complex(1.0 / sqrt(maximum(pivot, loading + TINY)))


@subroutine
def solve(L: np.ndarray, b: np.ndarray) -> Lanes:
    """b ← V⁻¹ b, given `cholesky` of V. Returns bᴴ V⁻¹ b for the b that came in."""
    norm = spread(0.0)
    for i in range(len(b)):
        row, total = i * (i + 1) // 2, b[i]
        for j in range(i):
            total -= L[row + j] * b[j]
        b[i] = total * L[row + i].real
        norm += power(b[i])
    for i in range(len(b) - 1, -1, -1):
        row = i * (i + 1) // 2
        solved = b[i] * L[row + i].real
        b[i] = solved
        for j in range(i):
            b[j] -= conj(L[row + j]) * solved
    return norm


@subroutine
def add_inverse(L: np.ndarray, row: np.ndarray, total: np.ndarray) -> None:
    """total ← total + V⁻¹, given `cholesky` of V. `row` is scratch space as long as V is wide."""
    for k in range(len(row)):  # row k of L⁻¹, which ends on the diagonal
        for j in range(k):
            row[j] = as_complex(0.0)
        row[k] = as_complex(1.0)
        for i in range(k, -1, -1):
            start = i * (i + 1) // 2
            solved = row[i] * L[start + i].real
            row[i] = solved
            for j in range(i):
                row[j] -= L[start + j] * solved
        for i in range(k + 1):
            start, own = i * (i + 1) // 2, conj(row[i])
            for j in range(i + 1):
                total[start + j] += own * row[j]
