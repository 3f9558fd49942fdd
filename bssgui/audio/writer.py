"""Write sound as it is made."""

import os
import struct
import sys
from pathlib import Path
from typing import Self

import numpy as np
import soundfile as sf

from bssgui.errors import InputError

FORMATS = {"wav": "WAV, 32-bit float", "wav16": "WAV, 16-bit", "flac": "FLAC, 24-bit"}
RIFF_LIMIT = 2**32 - 1  # bytes; a longer file turns into RF64 (EBU Tech 3306) where it lies
_SEE_DS64 = 0xFFFFFFFF
_IEEE_FLOAT = 3
_SILENCE = 1 << 18  # samples that are written at once
_HEADER = struct.Struct("<4sI4s 4sIQQQI 4sIHHIIHHH 4sII 4sI")


class WaveWriter:
    """A float WAV file that can be read at every moment of being written, and may pass 4 GiB.

    libsndfile cannot do both: its WAV silently wraps at 4 GiB, and its RF64 reads as empty after a crash.
    Refuses to replace a file. Nothing is buffered, and the header never counts a sample not written.
    """

    clipped = False  # floats do not clip

    def __init__(self, path: Path, rate: int, channels: int) -> None:
        self.path, self.rate, self.channels = path, rate, channels
        self.samples = 0
        self._file = path.open("xb", buffering=0)
        try:
            self._put(0, self._header())
        except OSError:
            self._file.close()
            path.unlink()
            raise

    def write(self, block: np.ndarray) -> None:
        """Append (samples, channels), or (samples,) to a mono file."""
        data = np.ascontiguousarray(block, "<f4").reshape(-1).view(np.uint8).data
        self._put(_HEADER.size + 4 * self.channels * self.samples, data)
        self.samples += len(block)
        self._put(0, self._header())

    def skip(self, count: int) -> None:
        """Append silence, which most file systems store for nothing."""
        self._file.truncate(_HEADER.size + 4 * self.channels * (self.samples + count))
        self.samples += count
        self._put(0, self._header())

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _put(self, offset: int, data: bytes | memoryview) -> None:
        self._file.seek(offset)
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            error.filename = str(self.path)
            raise

    def _header(self) -> bytes:
        frame = 4 * self.channels
        data = frame * self.samples
        riff = _HEADER.size - 8 + data
        large = riff > RIFF_LIMIT
        return _HEADER.pack(
            *((b"RF64", _SEE_DS64) if large else (b"RIFF", riff)),
            b"WAVE",
            *((b"ds64", 28, riff, data, self.samples, 0) if large else (b"JUNK", 28, 0, 0, 0, 0)),
            *(b"fmt ", 18, _IEEE_FLOAT, self.channels, self.rate, frame * self.rate, frame, 32, 0),
            *(b"fact", 4, _SEE_DS64 if large else self.samples),
            *(b"data", _SEE_DS64 if large else data),
        )


class IntegerWriter:
    """A mono file of whole numbers, which is complete only once it is closed."""

    def __init__(self, path: Path, rate: int, container: str, subtype: str) -> None:
        self.path = path
        self.clipped = False
        path.touch(exist_ok=False)
        name = str(path) if sys.platform == "win32" else os.fsencode(path)  # it may not be Unicode
        self._sound = sf.SoundFile(name, "w", rate, 1, subtype, format=container)

    def write(self, block: np.ndarray) -> None:
        self.clipped |= bool(np.abs(block).max(initial=0) > 1)
        try:
            self._sound.write(block)
        except (sf.LibsndfileError, AssertionError) as error:  # soundfile asserts that all was written
            raise InputError(f"{self.path.name} could not be written: is the disk full?") from error

    def skip(self, count: int) -> None:
        for start in range(0, count, _SILENCE):
            self.write(np.zeros(min(_SILENCE, count - start), np.float32))

    def close(self) -> None:
        self._sound.close()


def open_mono(stem: Path, rate: int, format: str = "wav", samples: int = 0) -> WaveWriter | IntegerWriter:
    """A new file in one of `FORMATS`, named `stem` and its suffix. `samples` is how long it will be."""
    match format:
        case "wav":
            return WaveWriter(stem.with_suffix(".wav"), rate, 1)
        case "wav16":
            container = "RF64" if 2 * samples + _HEADER.size > RIFF_LIMIT else "WAV"
            return IntegerWriter(stem.with_suffix(".wav"), rate, container, "PCM_16")
        case "flac":
            return IntegerWriter(stem.with_suffix(".flac"), rate, "FLAC", "PCM_24")
    raise InputError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
