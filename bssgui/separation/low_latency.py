"""Run a method's linear filters as FIR filters that look only a few milliseconds ahead.

This project's addition. Cutting off the rest of the look-ahead would spoil the nulls. Instead the FIR
filters are fitted to give the same outputs on the recent input, by one step of ADMM in each frame.
"""

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.fft import fast_length, irfft, rfft
from bssgui.dsp.fir import Convolver
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj
from bssgui.dsp.linalg import TINY, cholesky, solve, trace
from bssgui.separation.setup import Setup

DELAY_SECONDS = 0.016
STEP_SECONDS = 0.004  # of the delay; the rest is look-ahead
MEMORY_SECONDS = 15.0
PENALTY = 0.02  # ADMM's, relative to a bin's mean power up to 8 kHz


class LowLatencyPath:
    """Filters are (tiles, outputs, mics)."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        count, mics = tiles.count(setup.bins), len(setup.mics)
        step = int(STEP_SECONDS * setup.rate)
        while fast_length(step) != step:
            step -= 1
        self._outputs = 1  # up to the last that has been in use; the others cost nothing
        self._ahead = min(int(DELAY_SECONDS * setup.rate) - step, setup.fft // 4)
        self.latency = step + self._ahead
        self.convolver = Convolver(step, self._ahead + setup.fft // 2, mics, self._outputs)
        self._covariance = tiles.complex_zeros(count, 1, linalg.triangle(mics))
        self._fitted, self._dual = tiles.complex_zeros(2, count, self._outputs, mics)
        self._hump = np.hanning(setup.fft // 2).astype(np.float32) / np.float32((setup.fft // 2 - 1) / 2)
        self._frames = 0

    def prepare_to_restore(self) -> None:
        if not 0 < self._outputs <= self.setup.outputs:
            raise ValueError("it has too many outputs")
        self._widen(self._outputs)

    def hear(self, frame: np.ndarray) -> None:
        """Add a (mics, bins) frame to the covariance, scaled so that level and silence do not matter."""
        x = tiles.tiled(frame)
        powers = spatial.powers(x).reshape(-1)[self.setup.band(0, 8000)]
        level = float(powers[2:].mean() + 1e-6 * powers[0])  # the first bins may hold a DC offset
        if level > TINY:
            self._frames += 1
            forget = min(1 - 1 / self._frames, self.setup.decay(MEMORY_SECONDS))
            spatial.accumulate(
                self._covariance, x, np.full((1, len(x), LANES), 1 / level, np.float32), forget
            )

    def fit(self, filters: np.ndarray, used: int) -> None:
        """Move the FIR filters towards the method's, (outputs, mics, bins), of which the first are `used`."""
        if used > self._outputs:
            self._widen(used)
        half = self.setup.fft // 2
        free = tiles.tiled(filters[: self._outputs])
        _compromise(self._covariance, self._fitted, self._dual, PENALTY, free)
        taps = irfft(tiles.untiled(free, self.setup.bins), self.setup.fft)
        taps[..., half : -self._ahead] = 0
        self._fitted = tiles.tiled(rfft(taps))
        self._dual = free - self._fitted
        taps[..., :half] -= taps.sum(-1, keepdims=True) * self._hump  # so that no DC offset passes
        self.convolver.set_filters(np.concatenate([taps[..., -self._ahead :], taps[..., :half]], -1))

    def _widen(self, outputs: int) -> None:
        self._outputs = outputs
        self._fitted, self._dual = (tiles.widened(one, outputs) for one in (self._fitted, self._dual))
        self.convolver.widen(outputs)


@kernel
def _compromise(
    C: np.ndarray, fitted: np.ndarray, dual: np.ndarray, penalty: float, filters: np.ndarray
) -> None:
    """g ← dual + the v that minimises |(v − g) x|² + penalty |v − fitted + dual|², for each filter g."""
    count, outputs, mics = filters.shape[:3]
    L = complexes(np.empty((C.shape[2], 2, LANES), np.float32))
    gap = complexes(np.empty((mics, 2, LANES), np.float32))
    C, fitted, dual, filters = complexes(C), complexes(fitted), complexes(dual), complexes(filters)
    for t in range(count):
        rho = penalty + 1e-5 * trace(C[t, 0], mics)  # more only where single precision needs it
        cholesky(C[t, 0], mics, rho, L)
        for k in range(outputs):
            for m in range(mics):
                gap[m] = conj(fitted[t, k, m] - dual[t, k, m] - filters[t, k, m])
            solve(L, gap)
            for m in range(mics):
                filters[t, k, m] += rho * conj(gap[m]) + dual[t, k, m]
