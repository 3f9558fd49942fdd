import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from bssgui.dsp import linalg, tiles
from bssgui.dsp.lanes import complexes, conj, maximum, minimum, power, spread, sqrt, where_above
from bssgui.dsp.linalg import add_inverse, cholesky, solve, times_conjugate


def random_complex(seed, *shape):
    random = np.random.default_rng(seed)
    return random.normal(size=shape) + 1j * random.normal(size=shape)


@njit
def every_operation(x):
    x = complexes(x)
    for t in range(len(x)):
        a, b = x[t, 0], x[t, 1]
        x[t, 0] = (a * conj(b) - 2 * a + 1.5) / sqrt(power(b)) - b.imag
        x[t, 1] = where_above(a.real, 0, -a, b) * maximum(a.imag, b.real) * minimum(a.real, 0.5)


@njit
def matrix_sums(V, vectors, scratch):
    V, vectors, scratch = complexes(V), complexes(vectors), complexes(scratch)
    for t in range(len(V)):
        times_conjugate(V[t], vectors[t, 0], vectors[t, 1])
        cholesky(V[t], vectors.shape[2], spread(0.5), scratch[t, 0])
        solve(scratch[t, 0], vectors[t, 0])
        add_inverse(scratch[t, 0], vectors[t, 2], scratch[t, 1])


@given(bins=st.integers(1, 70))
def test_lanes_compute_what_numpy_does_in_every_bin(bins):
    a, b = spectra = random_complex(bins, 2, bins)
    x = tiles.tiled(spectra)
    every_operation(x)
    first = (a * b.conj() - 2 * a + 1.5) / abs(b) - b.imag
    second = np.where(a.real > 0, -a, b) * np.maximum(a.imag, b.real) * np.minimum(a.real, 0.5)
    np.testing.assert_allclose(tiles.untiled(x, bins), [first, second], rtol=1e-4, atol=1e-5)


@given(size=st.integers(1, 16))
def test_hermitian_products_solves_and_inverses_match_numpy(size):
    root, vectors = random_complex(0, 20, size, size), random_complex(1, 3, size, 20)
    V, lower = root @ root.conj().swapaxes(1, 2), np.tril_indices(size)
    packed, scratch = tiles.tiled(vectors), tiles.complex_zeros(2, 2, linalg.triangle(size))
    matrix_sums(tiles.tiled(V[:, *lower].T), packed, scratch)
    solved, product, _ = tiles.untiled(packed, 20)
    inverse = np.linalg.inv(V + 0.5 * np.eye(size))
    np.testing.assert_allclose(product, np.einsum("fij,jf->if", V, vectors[0].conj()), atol=1e-3)
    np.testing.assert_allclose(solved, np.einsum("fij,jf->if", inverse, vectors[0]), atol=1e-3)
    np.testing.assert_allclose(tiles.untiled(scratch, 20)[1], inverse[:, *lower].T, atol=1e-3)


def test_reorder_moves_entries_within_each_bin():
    spectra = random_complex(2, 3, 2, 32).astype("c8")
    order = np.random.default_rng(0).permuted(np.tile(np.arange(3), (32, 1)), axis=1)
    packed = tiles.tiled(spectra)
    tiles.reorder(order, packed)
    np.testing.assert_array_equal(tiles.untiled(packed, 32), np.take_along_axis(spectra, order.T[:, None], 0))
