"""What the sources say, before the room."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr

from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.scenes.scene import NOISES, VOICES

LONGEST_VOICE = 300  # seconds of a file that are used
NOISE_SAMPLES = 1 << 19  # after which a noise repeats


def dry_sound(voice: str, rate: int, seed: tuple[int, ...]) -> np.ndarray:
    """(samples,) float32, to be looped. Do not write to it."""
    if voice in NOISES:
        return _noise(voice, rate, seed)
    path = Path(__file__).with_name("voices") / f"{voice}.ogg" if voice in VOICES else Path(voice)
    if not path.is_file():
        raise InputError(f"the voice {voice} is neither a file nor one of {', '.join(VOICES | NOISES)}")
    return _read(path, rate, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _read(path: Path, rate: int, modified: int) -> np.ndarray:
    """The file's loudest channel. `modified` only keeps the cache fresh."""
    with Recording(path) as file:
        count = min(file.samples, LONGEST_VOICE * file.rate)
        size = file.rate

        def blocks() -> Iterator[np.ndarray]:
            for start in range(0, count, size):
                yield np.nan_to_num(file.read(start, min(size, count - start)), posinf=0, neginf=0)

        channel = np.argmax(sum(block.var(0) for block in blocks())) if file.channels > 1 else 0
        sound = np.concatenate([block[:, channel].copy() for block in blocks()])
    sound = (
        soxr.resample(sound - sound.mean(), file.rate, rate) if file.rate != rate else sound - sound.mean()
    )
    if not sound.any():
        raise InputError(f"the voice {path.name} is silent")
    return sound / np.abs(sound).max()


def _noise(colour: str, rate: int, seed: tuple[int, ...]) -> np.ndarray:
    frequencies = np.fft.rfftfreq(NOISE_SAMPLES, 1 / rate).astype(np.float32)
    spectrum = (
        np.random.default_rng(seed).standard_normal(2 * len(frequencies), np.float32).view(np.complex64)
    )
    return np.fft.irfft(spectrum * noise_gains(colour, frequencies))


def noise_gains(colour: str, frequencies: np.ndarray) -> np.ndarray:
    """What gives white noise one of the colours in `NOISES`."""
    slope, corner = {"white": (0, 1), "pink": (0.5, 50), "rumble": (1, 270)}[colour]
    return np.hypot(1, frequencies / corner) ** -slope
