"""The latest stretch of an endless stream."""

from __future__ import annotations

from typing import Literal

import numpy as np


class Ring:
    """Samples are addressed by their place in the stream. One thread writes, and any may read."""

    def __init__(self, capacity: int, channels: int, order: Literal["C", "F"] = "C") -> None:
        self.capacity, self.channels = capacity, channels
        self.end = 0  # samples written so far
        self._samples = np.zeros((capacity, channels), np.float32, order)

    @property
    def start(self) -> int:
        """The oldest sample that is kept."""
        return max(0, self.end - self.capacity)

    def write(self, block: np.ndarray) -> None:
        """Append (samples, channels), which is no longer than the ring. It may have fewer channels."""
        at = self.end % self.capacity
        head = min(len(block), self.capacity - at)
        self._samples[at : at + head, : block.shape[1]] = block[:head]
        self._samples[: len(block) - head, : block.shape[1]] = block[head:]
        self.end += len(block)

    def read(self, start: int, count: int, channels: slice = slice(None)) -> np.ndarray:
        """A (count, channels) copy, with zeros for what is gone or yet to come."""
        samples = self._samples[:, channels]
        block = np.zeros((count, samples.shape[1]), np.float32)
        first, last = max(start, self.start), min(start + count, self.end)
        while first < last:
            at = first % self.capacity
            size = min(last - first, self.capacity - at)
            block[first - start : first - start + size] = samples[at : at + size]
            first += size
        return block
