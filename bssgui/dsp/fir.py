"""Long multichannel FIR filters with little delay, by uniformly partitioned convolution."""

from __future__ import annotations

import numpy as np
from scipy.fft import irfft, rfft

from bssgui.dsp import spatial, tiles


class Convolver:
    """Filters a stream `step` samples late. New filters fade in over one step."""

    def __init__(self, step: int, taps: int, inputs: int, outputs: int) -> None:
        self.step = step
        self._parts = -(-taps // step)
        count = tiles.count(step + 1)
        self._samples = np.zeros((inputs, 2 * step), np.float32)  # the last step, and the one being filled
        self._spectra = tiles.complex_zeros(count, self._parts * inputs)  # newest first
        self._filters = tiles.complex_zeros(count, outputs, self._parts * inputs)
        self._next = np.zeros_like(self._filters)
        self._changing = False  # to the next filters
        self._ready = np.zeros((outputs, step), np.float32)
        self._filled = 0

    def set_filters(self, taps: np.ndarray) -> None:
        """(outputs, inputs, taps); output k is the sum over inputs of their convolutions with taps[k]."""
        outputs, inputs, length = taps.shape
        padded = np.pad(taps, ((0, 0), (0, 0), (0, self._parts * self.step - length)))
        parts = padded.reshape(outputs, inputs, self._parts, self.step).swapaxes(1, 2)
        self._next = tiles.tiled(rfft(parts, 2 * self.step).reshape(outputs, self._parts * inputs, -1))
        self._changing = True

    def process(self, samples: np.ndarray, result: np.ndarray) -> None:
        """Filter (inputs, n) samples into `result`, (n, outputs)."""
        done = 0
        while done < len(result):
            count, at = min(self.step - self._filled, len(result) - done), self._filled
            self._samples[:, self.step + at : self.step + at + count] = samples[:, done : done + count]
            result[done : done + count] = self._ready[:, at : at + count].T
            done, self._filled = done + count, at + count
            if self._filled == self.step:
                self._advance()

    def _advance(self) -> None:
        newest = tiles.tiled(rfft(self._samples))
        self._spectra = np.concatenate([newest, self._spectra[:, : -len(self._samples)]], 1)
        self._samples[:, : self.step] = self._samples[:, self.step :]
        self._filled = 0
        self._ready = self._filtered()
        if self._changing:
            self._filters = self._next
            self._changing = False
            self._ready += np.linspace(0, 1, self.step, dtype=np.float32) * (self._filtered() - self._ready)

    def _filtered(self) -> np.ndarray:
        return irfft(tiles.untiled(spatial.apply(self._filters, self._spectra), self.step + 1))[
            :, self.step :
        ]
