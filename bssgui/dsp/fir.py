"""Long multichannel FIR filters with little delay, by uniformly partitioned convolution."""

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.fft import irfft, rfft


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

    def widen(self, outputs: int) -> None:
        """Add silent outputs, up to so many."""
        self._filters, self._next = (tiles.widened(one, outputs) for one in (self._filters, self._next))
        self._ready = np.pad(self._ready, [(0, outputs - len(self._ready)), (0, 0)])

    def set_filters(self, taps: np.ndarray) -> None:
        """(outputs, inputs, taps); output k is the sum over inputs of their convolutions with taps[k]."""
        outputs, inputs, length = taps.shape
        padded = np.zeros((outputs, inputs, self._parts * self.step), np.float32)
        padded[..., :length] = taps
        parts = np.zeros((outputs, self._parts, inputs, 2 * self.step), np.float32)
        parts[..., : self.step] = padded.reshape(outputs, inputs, self._parts, self.step).swapaxes(1, 2)
        self._next = tiles.tiled(rfft(parts).reshape(outputs, self._parts * inputs, -1))
        self._changing = True

    def process(self, samples: np.ndarray, result: np.ndarray) -> None:
        """Filter (inputs, n) samples into the first columns of `result`, which has n rows."""
        done = 0
        while done < len(result):
            count, at = min(self.step - self._filled, len(result) - done), self._filled
            self._samples[:, self.step + at : self.step + at + count] = samples[:, done : done + count]
            result[done : done + count, : len(self._ready)] = self._ready[:, at : at + count].T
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
        spectra = tiles.untiled(spatial.apply(self._filters, self._spectra), self.step + 1)
        return irfft(spectra, 2 * self.step)[:, self.step :]
