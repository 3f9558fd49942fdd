"""One signal on disk, to be drawn or heard. Nothing is kept in memory, so length costs nothing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bssgui.audio.raw import RawFormat
from bssgui.audio.recording import Mixture, Recording
from bssgui.engine.snapshot import DB_RANGE, ROWS
from bssgui.engine.spectrogram import columns
from bssgui.ticks import Span

STEP_SECONDS = 0.016  # windows that are closer than this show nothing new
SHOWN_DB = 60
PROBES = 48  # columns from which a track's level is judged
MOST_AVERAGED = 4  # windows per column


@dataclass(frozen=True)
class FileTrack:
    paths: tuple[Path, ...]
    channel: int = 0
    mixed: bool = False
    raw: RawFormat | None = None

    @classmethod
    def of(cls, recording: Recording, channel: int) -> FileTrack:
        channel = min(channel, recording.channels - 1)
        return cls(recording.paths, channel, isinstance(recording, Mixture), recording.raw)

    def open(self) -> Recording:
        """As far as it has been written."""
        return (Mixture if self.mixed else Recording)(self.paths, self.raw)

    def shown_range(self) -> Span:
        """The levels, in dB, that colours should span for this track and for what is separated from it."""
        with self.open() as recording:
            levels = self.spectrogram(0, recording.seconds, PROBES, DB_RANGE)
        loud = np.interp(np.percentile(levels, 99.7), (0, 255), DB_RANGE)
        top = float(np.clip(5 * round(loud / 5), DB_RANGE[0] + SHOWN_DB, DB_RANGE[1]))
        return top - SHOWN_DB, top

    def spectrogram(self, start: float, end: float, count: int, shown: Span) -> np.ndarray:
        """(count, ROWS) uint8 over the dB range `shown`, between two times in seconds."""
        with self.open() as recording:
            averaged = int(np.clip((end - start) / count / STEP_SECONDS, 1, MOST_AVERAGED))
            centres = np.rint(np.linspace(start, end, 2 * count * averaged + 1)[1::2] * recording.rate)
            written = centres[centres < recording.samples]
            levels = np.zeros((len(centres), ROWS), np.uint8)
            if len(written):
                levels[: len(written)] = columns(
                    lambda first, length: recording.read(first, length)[:, self.channel, None],
                    *(recording.rate, written),
                )[0]
        table = np.interp(np.linspace(*DB_RANGE, 256), shown, (0, 255)).astype(np.uint8)
        return table[levels.reshape(count, averaged, ROWS).sum(1, np.uint16) // averaged]
