"""Input that can be read anywhere, such as a recording or a rendered scene."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from bssgui.arrays.geometry import IN_MILLIMETRES
from bssgui.dsp.misfit import describe_misfit
from bssgui.separation.channels import ChannelFault, find_faults, frame_samples
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

BLOCK = 1 << 15
PROBES = 32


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
    """(samples, channels): short pieces from all over the sound, to look for faults in."""
    size = 2 * frame_samples(sound.rate)
    if sound.samples <= PROBES * size:
        return sound.read(0, sound.samples)
    starts = np.linspace(0, sound.samples - size, PROBES).astype(int)
    return np.concatenate([sound.read(start, size) for start in starts.tolist()])


def fit(settings: Settings, excerpt: np.ndarray, rate: int) -> tuple[Setup, list[str]]:
    """The setup for the input that `excerpt` is from, and what is wrong with its channels or geometry."""
    setup = Setup.resolve(settings, excerpt.shape[1], rate)
    faults = find_faults(excerpt, setup.mics, rate)
    return setup, [*map(str, faults), *geometry_doubts(setup, excerpt, faults)]


def geometry_doubts(setup: Setup, excerpt: np.ndarray, faults: Sequence[ChannelFault]) -> list[str]:
    """Why directions may be wrong, going by a (samples, channels) excerpt with these `faults`."""
    array = setup.settings.array
    if not array:
        return []
    doubts = []
    if array.name.endswith(IN_MILLIMETRES):
        doubts.append(
            "The geometry's file names no unit, so its numbers were read as millimetres: "
            f"the array is {100 * array.aperture:.3g} cm wide"
        )
    faulty = {fault.channel for fault in faults}
    good = [index for index, mic in enumerate(setup.mics) if mic not in faulty]
    heard = excerpt[:, setup.mics][:, good]
    if len(good) > 1 and (misfit := describe_misfit(heard, array.positions[good], setup.rate)):
        doubts.append(misfit)
    return doubts
