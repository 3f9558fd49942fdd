"""Samples with no header: how they are laid out, and what they mean."""

from dataclasses import dataclass

import numpy as np

from bssgui.audio.channels import HIGHEST_CHANNEL
from bssgui.errors import InputError

ENCODINGS = {  # by FFmpeg's names
    "s16le": "16-bit",
    "s24le": "24-bit",
    "s32le": "32-bit",
    "f32le": "32-bit float",
    "f64le": "64-bit float",
    "u8": "8-bit unsigned",
    "s8": "8-bit signed",
    "s16be": "16-bit, big-endian",
    "s24be": "24-bit, big-endian",
    "s32be": "32-bit, big-endian",
    "f32be": "32-bit float, big-endian",
    "f64be": "64-bit float, big-endian",
}
RAW_SUFFIXES = (".raw", ".pcm")
HIGHEST_RATE = 10**6
EXAMPLE = "s16le:4:16000"


class NoHeaderError(InputError):
    """The input may be headerless samples, and a `RawFormat` would open it."""


@dataclass(frozen=True)
class RawFormat:
    """Interleaved samples. As text it is `encoding:channels:rate`."""

    encoding: str
    channels: int
    rate: int

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise InputError(
                f"the sample format must be one of {', '.join(ENCODINGS)}, not {self.encoding!r}"
            )
        if not 1 <= self.channels <= HIGHEST_CHANNEL:
            raise InputError(f"there must be from 1 to {HIGHEST_CHANNEL} channels, not {self.channels}")
        if not 1 <= self.rate <= HIGHEST_RATE:
            raise InputError(f"the sample rate must be from 1 to {HIGHEST_RATE} Hz, not {self.rate}")

    @classmethod
    def parse(cls, text: str) -> RawFormat:
        """ALSA's spelling of the encoding, such as S16_LE, will do too."""
        try:
            encoding, channels, rate = text.split(":")
            numbers = int(channels), int(rate)
        except ValueError:
            raise InputError(
                f"a raw format is the sample format, channels and rate, such as {EXAMPLE}, not {text!r}"
            ) from None
        return cls(_ALSA_NAMES.get(encoding.strip().upper(), encoding.strip().lower()), *numbers)

    def __str__(self) -> str:
        return f"{self.encoding}:{self.channels}:{self.rate}"

    @property
    def sample_bytes(self) -> int:
        return int(self.encoding[1:3]) // 8

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return self.sample_bytes * self.channels

    def decode(self, data: bytes) -> np.ndarray:
        """(samples, channels) float32 with full scale at 1. `data` holds whole frames."""
        kind, size = self.encoding[0], self.sample_bytes
        order = ">" if self.encoding.endswith("be") else "<"
        if kind == "f":
            return np.frombuffer(data, f"{order}f{size}").astype(np.float32).reshape(-1, self.channels)
        if size == 3:  # numpy has no such type, so each sample gets an empty lowest byte
            lowest = (1, 0) if order == "<" else (0, 1)
            data = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), lowest)).tobytes()
            size = 4
        samples = np.frombuffer(data, f"{order}{'u' if kind == 'u' else 'i'}{size}").astype(np.float32)
        samples /= 2 ** (8 * size - 1)
        if kind == "u":
            samples -= 1
        return samples.reshape(-1, self.channels)


# Not S24_LE, which is 24 bits in 4 bytes.
_ALSA_NAMES = {"S16_LE": "s16le", "S24_3LE": "s24le", "S32_LE": "s32le", "FLOAT_LE": "f32le"}
