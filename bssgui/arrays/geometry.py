"""Where the microphones are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Geometry:
    """Microphone positions in metres, in channel order."""

    points: tuple[tuple[float, float, float], ...]
    name: str = ""
    channels: tuple[int, ...] | None = None  # the device channel of each microphone, from 0

    def __len__(self) -> int:
        return len(self.points)

    @property
    def positions(self) -> np.ndarray:
        """(mics, 3)."""
        return np.array(self.points)
