"""Open one audio file, whatever its format, so that any stretch of it is read exactly."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile as sf

from bssgui.audio.raw import EXAMPLE, RAW_SUFFIXES, NoHeaderError, RawFormat
from bssgui.audio.samples import AudioFile, RawFile, SideBySide, Spool, shown_name, stamp
from bssgui.audio.wav import is_finished, read_header
from bssgui.errors import InputError
lazy from bssgui.audio.decoding import Decoder

SUFFIXES = (
    *(".wav", ".flac", ".w64", ".rf64", ".bwf", ".aif", ".aiff", ".aifc", ".caf", ".sph", ".au", ".wv"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".ac3", ".amr", ".mka"),
    *(".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".mts"),
)
MOST_DECODED = 16  # files whose decoded samples are kept for the next opening
_PLAIN_SUBTYPES = ("PCM_", "FLOAT", "DOUBLE", "ULAW", "ALAW")  # in which libsndfile seeks exactly
_UNKNOWN_LENGTH = 2**63 - 1  # what libsndfile reports for a stream whose header was never finished
_WRITTEN_BY_LIBSNDFILE = re.compile(rb"ENCODER=libsndfile|OpusTags.{4}libopus[ -~]*\0{4}", re.DOTALL)


def open_file(path: Path, raw: RawFormat | None = None) -> AudioFile:
    file = _open_in_place(path, raw) or _decoded(path, stamp(path))
    if not file.samples:
        file.close()
        raise InputError(f"{path.name} is empty: it has {'' if raw else 'a header but '}no samples")
    return file


def peek_file(path: Path, raw: RawFormat | None = None) -> tuple[int, int]:
    """Its channels and rate, without decoding it."""
    if file := _open_in_place(path, raw):
        file.close()
        return file.channels, file.rate
    if ogg := _open_native_ogg(path):
        ogg.close()
        return ogg.channels, ogg.rate
    with Decoder(path) as decoder:
        return decoder.channels * decoder.parts, decoder.rate


class PlainFile:
    """Read by libsndfile."""

    notes: tuple[str, ...] = ()

    def __init__(self, path: Path) -> None:
        # soundfile encodes a str strictly, which fails for a name that is not in the system's encoding.
        self._file = sf.SoundFile(path if sys.platform == "win32" else os.fsencode(path))
        self.name = shown_name(path)
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.samples: int = self._file.frames

    def is_exact(self) -> bool:
        """Whether seeking is exact, and the samples that the header promises are there."""
        if not self._file.subtype.startswith(_PLAIN_SUBTYPES) or self.samples == _UNKNOWN_LENGTH:
            return False
        try:
            self.read(max(0, self.samples - 1), 1)
        except InputError:
            return False
        return self.samples > 0

    def read(self, start: int, count: int) -> np.ndarray:
        try:
            if self._file.tell() != start:
                self._file.seek(start)
            return self._file.read(count, "float32", always_2d=True, fill_value=0)
        except sf.LibsndfileError as error:
            raise InputError(f"{self.name} is damaged after {start / self.rate:.1f} s") from error

    def blocks(self) -> Iterator[np.ndarray]:
        """All of it, with no seeking."""
        try:
            while len(block := self._file.read(self.rate, "float32", always_2d=True)):
                yield block
        except sf.LibsndfileError as error:
            raise InputError(f"{self.name} is damaged") from error

    def close(self) -> None:
        self._file.close()


def _open_in_place(path: Path, raw: RawFormat | None) -> AudioFile | None:
    """None if it has to be decoded."""
    _check_readable(path)
    name = shown_name(path)
    with path.open("rb") as stream:
        header = read_header(stream)
        finished = header and is_finished(stream, header)
    if header and raw not in (None, header.format):
        raise InputError(f"{name} has a header, which says {header.format}: open it without --raw")
    suffix = path.suffix.lower()
    if header:
        by_hand = RawFile(
            name, path.open("rb"), header.format, header.start, header.size if finished else None
        )
        if not finished or by_hand.notes or not by_hand.samples or suffix in RAW_SUFFIXES:
            return by_hand
        by_hand.close()
    elif raw:
        return RawFile(name, path.open("rb"), raw)
    elif suffix in RAW_SUFFIXES:
        raise NoHeaderError(f"{name} has no header. Say what it holds, such as --raw {EXAMPLE}")
    elif suffix == ".mp3":  # libsndfile's decoder would print its warnings
        return None
    try:
        file = PlainFile(path)
    except sf.SoundFileError:
        return None
    if file.is_exact():
        return file
    file.close()
    return None


def _open_native_ogg(path: Path) -> PlainFile | None:
    """An Ogg file that libsndfile decodes more faithfully than FFmpeg does, if it is one.

    FFmpeg takes channels to be in Ogg's loudspeaker order, which libsndfile does not write,
    and gives Opus at 48 kHz whatever its rate was.
    """
    with path.open("rb") as stream:
        opening = stream.read(1024)
    if not opening.startswith(b"OggS"):
        return None
    try:
        file = PlainFile(path)
    except sf.SoundFileError:
        return None
    slow_opus = b"OpusHead" in opening and file.rate < 48000 and file.channels <= 2
    if slow_opus or _WRITTEN_BY_LIBSNDFILE.search(opening):
        return file
    file.close()
    return None


@lru_cache(maxsize=MOST_DECODED)
def _decoded(path: Path, stamp: object) -> AudioFile:
    """`stamp` only keeps the cache fresh."""
    if ogg := _open_native_ogg(path):
        with closing(ogg):
            return Spool(ogg.name, ogg.channels, ogg.rate, ogg.blocks())
    spools: list[Spool] = []
    parts = 1
    while len(spools) < parts:
        with Decoder(path, len(spools)) as decoder:
            spool = Spool(decoder.name, decoder.channels, decoder.rate, decoder.blocks())
            spool.notes = decoder.notes()
            parts = decoder.parts
        spools.append(spool)
    if len({spool.rate for spool in spools}) > 1:
        raise InputError(f"the sound tracks of {decoder.name} have different sample rates")
    return SideBySide(spools)


def _check_readable(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not an audio file")
    if not path.is_file():
        raise InputError(f"{path} is a pipe or a device: save it to a file, or pipe it into bssgui stream -")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read: permission denied")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty")
