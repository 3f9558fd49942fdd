"""Find microphone channels that carry nothing of their own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

DEAD_DB = -60  # below the loudest channel
COPY_DB = -70  # what is left of a channel once a scaled earlier one is taken away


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
