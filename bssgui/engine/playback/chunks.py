"""The separated sound around the playhead, in chunks, as many as fit in a fixed number of bytes."""

import math
from dataclasses import dataclass

import numpy as np

from bssgui.audio.playhead import FADE_SECONDS
from bssgui.engine.snapshot import COLUMN_RATE, HISTORY_COLUMNS, Beams

SECONDS = 0.2
BUDGET = 80 << 20
MOST = 3000  # chunks, however little they weigh
BEHIND, AHEAD = math.ceil(HISTORY_COLUMNS / COLUMN_RATE / SECONDS) + 1, 10  # chunks that are always kept


@dataclass(frozen=True, eq=False)
class Chunk:
    lanes: dict[int, np.ndarray]  # the samples of those that are not silent
    beams: tuple[Beams, ...]  # evenly spread over it
    clipped: bool

    @classmethod
    def of(cls, lanes: np.ndarray, beams: tuple[Beams, ...], clipped: bool) -> Chunk:
        """`lanes` is (samples, lanes)."""
        return cls({lane: row.copy() for lane, row in enumerate(lanes.T) if row.any()}, beams, clipped)

    @property
    def nbytes(self) -> int:
        return sum(lane.nbytes for lane in self.lanes.values()) + sum(beams.nbytes for beams in self.beams)


class Chunks:
    """One thread stores, and any may read. A chunk that is out of date stays until it is replaced."""

    def __init__(self, samples: int, rate: int, lanes: int) -> None:
        self.size = round(SECONDS * rate)
        self.count = math.ceil(samples / self.size)  # lowered if one cannot be made
        self.stored: dict[int, Chunk] = {}
        self.exact: set[int] = set()  # those that are what straight playing would give
        self._lanes = lanes
        self._capacity = BEHIND + AHEAD + 2  # follows their weight
        self._heaviest = 1
        self._fade = np.linspace(0, 1, round(FADE_SECONDS * rate), dtype=np.float32)
        # How an old chunk was led into, by its number: a newer one before it fades into that, not to click.
        self._lead_ins: dict[int, np.ndarray] = {}

    def index(self, sample: float) -> int:
        return min(int(sample // self.size), self.count - 1)

    def at(self, sample: float) -> Chunk | None:
        return self.stored.get(self.index(sample))

    def worth_keeping(self, playhead: int) -> range:
        first = max(0, min(playhead - max(BEHIND, self._capacity // 3), self.count - self._capacity))
        return range(first, first + self._capacity)

    def store(self, index: int, chunk: Chunk, exact: bool, playhead: int) -> None:
        if index in self.stored and index + 1 in self.stored:
            self._lead_ins.setdefault(index + 1, self._block(index)[-len(self._fade) :].copy())
        self.stored[index] = chunk
        self._lead_ins.pop(index, None)
        if exact:
            self.exact.add(index)
        self._heaviest = max(self._heaviest, chunk.nbytes)
        self._capacity = max(BEHIND + AHEAD + 2, min(BUDGET // self._heaviest, MOST))
        if len(self.stored) > self._capacity + AHEAD:
            for other in self.stored.keys() - self.worth_keeping(playhead):
                self.exact.discard(other)
                self._lead_ins.pop(other, None)
                del self.stored[other]

    def outdate(self, first: int) -> None:
        self.exact = {index for index in self.exact if index < first}

    def read(self, start: int, count: int, lanes: slice = slice(None)) -> tuple[np.ndarray, bool]:
        """(count, lanes), with zeros for what is missing, and whether nothing is."""
        block, whole = np.zeros((len(range(self._lanes)[lanes]), count), np.float32).T, True
        for index in range(max(0, start // self.size), self.index(start + count - 1) + 1):
            whole = whole and index in self.stored
            samples, offset = self._block(index, lanes), index * self.size - start
            if index + 1 not in self.exact and (lead_in := self._lead_ins.get(index + 1)) is not None:
                tail = samples[-len(lead_in) :]
                tail += self._fade[:, None] * (lead_in[:, lanes] - tail)
            part = samples[max(0, -offset) : count - offset]
            block[max(0, offset) :][: len(part)] = part
        return block, whole

    def _block(self, index: int, lanes: slice = slice(None)) -> np.ndarray:
        """(size, lanes) of one chunk."""
        chunk, wanted = self.stored.get(index), range(self._lanes)[lanes]
        rows = np.zeros((len(wanted), self.size), np.float32)
        for row, lane in zip(rows, wanted, strict=True):
            if chunk and lane in chunk.lanes:
                row[: len(chunk.lanes[lane])] = chunk.lanes[lane]
        return rows.T
