"""Follow the source that moved, and hold the rest. Each tracker is an `Adapter`.

The three published trackers are the same algorithm at falling cost.
"""

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.separation.iva import updates
from bssgui.separation.iva.demixer import Demixer
from bssgui.separation.methods import Tracking


class IssTracker:
    """Single-source ISS: keeps every covariance, O(K³) per bin. Adapts `demixer` itself."""

    rule = "ISS"

    def __init__(self, demixer: Demixer, mover: int) -> None:
        self.mover = mover
        self._demixer = demixer
        demixer.steer(mover, mover + 1)

    @property
    def gains(self) -> np.ndarray:
        return self._demixer.gains

    def separate(self, x: np.ndarray) -> np.ndarray:
        return self._demixer.separate(x)

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        self._demixer.remember(x, weights, forget)
        self._demixer.steer(self.mover, self.mover + 1)
        return self.separate(x)

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        return self._demixer.matrices()


class OssTracker:
    """Online source steering: no covariances, O(K²) per bin."""

    rule = "OSS"

    def __init__(self, demixer: Demixer, mover: int) -> None:
        self.mover = mover
        self._G = demixer.steer(mover, mover + 1)
        self._W, self._A, self.gains = demixer.W.copy(), demixer.A.copy(), demixer.gains.copy()
        self._reference = demixer.reference

    def separate(self, x: np.ndarray) -> np.ndarray:
        return spatial.apply(self._W, x)

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        mover = self.mover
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
        updates.apply_column(self._q, self.mover, y)
        return y

    def update(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, forget: float) -> np.ndarray:
        updates.fast_oss(self._q, self._G, y, self.mover, weights, forget)
        updates.tracked_gains(self._A, self._q, self.mover, self._reference, self.gains)
        return y

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        W, A = self._W.copy(), self._A.copy()
        updates.fold_column(W, A, self._q, self.mover)
        return W, A


def recovering_memory(seconds: float) -> float:
    """This project's quick recovery: a tracker's memory, so long after the mark. Both are in seconds."""
    return min(0.1 + seconds / 4, 0.6)


type Tracker = IssTracker | OssTracker
TRACKERS: dict[Tracking, type[Tracker]] = {"ISS": IssTracker, "OSS": OssTracker, "FastOSS": FastOssTracker}
