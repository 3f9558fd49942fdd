"""The separated sound around the playhead, in chunks, as many as fit in a fixed number of bytes."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from bssgui.audio.playhead import FADE_SECONDS
from bssgui.engine.snapshot import COLUMN_RATE, HISTORY_COLUMNS, Beams

SECONDS = 0.2
BUDGET = 80 << 20
BEHIND, AHEAD = math.ceil(HISTORY_COLUMNS / COLUMN_RATE / SECONDS) + 1, 10  # chunks that are always kept


@dataclass(frozen=True, eq=False)
class Chunk:
    lanes: np.ndarray  # (samples, lanes)
    beams: tuple[Beams, ...]  # evenly spread over it
    clipped: bool


class Chunks:
    """One thread stores, and any may read. A chunk that is out of date stays until it is replaced."""

    def __init__(self, samples: int, rate: int, lanes: int) -> None:
        self.size = round(SECONDS * rate)
        self.count = math.ceil(samples / self.size)  # lowered if one cannot be made
        self.stored: dict[int, Chunk] = {}
        self.exact: set[int] = set()  # those that are what straight playing would give
        self._lanes = lanes
        self._capacity = BEHIND + AHEAD + 2  # raised once their weight is known
        self._fade = np.linspace(0, 1, round(FADE_SECONDS * rate), dtype=np.float32)[:, None]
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
            self._lead_ins.setdefault(index + 1, self.stored[index].lanes[-len(self._fade) :].copy())
        self.stored[index] = chunk
        self._lead_ins.pop(index, None)
        if exact:
            self.exact.add(index)
        weight = 4 * self.size * self._lanes + sum(beams.nbytes for beams in chunk.beams)
        self._capacity = max(self._capacity, BUDGET // weight)
        if len(self.stored) > self._capacity + AHEAD:
            for other in self.stored.keys() - self.worth_keeping(playhead):
                self.exact.discard(other)
                self._lead_ins.pop(other, None)
                del self.stored[other]

    def outdate(self, first: int) -> None:
        self.exact = {index for index in self.exact if index < first}

    def read(self, start: int, count: int, lanes: slice = slice(None)) -> tuple[np.ndarray, bool]:
        """(count, lanes), with zeros for what is missing, and whether nothing is."""
        block, whole = np.zeros((count, self._lanes), np.float32)[:, lanes], True
        for index in range(max(0, start // self.size), self.index(start + count - 1) + 1):
            whole = whole and index in self.stored
            if chunk := self.stored.get(index):
                samples, offset = chunk.lanes[:, lanes], index * self.size - start
                if index + 1 not in self.exact and (lead_in := self._lead_ins.get(index + 1)) is not None:
                    samples, tail = samples.copy(), slice(-len(lead_in), None)
                    samples[tail] += self._fade * (lead_in[:, lanes] - samples[tail])
                part = samples[max(0, -offset) : count - offset]
                block[max(0, offset) :][: len(part)] = part
        return block, whole
