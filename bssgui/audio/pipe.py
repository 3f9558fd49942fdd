"""Read sound from another program, as it arrives."""

import math
from collections.abc import Iterator
from io import BufferedIOBase
from typing import BinaryIO, cast

import numpy as np

from bssgui.audio.raw import EXAMPLE, NoHeaderError, RawFormat
from bssgui.audio.wav import read_header

MOST_BYTES = 1 << 18  # that are held at once


class Pipe:
    """A stream of `raw` samples or, without that, a WAV of any length. Opening a WAV waits for its header."""

    def __init__(self, stream: BinaryIO, raw: RawFormat | None = None) -> None:
        self._stream = cast(BufferedIOBase, stream)
        self._left = math.inf  # bytes of samples
        if raw is None:
            header = read_header(stream)
            if header is None:
                raise NoHeaderError(
                    "the piped input is not a WAV of plain samples. If it has no header, "
                    f"say what it holds, such as --raw {EXAMPLE}"
                )
            raw = header.format
            self._left = header.size or math.inf
        self.format = raw
        self.rate = raw.rate
        self.channels = raw.channels

    def blocks(self) -> Iterator[np.ndarray]:
        """(samples, channels) float32: whatever has arrived, without waiting for more, until the end."""
        pending = b""
        while self._left and (arrived := self._stream.read1(int(min(MOST_BYTES, self._left)))):
            self._left -= len(arrived)
            pending += arrived
            if whole := len(pending) - len(pending) % self.format.frame_bytes:
                yield self.format.decode(pending[:whole])
                pending = pending[whole:]
