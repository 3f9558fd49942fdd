"""Samples that lie one after another on disk, in a user's file or in a temporary one."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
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

    def __init__(
        self, name: str, stream: IO[bytes], layout: RawFormat, start: int = 0, size: int | None = None
    ) -> None:
        self.name = name
        self.rate = layout.rate
        self.channels = layout.channels
        present = stream.seek(0, os.SEEK_END) - start
        self.samples = min(present, size or present) // layout.frame_bytes
        self.notes: tuple[str, ...] = ()
        if size and size > present + layout.frame_bytes:
            promised = size / layout.frame_bytes / self.rate
            self.notes = (cut_short(name, self.samples / self.rate, promised),)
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


class SideBySide:
    """The channels of `files`, which share a clock, for as long as the shortest lasts."""

    def __init__(self, files: Sequence[AudioFile]) -> None:
        self.name = files[0].name
        self.rate = files[0].rate
        self.channels = sum(file.channels for file in files)
        self.samples = min(file.samples for file in files)
        self.notes = tuple(dict.fromkeys(note for file in files for note in file.notes))
        self._files = files

    def read(self, start: int, count: int) -> np.ndarray:
        parts = [file.read(start, count) for file in self._files]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def close(self) -> None:
        for file in self._files:
            file.close()


def read_padded(file: AudioFile, start: int, count: int) -> np.ndarray:
    """(count, channels), with zeros before the file's start and after its end."""
    first = max(start, 0)
    last = min(start + count, file.samples)
    if first >= last:
        return np.zeros((count, file.channels), np.float32)
    block = file.read(first, last - first)
    return block if len(block) == count else np.pad(block, ((first - start, start + count - last), (0, 0)))


def shown_name(path: Path) -> str:
    """Its name as text that can be printed and stored, even if the name's bytes are not UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")


def cut_short(name: str, seconds: float, promised: float) -> str:
    return f"{name} is cut short: it holds {seconds:.1f} s of the {promised:.1f} s that its header promises"


def stamp(path: Path) -> tuple[int, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
