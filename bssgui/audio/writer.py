"""A float WAV file that can be read at every moment of being written, and may pass 4 GiB.

libsndfile cannot do both: its WAV silently wraps at 4 GiB, and its RF64 reads as empty after a crash.
"""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Self

import numpy as np

RIFF_LIMIT = 2**32 - 1  # bytes; a longer file turns into RF64 (EBU Tech 3306) where it lies
_SEE_DS64 = 0xFFFFFFFF
_IEEE_FLOAT = 3
_HEADER = struct.Struct("<4sI4s 4sIQQQI 4sIHHIIHHH 4sII 4sI")


class WaveWriter:
    """Refuses to replace a file. Nothing is buffered, and the header never counts a sample not written."""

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
