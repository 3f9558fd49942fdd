"""Samples that lie one after another on disk, in a user's file or in a temporary one."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Protocol

import numpy as np
from platformdirs import user_cache_path

from bssgui.audio.raw import RawFormat
from bssgui.errors import InputError

SPARE_BYTES = 1 << 28  # of the disk, that a spool leaves free


class AudioFile(Protocol):
    name: str
    rate: int
    channels: int
    samples: int
    notes: tuple[str, ...]  # what the user should know about how it was read

    def read(self, start: int, count: int) -> np.ndarray:
        """(count, channels) float32, from within the file."""

    def close(self) -> None: ...


class RawFile:
    """`size` bytes of `stream` from `start` on, or all that follow."""

    notes: tuple[str, ...] = ()

    def __init__(
        self, name: str, stream: IO[bytes], layout: RawFormat, start: int = 0, size: int | None = None
    ) -> None:
        self.name = name
        self.rate = layout.rate
        self.channels = layout.channels
        present = stream.seek(0, os.SEEK_END) - start
        self.samples = min(present, size or present) // layout.frame_bytes
        self._stream = stream
        self._layout = layout
        self._start = start
        self._lock = threading.Lock()
        weakref.finalize(self, stream.close)

    def read(self, start: int, count: int) -> np.ndarray:
        frame_bytes = self._layout.frame_bytes
        with self._lock:
            self._stream.seek(self._start + start * frame_bytes)
            data = self._stream.read(count * frame_bytes)
        if len(data) < count * frame_bytes:
            raise InputError(f"{self.name} has been cut short since it was opened")
        return self._layout.decode(data)

    def close(self) -> None:
        self._stream.close()


class Spool(RawFile):
    """(samples, channels) `blocks`, kept in a file that has no name and so never outlives the process.

    Recordings share it, so it stays open for as long as anything refers to it.
    """

    def __init__(self, name: str, channels: int, rate: int, blocks: Iterable[np.ndarray]) -> None:
        folder = user_cache_path("bssgui", appauthor=False, ensure_exists=True)  # /tmp may be held in memory
        room = shutil.disk_usage(folder).free - SPARE_BYTES
        stream = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, stream.close)
        for block in blocks:
            room -= stream.write(block.astype("<f4", copy=False).tobytes())
            if room < 0:
                raise InputError(f"there is not enough free space in {folder} to decode {name}")
        super().__init__(name, stream, RawFormat("f32le", channels, rate))

    def close(self) -> None:
        pass


def stamp(path: Path) -> tuple[int, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
