"""Decode compressed audio, or the sound of a video, from start to end with FFmpeg."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np

from bssgui.errors import InputError

# Only demuxers that read nothing but the file itself: no playlists, and no lists of other files.
CONTAINERS = (
    "wav,w64,aiff,caf,au,nistsphere,flac,wv,ape,tta,ogg,mp3,aac,ac3,eac3,amr,mov,matroska,asf,avi,mpegts"
)
_OPTIONS = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
SHORTFALL_SECONDS = 0.25  # by which a whole file may be shorter than its header says


class Decoder:
    """The audio track of `path` that has most channels."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._samples = 0
        self._damaged_at: list[int] = []
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))  # so that FFmpeg never takes the name for a URL
            try:
                self._container = stack.enter_context(av.open(file, "r", container_options=_OPTIONS))
            except (av.FFmpegError, OSError) as error:
                raise InputError(
                    f"{path.name} is not audio in a format that can be read, such as WAV, FLAC, MP3, M4A or "
                    "Ogg, or it was cut off before its header was written"
                ) from error
            self._tracks = [track for track in self._container.streams.audio if track.codec_context]
            if not self._tracks:
                raise InputError(f"{path.name} has no sound that can be decoded")
            self._track = max(self._tracks, key=lambda track: track.channels)
            self._frames = self._decode()
            first = next((frame for frame in self._frames if frame), None)
            if first is None:
                raise InputError(f"{path.name} is empty: it has a header but no samples")
            self._first = first
            self.channels = first.layout.nb_channels
            self.rate = first.sample_rate
            self._stack = stack.pop_all()

    def blocks(self) -> Iterator[np.ndarray]:
        """(samples, channels) float32. A damaged stretch is silent."""
        for frame in chain([self._first], self._frames):
            if frame is None:
                self._damaged_at.append(self._samples)
                continue
            if (frame.layout.nb_channels, frame.sample_rate) != (self.channels, self.rate):
                raise InputError(
                    f"{self._name} changes its channels or sample rate after {self._samples / self.rate:.1f} s"
                )
            self._samples += frame.samples
            yield _as_floats(frame)

    def notes(self) -> tuple[str, ...]:
        return ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def _decode(self) -> Iterator[av.AudioFrame | None]:
        """None stands for a packet that is damaged."""
        try:
            for packet in self._container.demux(self._track):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    yield None
        except av.FFmpegError:
            yield None


def _as_floats(frame: av.AudioFrame) -> np.ndarray:
    """(samples, channels), with full scale at 1."""
    samples = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    scaled = samples.astype(np.float32) / 2 ** (8 * samples.itemsize - 1)
    return scaled - 1 if samples.dtype.kind == "u" else scaled
