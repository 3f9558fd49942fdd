"""The latest stretch of an endless stream."""

import numpy as np


class Ring:
    """Samples are addressed by their place in the stream. One thread writes, and any may read."""

    def __init__(self, capacity: int, channels: int) -> None:
        self.capacity, self.channels = capacity, channels
        self.end = 0  # samples written so far
        self._samples = np.zeros((capacity, channels), np.float32)

    @property
    def start(self) -> int:
        """The oldest sample that is kept."""
        return max(0, self.end - self.capacity)

    def write(self, block: np.ndarray) -> None:
        """Append (samples, channels), which is no longer than the ring."""
        at = self.end % self.capacity
        head = min(len(block), self.capacity - at)
        self._samples[at : at + head] = block[:head]
        self._samples[: len(block) - head] = block[head:]
        self.end += len(block)

    def skip_to(self, end: int) -> None:
        """Go on from another sample: after silence if it is later, and over what is there if earlier."""
        gap = min(max(end - self.end, 0), self.capacity)
        self.end = end - gap
        self.write(np.zeros((gap, self.channels), np.float32))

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
