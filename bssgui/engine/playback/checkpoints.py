"""Copies of a pipeline along a sound, as many as fit in a fixed number of bytes."""

from __future__ import annotations

from collections import deque

import numpy as np

from bssgui.engine.pipeline import Pipeline

BUDGET = 128 << 20


class Checkpoints:
    """Evenly spaced by chunk number. When they weigh too much, every other one goes."""

    def __init__(self, start: Pipeline, spacing: int) -> None:
        self.pipelines = {0: start}
        self._spacing = spacing
        self._weights: dict[int, int] = {}

    def offer(self, index: int, pipeline: Pipeline) -> None:
        if index % self._spacing or index in self.pipelines:
            return
        self.pipelines[index] = twin = pipeline.copy()
        shared = _arrays(pipeline.separator)
        self._weights[index] = sum(size for key, size in _arrays(twin.separator).items() if key not in shared)
        while sum(self._weights.values()) > BUDGET:
            self._spacing *= 2
            self._drop([index for index in self._weights if index % self._spacing])

    def forget_after(self, sample: int) -> None:
        """Drop those that have taken input from `sample` on."""
        self._drop([index for index in self._weights if self.pipelines[index].position > sample])

    def _drop(self, indices: list[int]) -> None:
        for index in indices:
            del self.pipelines[index], self._weights[index]


def _arrays(root: object) -> dict[int, int]:
    """The size in bytes of each array that `root` holds, by its id."""
    sizes: dict[int, int] = {}
    stack = [root]
    while stack:
        value = stack.pop()
        if id(value) in sizes:
            continue
        sizes[id(value)] = value.nbytes if isinstance(value, np.ndarray) else 0
        if isinstance(value, list | tuple | deque):
            stack += value
        elif isinstance(value, dict):
            stack += value.values()
        elif type(value).__module__.startswith("bssgui"):
            stack += getattr(value, "__dict__", {}).values()
    return sizes
