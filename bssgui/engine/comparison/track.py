"""One signal on disk, to be drawn or heard. Nothing is kept in memory, so length costs nothing."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bssgui.audio.recording import Mixture, Recording
from bssgui.engine.snapshot import ROWS
from bssgui.engine.spectrogram import columns

STEP_SECONDS = 0.016  # windows that are closer than this show nothing new
MOST_AVERAGED = 4  # windows per column


@dataclass(frozen=True)
class Track:
    paths: tuple[Path, ...]
    channel: int = 0
    mixed: bool = False

    @classmethod
    def of(cls, recording: Recording, channel: int) -> Track:
        return cls(recording.paths, min(channel, recording.channels - 1), isinstance(recording, Mixture))

    def open(self) -> Recording:
        """As far as it has been written."""
        return (Mixture if self.mixed else Recording)(self.paths)

    def spectrogram(self, start: float, end: float, count: int) -> np.ndarray:
        """(count, ROWS) uint8 between two times in seconds."""
        with self.open() as recording:
            averaged = int(np.clip((end - start) / count / STEP_SECONDS, 1, MOST_AVERAGED))
            centres = np.linspace(start, end, 2 * count * averaged + 1)[1::2] * recording.rate
            written = centres[centres < recording.samples]
            levels = np.zeros((len(centres), ROWS), np.uint8)
            if len(written):
                levels[: len(written)] = columns(
                    lambda first, length: recording.read(first, length)[:, self.channel, None],
                    *(recording.rate, written),
                )[0]
        return levels.reshape(count, averaged, ROWS).mean(1, np.float32).astype(np.uint8)
