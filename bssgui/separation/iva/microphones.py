"""Which microphones to separate with, when there are more than talkers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

BAND_HZ = (200, 2000)
LISTEN_SECONDS = 0.5  # of sound to choose by
MOST_BINS = 64


def choose(frames: np.ndarray, usable: Sequence[int], count: int) -> list[int]:
    """`count` of the `usable` mics: the first, then always the one that those chosen predict worst.

    That spreads them over the array with no geometry. `frames` is (frames, mics, bins).
    """
    x = frames[:, usable, :: max(frames.shape[2] // MOST_BINS, 1)].astype(complex).T
    left = x @ x.conj().swapaxes(1, 2)  # (bins, mics, mics): what the chosen mics do not explain
    left = left / (np.trace(left, axis1=1, axis2=2)[:, None, None] + 1e-30) + 1e-9 * np.eye(len(usable))
    chosen = [0]
    while len(chosen) < count:
        column = left[:, :, chosen[-1]]
        left = left - column[:, :, None] * column.conj()[:, None] / column[:, chosen[-1], None, None]
        novelty = np.log(abs(left.diagonal(0, 1, 2)) + 1e-30).mean(0)
        novelty[chosen] = -np.inf
        chosen.append(int(novelty.argmax()))
    return [usable[index] for index in chosen]
