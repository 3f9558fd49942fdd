"""Input that can be read anywhere, such as a recording or a rendered scene."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from bssgui.separation.channels import ChannelFault, find_faults
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

BLOCK = 1 << 15
PROBES, PROBE_SECONDS, PROBE_EVERY = 8, 0.25, 2.0  # several, since one may hold a single talker
PROBE_REACH = 1800  # seconds of digital silence that are looked past


class Sound(Protocol):
    @property
    def rate(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def samples(self) -> int: ...

    def read(self, start: int, count: int) -> np.ndarray:
        """(count, channels) float32."""


def read_padded(sound: Sound, start: int, count: int) -> np.ndarray:
    """(count, channels), silent after the end."""
    present = min(count, sound.samples - start)
    if present <= 0:
        return np.zeros((count, sound.channels), np.float32)
    block = sound.read(start, present)
    return block if present == count else np.pad(block, ((0, count - present), (0, 0)))


def blocks(sound: Sound, size: int = BLOCK) -> Iterator[np.ndarray]:
    for start in range(0, sound.samples, size):
        yield sound.read(start, min(size, sound.samples - start))


def probe(sound: Sound) -> np.ndarray:
    """(samples, channels): a few pieces from where the sound begins, to look for faulty channels in."""
    size = round(PROBE_SECONDS * sound.rate)
    step = max(size, min(round(PROBE_EVERY * sound.rate), sound.samples // PROBES))
    pieces = [np.zeros((0, sound.channels), np.float32)]
    for start in range(0, min(sound.samples, PROBE_REACH * sound.rate), step):
        piece = sound.read(start, min(size, sound.samples - start))
        if piece.any():
            pieces.append(piece)
        if len(pieces) > PROBES:
            break
    return np.concatenate(pieces)


def fit(settings: Settings, excerpt: np.ndarray, rate: int) -> tuple[Setup, list[ChannelFault]]:
    """The setup for the input that `excerpt` is from, and its faulty channels."""
    setup = Setup.resolve(settings, excerpt.shape[1], rate)
    faults = find_faults(excerpt, setup.mics)
    return setup, faults
