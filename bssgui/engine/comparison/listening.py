"""A comparison as a source of the engine: hear any track, and switch to another at the same sample."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio.playhead import Playhead
from bssgui.audio.speaker import Speaker
from bssgui.engine import commands
from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.comparison.workers import EXIT_SECONDS
from bssgui.engine.open_input import OpenInput
from bssgui.engine.snapshot import Stream
from bssgui.errors import InputError
from bssgui.scoring.references import SLACK_SECONDS

CHUNK = 1 << 14  # samples that are read from disk at once


@dataclass(frozen=True)
class OpenTracks(commands.Command):
    """Signals of one length, paused at the start.

    The folder `scratch` may hold gigabytes. It is deleted if the engine's owner dies before `Disown`.
    """

    rate: int
    samples: int
    scratch: Path


@dataclass(frozen=True)
class Hear(commands.Command):
    track: FileTrack | None  # None is silence


@dataclass(frozen=True)
class Disown(commands.Command):
    """Leave the scratch folder to whoever made it."""


class Listening(OpenInput):
    def __init__(self, command: OpenTracks) -> None:
        super().__init__(Stream("file", "comparison", 1, command.rate, command.samples / command.rate, None))
        self._samples = command.samples
        self._scratch: Path | None = command.scratch
        self._read = reader(None, command.samples)
        self._playhead = Playhead(self.sound, command.rate, command.samples)
        self.speaker = Speaker(self._playhead)

    @property
    def busy(self) -> bool:
        return self._playhead.playing

    def obey(self, command: commands.Command) -> None:
        match command:
            case Hear(track):
                read = reader(track, self._samples)
                read(int(self._playhead.position), CHUNK)  # ready before the switch, so that it leaves no gap
                self._read = read
            case commands.Seek(seconds):
                self._playhead.seek(round(seconds * self.stream.rate))
            case commands.Play(playing):
                self.speaker.play(playing)
            case Disown():
                self._scratch = None

    def refresh(self) -> None:
        self._read(int(self._playhead.position), CHUNK)  # the sound callback should not wait for a disk

    def describe(self) -> dict[str, Any]:
        head = self._playhead
        heard = head.heard() if head.playing else head.position
        return {"position": heard / self.stream.rate, "playing": head.playing}

    def sound(self, start: int, count: int) -> np.ndarray | None:
        return self._read(start, count)

    def lanes(self, start: int, count: int) -> np.ndarray:
        return np.zeros((count, 0), np.float32)  # the page draws its tracks from their files

    def beams(self, time: float) -> None:
        return None

    def clips(self, start: int, count: int) -> bool:
        return False

    def close(self) -> None:
        self.speaker.close()
        if self._scratch:
            time.sleep(EXIT_SECONDS)  # for the workers to stop writing
            shutil.rmtree(self._scratch, ignore_errors=True)


def reader(track: FileTrack | None, samples: int) -> Callable[[int, int], np.ndarray | None]:
    """Reads `track` as a `Playhead` asks. It gives None for what is still to be written."""

    @lru_cache(4)
    def chunk(index: int) -> np.ndarray:
        if track is None:
            return np.zeros(CHUNK, np.float32)
        with track.open() as recording:
            if recording.samples < min((index + 1) * CHUNK, samples - SLACK_SECONDS * recording.rate):
                raise InputError("not written yet")
            return recording.read(index * CHUNK, CHUNK)[:, track.channel].copy()

    def read(start: int, count: int) -> np.ndarray | None:
        with suppress(InputError):
            chunks = [chunk(index) for index in range(start // CHUNK, (start + count - 1) // CHUNK + 1)]
            return np.concatenate(chunks)[start % CHUNK :][:count]
        return None

    return read
