"""Follow the sources that moved, and hold the rest. Each tracker is an `Adapter`.

With one mover, the three published trackers are the same algorithm at falling cost.
"""

from __future__ import annotations

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.separation.iva import updates
from bssgui.separation.iva.demixer import Demixer


class IssTracker:
    """Single-source ISS: keeps every covariance, O(K³) per bin. Adapts `demixer` itself."""

    rule = "ISS"

    def __init__(self, demixer: Demixer, mover: int) -> None:
        self.movers = (mover,)
        self._demixer = demixer
        demixer.steer(mover, mover + 1)

    @property
    def gains(self) -> np.ndarray:
        return self._demixer.gains

    def separate(self, x: np.ndarray) -> np.ndarray:
        return self._demixer.separate(x)

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        self._demixer.remember(x, weights, forget)
        self._demixer.steer(self.movers[0], self.movers[0] + 1)
        return self.separate(x)

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        return self._demixer.matrices()


class OssTracker:
    """Online source steering: no covariances, O(K²) per bin."""

    rule = "OSS"

    def __init__(self, demixer: Demixer, mover: int) -> None:
        self.movers = (mover,)
        self._G = demixer.steer(mover, mover + 1)
        self._W, self._A, self.gains = demixer.W.copy(), demixer.A.copy(), demixer.gains.copy()
        self._reference = demixer.reference

    def separate(self, x: np.ndarray) -> np.ndarray:
        return spatial.apply(self._W, x)

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        (mover,) = self.movers
        updates.oss(self._W, self._A, self._G, y, mover, weights, forget)
        self.gains[:, mover] = self._A[:, mover, self._reference]
        return y

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        return self._W, self._A


class FastOssTracker(OssTracker):
    """OSS on one column q in front of frozen filters: O(K) per bin after demixing."""

    rule = "FastOSS"

    def __init__(self, demixer: Demixer, mover: int) -> None:
        super().__init__(demixer, mover)
        self._q = tiles.identity(len(self._W), demixer.size)[:, mover].copy()

    def separate(self, x: np.ndarray) -> np.ndarray:
        y = super().separate(x)
        updates.apply_column(self._q, self.movers[0], y)
        return y

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        updates.fast_oss(self._q, self._G, y, self.movers[0], weights, forget)
        updates.tracked_gains(self._A, self._q, self.movers[0], self._reference, self.gains)
        return y

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        W, A = self._W.copy(), self._A.copy()
        updates.fold_column(W, A, self._q, self.movers[0])
        return W, A


class PairTracker:
    """This project's tracker for two movers, O(K) per bin after demixing.

    The movers' two frozen filters still cancel everyone else. A 2 × 2 demixer separates what they give,
    and every other output learns to cancel it.
    """

    rule = "two-mover OSS"

    def __init__(self, demixer: Demixer, movers: tuple[int, ...]) -> None:
        self.movers = movers
        count = len(demixer.W)
        self._W, self._A, self._reference = demixer.W, demixer.A, demixer.reference
        self._still = [k for k in range(demixer.size) if k not in movers]
        self._pair = Demixer(count, 2, 0, "IP")
        self._Q = tiles.complex_zeros(count, len(self._still), 2)
        self._G = tiles.complex_zeros(count, len(self._still), linalg.triangle(2))
        self._G[:, :, linalg.diagonal(2), 0] = 1  # W is scaled so that its outputs have about unit power
        self.gains = demixer.gains.copy()
        self._frozen = np.empty(0)  # the movers' frozen outputs in the frame that was separated last

    def separate(self, x: np.ndarray) -> np.ndarray:
        y = spatial.apply(self._W, x)
        self._frozen = y.take(self.movers, 1)
        y[:, self._still] += spatial.apply(self._Q, self._frozen)
        y[:, self.movers] = self._pair.separate(self._frozen)
        return y

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        z, still, still_weights = self._frozen, y.take(self._still, 1), weights.take(self._still, 0)
        spatial.accumulate(self._G, z, still_weights, forget)
        updates.cancel(self._Q, self._G, z, still, still_weights, forget)
        y[:, self._still] = still
        y[:, self.movers] = self._pair.update(z, z, weights.take(self.movers, 0), forget)
        self._refresh_gains()
        return y

    def reorder(self, order: np.ndarray) -> None:
        """In each bin, make mover `order[bin, k]` mover k."""
        self._pair.reorder(order)
        self._refresh_gains()

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        W, A, frozen = self._W.copy(), self._A.copy(), self._W.take(self.movers, 1)
        W[:, self._still] += spatial.product(self._Q, frozen)
        W[:, self.movers] = spatial.product(self._pair.W, frozen)
        for mic in range(A.shape[2]):
            A[:, self.movers, mic] = self._mixing(mic)
        return W, A

    def _mixing(self, mic: int) -> np.ndarray:
        """How the two movers reach one microphone, (tiles, 2)."""
        row = self._A[:, :, mic]
        cancelled = spatial.apply(spatial.transposed(self._Q), row.take(self._still, 1))
        return spatial.apply(self._pair.A, row.take(self.movers, 1) - cancelled)

    def _refresh_gains(self) -> None:
        self.gains[:, self.movers] = self._mixing(self._reference)


Tracker = IssTracker | OssTracker | PairTracker
TRACKERS: dict[str, type[IssTracker | OssTracker]] = {
    "iss": IssTracker,
    "oss": OssTracker,
    "fastoss": FastOssTracker,
}
