"""Read one take from disk: a multichannel file, or a file per microphone."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from bssgui.audio.files import SUFFIXES as SUFFIXES
from bssgui.audio.files import open_file, peek_file
from bssgui.audio.raw import RawFormat
from bssgui.errors import InputError

SLACK_SECONDS, SLACK_SHARE = 1.0, 0.05  # files of one take may differ in length by the larger of these
BLOCK = 1 << 15

AnyPath = str | os.PathLike[str]


class Recording:
    """The channels of `paths`, side by side in the order given, and as long as the shortest file.

    Nothing is held in memory. Threads may share one, and a pickled one opens its files anew.
    """

    def __init__(self, paths: AnyPath | Iterable[AnyPath], raw: RawFormat | None = None) -> None:
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = tuple(Path(path).absolute() for path in listed)
        if not self.paths:
            raise InputError("no audio file was given")
        self._lock = threading.Lock()
        self.raw = raw
        self._files = [open_file(path, raw) for path in self.paths]
        self.notes = tuple(note for file in self._files for note in file.notes)
        self.rate: int = self._common("rate", "the files of one take must share a sample rate", "is at {} Hz")
        self.samples: int = self._common_length()
        self.channels: int = self._count_channels()

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    @property
    def name(self) -> str:
        """What to call it in a title."""
        others = len(self.paths) - 1
        return self.paths[0].name + (f" and {others} more" if others else "")

    def read(self, start: int, count: int) -> np.ndarray:
        """(count, channels) float32 from sample `start`, with zeros before the start and after the end."""
        first, last = max(start, 0), min(start + count, self.samples)
        if first >= last:
            return np.zeros((count, self.channels), np.float32)
        with self._lock:
            parts = [file.read(first, last - first) for file in self._files]
        block = parts[0] if len(parts) == 1 else self._combine(parts)
        return (
            block if len(block) == count else np.pad(block, ((first - start, start + count - last), (0, 0)))
        )

    def blocks(self, size: int = BLOCK) -> Iterator[np.ndarray]:
        """All of it, as (size, channels) arrays; the last may be shorter."""
        for start in range(0, self.samples, size):
            yield self.read(start, min(size, self.samples - start))

    def close(self) -> None:
        with self._lock:
            for file in self._files:
                file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.paths, self.raw)

    def _combine(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.hstack(parts)

    def _count_channels(self) -> int:
        return sum(file.channels for file in self._files)

    def _common(self, attribute: str, rule: str, told: str) -> int:
        """An attribute that the files must share. `told` words one file's value."""
        first = self._files[0]
        for file in self._files:
            if getattr(file, attribute) != getattr(first, attribute):
                both = (f"{one.name} {told.format(getattr(one, attribute))}" for one in (first, file))
                raise InputError(f"{rule}, but {' and '.join(both)}")
        return getattr(first, attribute)

    def _common_length(self) -> int:
        shortest, longest = (pick(self._files, key=lambda file: file.samples) for pick in (min, max))
        if longest.samples - shortest.samples > max(SLACK_SECONDS * self.rate, SLACK_SHARE * longest.samples):
            raise InputError(
                f"the files of one take must be about as long as each other, but {shortest.name} lasts "
                f"{shortest.samples / self.rate:.1f} s and {longest.name} {longest.samples / self.rate:.1f} s"
            )
        return shortest.samples


class Mixture(Recording):
    """The sum of `paths`, each of them one source as every microphone hears it."""

    def _combine(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.sum(parts, axis=0)

    def _count_channels(self) -> int:
        return self._common("channels", "source images must have the same channels", "has {}")


def peek(paths: Iterable[Path], raw: RawFormat | None = None) -> tuple[int, int]:
    """The channels and rate that a `Recording` would have. Quick, since nothing is decoded or lined up."""
    channels, rates = zip(*(peek_file(path, raw) for path in paths), strict=True)
    return sum(channels), rates[0]


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """mic2 before mic10, for files that were picked or found in no particular order."""
    return sorted(
        paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path).lower())
    )
