"""The latest stretch of the separated sound."""

from collections.abc import Mapping

import numpy as np

from bssgui.audio.ring import Ring


class OutputRing:
    """Like a `Ring`, but a channel takes no memory until it has sound."""

    def __init__(self, capacity: int, channels: int) -> None:
        self.capacity, self.channels = capacity, channels
        self.end = 0
        self._rings: list[Ring | None] = [None] * channels

    def write(self, block: np.ndarray) -> None:
        for channel, ring in enumerate(self._rings):
            if not ring and block[:, channel].any():
                ring = Ring(self.capacity, 1)
                ring.end = self.end
                self._rings[channel] = ring
            if ring:
                ring.write(block[:, channel, None])
        self.end += len(block)

    def read(self, start: int, count: int, channels: slice = slice(None)) -> np.ndarray:
        rings = self._rings[channels]
        block = np.zeros((count, len(rings)), np.float32)
        for column, ring in enumerate(rings):
            if ring:
                block[:, column] = ring.read(start, count)[:, 0]
        return block

    def continued(self, channels: int, moved: Mapping[int, int], end: int) -> OutputRing:
        """One with `channels` that goes on from the sample `end`. The past of each in `moved` goes there."""
        successor = OutputRing(self.capacity, channels)
        successor.end = end
        for old, new in moved.items():
            if ring := self._rings[old]:
                ring.skip_to(end)
                if other := successor._rings[new]:
                    start = ring.start
                    both = ring.read(start, end - start) + other.read(start, end - start)
                    ring.end = start
                    ring.write(both)
                successor._rings[new] = ring
        return successor
