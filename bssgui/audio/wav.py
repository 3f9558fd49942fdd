"""A WAV's header, which cannot be taken at its word if it came through a pipe or was never finished."""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO

from bssgui.audio.raw import RawFormat

LONGEST_HEADER = 1 << 24
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_ENCODINGS = {
    (_PCM, 1): "u8",
    (_PCM, 2): "s16le",
    (_PCM, 3): "s24le",
    (_PCM, 4): "s32le",
    (_FLOAT, 4): "f32le",
    (_FLOAT, 8): "f64le",
}
# What FFmpeg, arecord and SoX give as the size when they cannot know it, to within a frame.
_PLACEHOLDERS = (0xFFFFFFFF, 0x80000000, 0x7FFFF000)
_CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


@dataclass(frozen=True)
class WavHeader:
    format: RawFormat
    start: int  # bytes before the first sample
    size: int | None  # bytes of samples, if the header tells


def read_header(stream: BinaryIO) -> WavHeader | None:
    """Read up to the first sample, without seeking. None if it is not a WAV of plain samples."""
    opening = stream.read(12)
    if opening[:4] not in (b"RIFF", b"RF64", b"BW64") or opening[8:] != b"WAVE":
        return None
    position = len(opening)
    layout = None
    long_size = 0
    while len(heading := stream.read(8)) == 8:
        name, size = struct.unpack("<4sI", heading)
        position += 8
        if name == b"data":
            if layout is None:
                return None
            if any(abs(size - placeholder) <= layout.frame_bytes for placeholder in _PLACEHOLDERS):
                size = long_size
            return WavHeader(layout, position, size or None)
        position += size + size % 2
        if position > LONGEST_HEADER:
            return None
        body = stream.read(size + size % 2)
        if name == b"fmt " and len(body) >= 16:
            layout = _layout(body)
        elif name == b"ds64":
            long_size = max(0, int.from_bytes(body[8:16], "little", signed=True))
    return None


def is_finished(file: BinaryIO, header: WavHeader) -> bool:
    """Whether no samples follow those that `header` counts. A recorder that dies leaves an old size."""
    if header.size is None:
        return False
    length = file.seek(0, os.SEEK_END)
    end = header.start + header.size
    file.seek(4)
    if int.from_bytes(file.read(4), "little") + 8 == length or end + 8 >= length:
        return True
    file.seek(end)
    following = file.read(9).removeprefix(b"\0" if header.size % 2 else b"")
    is_chunk = _CHUNK_NAME.match(following) and int.from_bytes(following[4:8], "little") <= length - end
    return bool(is_chunk) or following.startswith((b"ID3", b"TAG"))


def _layout(chunk: bytes) -> RawFormat | None:
    tag, channels, rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", chunk)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(chunk[24:26], "little")
    sample_bytes = -(-bits // 8)
    encoding = _ENCODINGS.get((tag, sample_bytes))
    if not encoding or not rate or not channels or frame_bytes != channels * sample_bytes:
        return None
    return RawFormat(encoding, channels, rate)
