"""Copies of a pipeline along a sound, as many as fit in a fixed number of bytes."""

import copy
from collections import deque

import numpy as np

from bssgui.engine.pipeline import Pipeline

BUDGET = 64 << 20


class Checkpoints:
    """Evenly spaced by chunk number. When they weigh too much, every other one goes."""

    def __init__(self, start: Pipeline, spacing: int) -> None:
        self.pipelines = {0: start}
        self._spacing = spacing
        self._constant = _arrays(start.separator)  # such as what a batch method has learnt
        self._held: dict[int, dict[int, int]] = {}

    def offer(self, index: int, pipeline: Pipeline) -> None:
        if index % self._spacing or index in self.pipelines:
            return
        self.pipelines[index] = twin = pipeline.copy()
        self._held[index] = _arrays(twin.separator)
        while self._weight() > BUDGET:
            self._spacing *= 2
            self._drop([index for index in self._held if index % self._spacing])

    def copy(self) -> Checkpoints:
        """The pipelines are shared, as they are only ever copied."""
        twin = copy.copy(self)
        twin.pipelines = dict(self.pipelines)
        twin._held = dict(self._held)
        return twin

    def forget_after(self, sample: int) -> None:
        """Drop those that have taken input from `sample` on."""
        self._drop([index for index in self._held if self.pipelines[index].position > sample])

    def _weight(self) -> int:
        """Copies share the arrays that no longer change, so each is counted once."""
        sizes = {key: size for held in self._held.values() for key, size in held.items()}
        return sum(size for key, size in sizes.items() if key not in self._constant)

    def _drop(self, indices: list[int]) -> None:
        for index in indices:
            del self.pipelines[index], self._held[index]


def _arrays(root: object) -> dict[int, int]:
    """The size in bytes of each array that `root` holds, by its id."""
    sizes: dict[int, int] = {}
    stack = [root]
    while stack:
        value = stack.pop()
        if isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray):
            value = value.base
        if id(value) in sizes:
            continue
        sizes[id(value)] = value.nbytes if isinstance(value, np.ndarray) else 0
        if isinstance(value, list | tuple | deque):
            stack += value
        elif isinstance(value, dict):
            stack += value.values()
        elif type(value).__module__.startswith("bssgui"):
            stack += getattr(value, "__dict__", {}).values()
    return {key: size for key, size in sizes.items() if size}
