"""Find microphone channels that carry nothing of their own."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

DEAD_DB = -60  # below the loudest channel
COPY_DB = -70  # what is left of a channel once a scaled earlier one is taken away
CHECK_SAMPLES = 1024
PATIENCE = 3  # checks in a row that must agree before a verdict changes


@dataclass(frozen=True)
class ChannelFault:
    """`channel` is dead, or a copy of `original`. Both count from 0."""

    channel: int
    original: int | None = None

    def __str__(self) -> str:
        problem = "is dead" if self.original is None else f"is a copy of channel {self.original + 1}"
        return f"Channel {self.channel + 1} {problem}"


def find_faults(block: np.ndarray, mics: tuple[int, ...]) -> list[ChannelFault]:
    """The faults among the channels `mics` of a (samples, channels) block. Silence shows none."""
    if len(block) < 2:
        return []
    covariance = np.atleast_2d(np.cov(np.nan_to_num(block[:, mics], posinf=0, neginf=0).T))
    power = covariance.diagonal()
    if not power.any():
        return []
    dead = power < power.max() * 10 ** (DEAD_DB / 10)
    alike = covariance**2 > np.outer(power, power) * (1 - 10 ** (COPY_DB / 10))
    faults = []
    for index, mic in enumerate(mics):
        originals = np.flatnonzero(alike[index, :index] & ~dead[:index])
        if dead[index]:
            faults.append(ChannelFault(mic))
        elif len(originals):
            faults.append(ChannelFault(mic, mics[originals[0]]))
    return faults


class ChannelWatch:
    """Looks for faults in a stream: at its first sound, and then once in `interval` frames."""

    def __init__(self, mics: tuple[int, ...], interval: int) -> None:
        self.faults: list[ChannelFault] = []
        self._mics, self._interval = mics, interval
        self._wait = 0
        self._seen: deque[list[ChannelFault]] = deque(maxlen=PATIENCE)
        self._loudest = 0.0

    def check(self, frame: np.ndarray) -> bool:
        """Take a (mics, samples) frame, and say whether `faults` changed."""
        self._wait -= 1
        if self._wait > 0:
            return False
        recent = frame[:, -CHECK_SAMPLES:]
        level = float(np.median(recent.std(1)) or recent.std(1).max())
        self._loudest = max(level, 0.9 * self._loudest)
        if level <= 0.01 * self._loudest or not recent[:, : recent.shape[1] // 2].any():
            return False  # in a pause, or as sound begins, a good channel can be all zeros too
        self._wait = self._interval
        found = [
            ChannelFault(
                self._mics[fault.channel], None if fault.original is None else self._mics[fault.original]
            )
            for fault in find_faults(recent.T, tuple(range(len(recent))))
        ]
        self._seen.append(found)
        changed = found != self.faults and all(seen == found for seen in self._seen)
        if changed:
            self.faults = found
        return changed
