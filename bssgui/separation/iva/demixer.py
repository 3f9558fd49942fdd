"""Full adaptation: every filter is updated in every frame, by IP or ISS."""

import copy
from typing import Protocol

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.separation.iva import updates

PRIOR = 1e-4  # the first covariances, relative to the first frame's


class Adapter(Protocol):
    """What separates and adapts: a `Demixer`, or a tracker that started from one. Arrays are tiled."""

    rule: str

    @property
    def gains(self) -> np.ndarray:
        """(tiles, K): what turns each output into its image at the reference mic."""

    def separate(self, x: np.ndarray) -> np.ndarray:
        """(tiles, K) -> (tiles, K), with the filters as they are."""

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        """Learn from the frame x that gave y, and return what it gives now. May overwrite y."""

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """W and A, laid out as in `updates`."""


class Demixer:
    """The demixing matrices, their inverses and the weighted covariances."""

    def __init__(self, tile_count: int, size: int, reference: int, rule: str) -> None:
        self.rule, self.reference = rule, reference
        self.W, self.A = tiles.identity(tile_count, size), tiles.identity(tile_count, size)
        self.V = tiles.complex_zeros(tile_count, size, linalg.triangle(size))
        self.started = False
        self._refresh_gains()

    @property
    def size(self) -> int:
        return self.W.shape[1]

    def separate(self, x: np.ndarray) -> np.ndarray:
        return spatial.apply(self.W, x)

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        self.remember(x, weights, forget)
        self.sweep()
        return self.separate(x)

    def remember(self, x: np.ndarray, weights: np.ndarray, forget: float) -> None:
        """Add a frame to the covariances."""
        if not self.started:
            level = float((spatial.powers(x) * weights).mean())
            self.V[:] = 0
            self.V[:, :, linalg.diagonal(self.size), 0] = PRIOR * level
            self.started = True
        spatial.accumulate(self.V, x, weights, forget)

    def sweep(self) -> None:
        """Update every filter once."""
        if self.rule == "IP":
            updates.project(self.W, self.A, self.V)
            self._refresh_gains()
        else:
            self.steer(0, self.size)

    def steer(self, first: int, last: int) -> np.ndarray:
        """An ISS step on each source from `first` up to `last`. Returns G, where OSS starts."""
        G = tiles.real_zeros(len(self.W), self.size)
        updates.steer(self.W, self.A, self.V, first, last, G)
        self._refresh_gains()
        return G

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        return self.W, self.A

    def reorder(self, order: np.ndarray) -> None:
        """In each bin, make output `order[bin, k]` output k."""
        tiles.reorder(order, self.W, self.A, self.V, self.gains)

    def normalise(self) -> None:
        """Give each source's filters unit mean power, which under Gaussian weights changes no output."""
        scale = np.sqrt(np.square(self.W, dtype=float).mean((0, 2, 3, 4))).astype(np.float32)[
            :, None, None, None
        ]
        self.W /= scale
        self.A *= scale
        self.V *= scale**2
        self._refresh_gains()

    def take_over(self, W: np.ndarray, A: np.ndarray) -> np.ndarray:
        """Go on from a tracker's filters, as if the movers had always been where they are now.

        Returns T = W⁻¹ W⁰, (tiles, K, K), which moves them there in any earlier frame.
        """
        T = spatial.product(spatial.transposed(A), self.W)
        updates.transform(self.V, T)
        self.W, self.A = W, A
        self._refresh_gains()
        return T

    def copy(self) -> Demixer:
        return copy.deepcopy(self)

    def _refresh_gains(self) -> None:
        self.gains = self.A[:, :, self.reference].copy()
