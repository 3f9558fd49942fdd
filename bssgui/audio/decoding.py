"""Decode compressed audio, or the sound of a video, from start to end with FFmpeg."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np

from bssgui.audio.samples import cut_short, shown_name
from bssgui.errors import InputError

# Only demuxers that read nothing but the file itself: no playlists, and no lists of other files.
_TIMED = ("wav", "w64", "aiff", "caf", "au", "nistsphere", "flac", "wv", "ogg", "mov", "matroska", "avi")
_UNTIMED = ("mp3", "aac", "ac3", "eac3", "amr", "asf", "mpegts")  # their length may be a guess
_OPTIONS = {"format_whitelist": ",".join(_TIMED + _UNTIMED), "protocol_whitelist": "none"}
SHORTFALL_SECONDS = 0.25  # by which a whole file may be shorter than its header says
GAP_SECONDS = (0.1, 60.0)  # a jump in the timestamps that is shorter is jitter, and a longer one a restart


class Decoder:
    """One audio track of `path`: the `part`th of those that make up its sound.

    A camera may keep a mono track per microphone, and those are all used. Otherwise tracks are
    alternatives, and the one with most channels is used.
    """

    def __init__(self, path: Path, part: int = 0) -> None:
        self.name = shown_name(path)
        self._samples = 0
        self._damaged_at: int | None = None
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))  # so that FFmpeg never takes the name for a URL
            try:
                self._container = stack.enter_context(av.open(file, "r", container_options=_OPTIONS))
            except (av.FFmpegError, OSError) as error:
                raise InputError(
                    f"{self.name} is not audio in a format that can be read, such as WAV, FLAC, MP3, M4A or "
                    "Ogg, or its recorder stopped before writing the header. Headerless samples need --raw"
                ) from error
            self._tracks = [track for track in self._container.streams.audio if track.codec_context]
            if not self._tracks:
                raise InputError(f"{self.name} has no sound that can be decoded")
            widest = max(self._tracks, key=lambda track: track.codec_context.channels)
            used = self._tracks if widest.codec_context.channels == 1 else [widest]
            self.parts = len(used)
            self._track = used[part]
            self._frames = self._decode()
            first = next((frame for frame in self._frames if frame is not None), None)
            if first is None:
                raise InputError(f"{self.name} is empty: it has a header but no samples")
            self._first = first
            self.channels = first.layout.nb_channels
            self.rate = first.sample_rate
            self._stack = stack.pop_all()

    def blocks(self) -> Iterator[np.ndarray]:
        """(samples, channels) float32. A damaged stretch is silent, so that what follows keeps its time."""
        end = self._first.time  # of the frame before
        damaged = False
        for frame in chain([self._first], self._frames):
            if frame is None:
                damaged = True
                continue
            if (frame.layout.nb_channels, frame.sample_rate) != (self.channels, self.rate):
                raise InputError(
                    f"{self.name} changes its channels or sample rate after {self._samples / self.rate:.1f} s"
                )
            gap = 0.0 if end is None or frame.time is None else frame.time - end
            if (0 if damaged else GAP_SECONDS[0]) < gap < GAP_SECONDS[1]:
                yield from self._silence(round(gap * self.rate))
            damaged = False
            end = None if frame.time is None else frame.time + frame.samples / self.rate
            self._samples += frame.samples
            yield _as_floats(frame)

    def notes(self) -> tuple[str, ...]:
        """What `blocks` has come across."""
        notes = []
        if len(self._tracks) > self.parts:
            number = self._tracks.index(self._track) + 1
            notes.append(f"{self.name} has {len(self._tracks)} sound tracks, of which track {number} is used")
        if self._damaged_at is not None:
            seconds = self._damaged_at / self.rate
            notes.append(f"{self.name} has gaps or damage, first at {seconds:.1f} s, which are left silent")
        start = max(0.0, self._first.time or 0.0)  # some headers count the length from time 0
        if self._promised_seconds() > start + self._samples / self.rate + SHORTFALL_SECONDS:
            notes.append(cut_short(self.name, self._samples / self.rate, self._promised_seconds()))
        return tuple(notes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stack.close()

    def _decode(self) -> Iterator[av.AudioFrame | None]:
        """None stands for a packet that is damaged."""
        try:
            for packet in self._container.demux(self._track):
                try:
                    yield from self._track.decode(packet)
                except av.FFmpegError:
                    yield None
        except av.FFmpegError:
            return  # the file breaks off here

    def _silence(self, samples: int) -> Iterator[np.ndarray]:
        if self._damaged_at is None:
            self._damaged_at = self._samples
        self._samples += samples
        for start in range(0, samples, self.rate):
            yield np.zeros((min(self.rate, samples - start), self.channels), np.float32)

    def _promised_seconds(self) -> float:
        if self._container.format.name in _UNTIMED:
            return 0.0
        return (self._track.duration or 0) * float(self._track.time_base or 0)


def _as_floats(frame: av.AudioFrame) -> np.ndarray:
    """(samples, channels), with full scale at 1."""
    samples = frame.to_ndarray()
    samples = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    scaled = samples.astype(np.float32) / 2 ** (8 * samples.itemsize - 1)
    return scaled - 1 if samples.dtype.kind == "u" else scaled
