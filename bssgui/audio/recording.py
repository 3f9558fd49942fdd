"""Read one take from disk: a multichannel file, or a file per microphone or recorder."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from bssgui.audio.files import SUFFIXES as SUFFIXES
from bssgui.audio.files import open_file, peek_file
from bssgui.audio.raw import RawFormat
from bssgui.audio.samples import AudioFile, SideBySide, read_padded, stamp
from bssgui.errors import InputError
lazy from bssgui.audio.clocks import MOST_OFFSET, Clock, find_clocks, retime

SLACK_SECONDS = 1.0  # files of one recorder may differ in length by this
SLACK_SHARE = 0.05  # or by this share, if that is more
MOST_FILES = 256
BLOCK = 1 << 15

type AnyPath = str | os.PathLike[str]


class Recording:
    """The channels of `paths`, side by side in the order given. `raw` describes files with no header.

    Files from separate recorders are put on the clock of the first. `notes` says so, and anything else
    that the user should be told. Nothing is held in memory. Threads may share one, and a pickled one
    opens its files anew.
    """

    def __init__(self, paths: AnyPath | Iterable[AnyPath], raw: RawFormat | None = None) -> None:
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = tuple(Path(path).absolute() for path in listed)
        self.raw = raw
        _check_count(self.paths)
        self._lock = threading.Lock()
        with ExitStack() as stack:
            files = [stack.enter_context(closing(open_file(path, raw))) for path in self.paths]
            self._sound = self._join(files)
            self._open_files = stack.pop_all()
        self.rate = self._sound.rate
        self.samples = self._sound.samples
        self.channels = self._sound.channels
        self.notes = self._sound.notes

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    @property
    def name(self) -> str:
        """What to call it in a title."""
        others = len(self.paths) - 1
        return self._sound.name + (f" and {others} more" if others else "")

    def read(self, start: int, count: int) -> np.ndarray:
        """(count, channels) float32 from sample `start`, with zeros before the start and after the end."""
        with self._lock:
            return read_padded(self._sound, start, count)

    def blocks(self, size: int = BLOCK) -> Iterator[np.ndarray]:
        """All of it, as (size, channels) arrays; the last may be shorter."""
        for start in range(0, self.samples, size):
            yield self.read(start, min(size, self.samples - start))

    def close(self) -> None:
        with self._lock:
            self._open_files.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.paths, self.raw)

    def _join(self, files: list[AudioFile]) -> AudioFile:
        if len(files) == 1:
            return files[0]
        retimed, notes = _line_up(self.paths, self.raw, tuple(map(stamp, self.paths)))
        files = [retimed.get(index, file) for index, file in enumerate(files)]
        _check_alike(files)
        joined = SideBySide(files)
        joined.notes += notes
        return joined


class Mixture(Recording):
    """The sum of `paths`, each of them one source as every microphone hears it."""

    def _join(self, files: list[AudioFile]) -> AudioFile:
        _check_alike(files)
        _check_shared(files, "channels", "source images must have the same channels", "has {}")
        return _Sum(files)


class _Sum(SideBySide):
    def __init__(self, files: Sequence[AudioFile]) -> None:
        super().__init__(files)
        self.channels = files[0].channels

    def read(self, start: int, count: int) -> np.ndarray:
        return np.sum([file.read(start, count) for file in self._files], axis=0)


def peek(paths: Sequence[Path], raw: RawFormat | None = None) -> tuple[int, int]:
    """The channels and rate that a `Recording` would have. Quick, since nothing is decoded or lined up."""
    _check_count(paths)
    channels, rates = zip(*(peek_file(path, raw) for path in paths), strict=True)
    return sum(channels), rates[0]


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """mic2 before mic10, for files that were picked or found in no particular order."""
    return sorted(
        paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path).lower())
    )


@lru_cache(maxsize=4)
def _line_up(
    paths: tuple[Path, ...], raw: RawFormat | None, stamps: object
) -> tuple[dict[int, AudioFile], tuple[str, ...]]:
    """What takes the place of the files from other recorders, and notes. `stamps` keeps the cache fresh."""
    retimed = {}
    notes = []
    with ExitStack() as stack:
        first, *_ = files = [stack.enter_context(closing(open_file(path, raw))) for path in paths]
        for index, (file, clock) in enumerate(zip(files, find_clocks(files), strict=True)):
            if clock and (clock != Clock() or file.rate != first.rate):
                retimed[index] = retime(file, clock, first)
            elif not clock and file.samples != first.samples:
                notes.append(
                    f"No sound of {first.name} was found in {file.name}, so they are taken to start "
                    f"together. Separate recorders must start within {MOST_OFFSET:.0f} s of each other"
                )
    return retimed, tuple(notes)


def _check_count(paths: Sequence[Path]) -> None:
    if not paths:
        raise InputError("no audio file was given")
    if len(paths) > MOST_FILES:
        raise InputError(f"{len(paths)} files are more than the limit of {MOST_FILES}")


def _check_alike(files: list[AudioFile]) -> None:
    _check_shared(files, "rate", "the files of one take must share a sample rate", "is at {} Hz")
    rate = files[0].rate
    shortest = min(files, key=lambda file: file.samples)
    longest = max(files, key=lambda file: file.samples)
    if longest.samples - shortest.samples > max(SLACK_SECONDS * rate, SLACK_SHARE * longest.samples):
        raise InputError(
            f"the files of one take must be about as long as each other, but {shortest.name} lasts "
            f"{shortest.samples / rate:.1f} s and {longest.name} {longest.samples / rate:.1f} s"
        )


def _check_shared(files: list[AudioFile], attribute: str, rule: str, told: str) -> None:
    """`told` words one file's value of an attribute that they must share."""
    for file in files:
        if getattr(file, attribute) != getattr(files[0], attribute):
            both = (f"{one.name} {told.format(getattr(one, attribute))}" for one in (files[0], file))
            raise InputError(f"{rule}, but {' and '.join(both)}")
