"""Open one audio file, whatever its format, so that any stretch of it is read exactly."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile as sf

from bssgui.audio.raw import EXAMPLE, RAW_SUFFIXES, NoHeaderError, RawFormat
from bssgui.audio.samples import AudioFile, RawFile, Spool, stamp
from bssgui.audio.wav import read_header
from bssgui.errors import InputError

SUFFIXES = (
    *(".wav", ".flac", ".w64", ".rf64", ".bwf", ".aif", ".aiff", ".aifc", ".caf", ".sph", ".au", ".wv"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".wma", ".ac3", ".amr", ".mka"),
    *(".mp4", ".mov", ".m4v", ".3gp", ".mkv", ".webm", ".avi", ".mts"),
)
MOST_DECODED = 32  # files whose decoded samples are kept for the next opening
_PLAIN_SUBTYPES = ("PCM_", "FLOAT", "DOUBLE", "ULAW", "ALAW")  # in which libsndfile seeks exactly
_UNKNOWN_LENGTH = 2**63 - 1  # what libsndfile reports for a stream whose header was never finished
_OTHER_DATA = re.compile(rb"\0?[A-Za-z_][\w ]{3}|\0?(ID3|TAG)")  # how a chunk or a tag begins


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
    from bssgui.audio.decoding import Decoder

    with Decoder(path) as decoder:
        return decoder.channels, decoder.rate


class PlainFile:
    """PCM or FLAC with a header that is right, read by libsndfile."""

    notes: tuple[str, ...] = ()

    def __init__(self, path: Path) -> None:
        # soundfile encodes a str strictly, which fails for a name that is not in the system's encoding.
        self._file = sf.SoundFile(path if sys.platform == "win32" else os.fsencode(path))
        self.name = path.name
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
        return self.samples > 0 or self._file.format in ("WAV", "WAVEX", "RF64")

    def read(self, start: int, count: int) -> np.ndarray:
        try:
            if self._file.tell() != start:
                self._file.seek(start)
            return self._file.read(count, "float32", always_2d=True, fill_value=0)
        except sf.LibsndfileError as error:
            raise InputError(f"{self.name} is damaged after {start / self.rate:.1f} s") from error

    def close(self) -> None:
        self._file.close()


def _open_in_place(path: Path, raw: RawFormat | None) -> AudioFile | None:
    """None if it has to be decoded."""
    _check_readable(path)
    with path.open("rb") as stream:
        header = read_header(stream)
    if raw and header:
        raise InputError(f"{path.name} has a header, which says {header.format}: open it without --raw")
    if raw:
        return RawFile(path.name, path.open("rb"), raw)
    if header and not _ends_at(path, header.start, header.size):
        return RawFile(path.name, path.open("rb"), header.format, header.start)
    if path.suffix.lower() in RAW_SUFFIXES:
        if header:
            return RawFile(path.name, path.open("rb"), header.format, header.start, header.size)
        raise NoHeaderError(f"{path.name} has no header. Say what it holds, such as --raw {EXAMPLE}")
    try:
        file = PlainFile(path)
    except sf.SoundFileError:
        return None
    if file.is_exact():
        return file
    file.close()
    return None


def _ends_at(path: Path, start: int, size: int | None) -> bool:
    """Whether a WAV's samples end where its header says. A recorder that dies leaves an old size, or none."""
    if size is None:
        return False
    after = path.stat().st_size - start - size
    with path.open("rb") as stream:
        stream.seek(start + size)
        following = stream.read(9)
    if after <= len(following):
        return True
    chunk = following[size % 2 :]
    fits = int.from_bytes(chunk[4:8], "little") <= after or chunk.startswith((b"ID3", b"TAG"))
    return fits and bool(_OTHER_DATA.match(following))


@lru_cache(maxsize=MOST_DECODED)
def _decoded(path: Path, stamp: object) -> AudioFile:
    """`stamp` only keeps the cache fresh."""
    from bssgui.audio.decoding import Decoder

    with Decoder(path) as decoder:
        spool = Spool(path.name, decoder.channels, decoder.rate, decoder.blocks())
        spool.notes = decoder.notes()
    return spool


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
