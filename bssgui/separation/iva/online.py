"""Online IP, ISS, OSS and FastOSS."""

from __future__ import annotations

import numpy as np

from bssgui.dsp import linalg, tiles
from bssgui.separation.iva import updates
from bssgui.separation.method import Method, View
from bssgui.separation.setup import Setup


class OnlineIva(Method):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        n, m = tiles.count(setup.bins), len(setup.mics)
        self.W, self.A = tiles.identity(n, m), tiles.identity(n, m)
        self.V = tiles.complex_zeros(n, m, linalg.triangle(m))
        self.y, self.weights, self.G = (
            tiles.complex_zeros(n, m),
            tiles.real_zeros(n, m),
            tiles.real_zeros(n, m),
        )
        self.mover: int | None = None
        self.started = False

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = tiles.tiled(frame)
        updates.demix(self.W, x, self.y)
        level = updates.frame_weights(self.y, 0.5, self.weights)
        if adapt and level > 1e-20:
            if not self.started:
                self.V[:, :, linalg.diagonal(len(frame)), 0] = 1e-3 * level**0.5
                self.started = True
            if self.mover is None:
                updates.accumulate(self.V, x, self.weights, 0.99)
                updates.project(self.W, self.A, self.V)
                updates.demix(self.W, x, self.y)
            else:
                updates.oss(self.W, self.A, self.G, self.y, self.mover, self.weights, 0.99)
        updates.multiply(self.A[:, :, 0].copy(), self.y, x)
        return tiles.untiled(x, self.setup.bins)[: self.setup.outputs]

    def mark_moved(self, source: int) -> None:
        if self.started and "marks" in self.setup.settings.info.traits:
            self.mover = source
            updates.steer(self.W, self.A, self.V, source, source + 1, self.G)

    def view(self) -> View:
        W, A = (tiles.untiled(a, self.setup.bins)[: self.setup.outputs] for a in (self.W, self.A))
        if self.mover is None:
            return View(W * A[:, :1], A, ("adapting",) * len(W), "IP")
        return View(
            W * A[:, :1], A, tuple("tracking" if k == self.mover else "held" for k in range(len(W))), "OSS"
        )
