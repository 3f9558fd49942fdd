"""Move spectra between numpy's layout, with bins last, and the kernels' tiles (see `lanes`)."""

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES


def count(bins: int) -> int:
    return -(-bins // LANES)


def real_zeros(*shape: int) -> np.ndarray:
    return np.zeros((*shape, LANES), np.float32)


def complex_zeros(*shape: int) -> np.ndarray:
    return real_zeros(*shape, 2)


def identity(tiles: int, size: int) -> np.ndarray:
    """(tiles, size, size) complex."""
    matrices = complex_zeros(tiles, size, size)
    matrices[:, range(size), range(size), 0] = 1
    return matrices


def widened(array: np.ndarray, size: int) -> np.ndarray:
    """A (tiles, K, ...) array with zeros added, so that K is `size`."""
    wider = np.zeros((len(array), size, *array.shape[2:]), np.float32)
    wider[:, : array.shape[1]] = array
    return wider


def tiled(spectra: np.ndarray) -> np.ndarray:
    """(..., bins) complex -> (tiles, ...). The last bin fills the lanes that are left over."""
    *shape, bins = spectra.shape
    tiles = np.empty((count(bins), *shape, 2, LANES), np.float32)
    _pack(np.ascontiguousarray(spectra, np.complex64).reshape(-1, bins), tiles.reshape(-1))
    return tiles


def untiled(tiles: np.ndarray, bins: int) -> np.ndarray:
    """(tiles, ...) complex -> (..., bins) complex64."""
    spectra = np.empty((*tiles.shape[1:-2], bins), np.complex64)
    _unpack(tiles.reshape(-1), spectra.reshape(-1, bins))
    return spectra


def reorder(order: np.ndarray, *arrays: np.ndarray) -> None:
    """In each bin of each (tiles, K, ...) array, put entry `order[bin, k]` in place k."""
    places = np.arange(order.shape[1])
    changed = np.flatnonzero((order != places).any(1))
    tile, lane = np.divmod(changed[:, None], LANES)
    for array in arrays:
        array[tile, places, ..., lane] = array[tile, order[changed], ..., lane]


@kernel
def _pack(spectra: np.ndarray, flat: np.ndarray) -> None:
    rows, bins = spectra.shape
    for row in range(rows):
        for first in range(0, bins, LANES):
            start = 2 * (first * rows + row * LANES)
            for lane in range(LANES):
                value = spectra[row, np.uint64(min(first + lane, bins - 1))]
                flat[np.uint64(start + lane)] = value.real
                flat[np.uint64(start + LANES + lane)] = value.imag


@kernel
def _unpack(flat: np.ndarray, spectra: np.ndarray) -> None:
    rows, bins = spectra.shape
    for row in range(rows):
        for index in range(bins):
            start = 2 * LANES * (index // LANES * rows + row) + index % LANES
            spectra[row, index] = complex(flat[np.uint64(start)], flat[np.uint64(start + LANES)])
