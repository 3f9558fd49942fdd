"""Tell frames that hold sound from digital silence, steady background noise and wild samples."""

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.separation.setup import Setup

BANDS = 16
SPEECH_HZ = (100, 4000)
FLOOR_SECONDS = 3.0
LOUDEST_SECONDS = 30.0
WILD = 1000.0  # times the loudest recent frame
SILENCE = 1e-16  # mean power of a bin
RISE = 2.5  # over the floor, in the mean over the bands; steady noise gives about 1.5


class PauseGate:
    """A frame holds sound if its bands stand above the lowest that they have lately been."""

    def __init__(self, setup: Setup, skip_noise: bool) -> None:
        self._speech = setup.band(*SPEECH_HZ) if skip_noise else slice(0, setup.bins)
        self._skip_noise = skip_noise
        self._overlap = setup.fft // setup.hop
        self._recent = np.full((setup.frames(FLOOR_SECONDS), BANDS), np.inf)
        self._guards, self._fade = not setup.settings.published, setup.decay(LOUDEST_SECONDS)
        self._loudest, self._wild = 0.0, 0
        self._frames = 0  # since the last digital silence

    def holds_sound(self, frame: np.ndarray) -> bool:
        """`frame` is (mics, bins)."""
        bands = _band_powers(frame, self._speech.start, self._speech.stop)
        powers = bands.tolist()
        if max(powers) < SILENCE:
            self._frames = 0
            return False
        self._frames += 1
        if self._is_wild(sum(powers)):
            return False
        if not self._skip_noise:
            return True
        if self._frames < self._overlap:
            return False  # the window is still filling, which would make the floor seem lower
        self._recent[self._frames % len(self._recent)] = bands + SILENCE
        return bool(bands @ (1 / self._recent.min(0)) > RISE * BANDS)

    def _is_wild(self, power: float) -> bool:
        """Whether the frame is far louder than any lately, and not for longer than a click would be."""
        self._wild = self._wild + 1 if self._guards and power > WILD * self._loudest > 0 else 0
        if 0 < self._wild <= 2 * self._overlap:
            return True
        self._loudest = (
            max(power, self._fade * self._loudest) if self._frames >= self._overlap else self._loudest
        )
        return False


@kernel
def _band_powers(frame: np.ndarray, first: int, last: int) -> np.ndarray:
    """Mean power in equal bands of the bins from `first` up to `last`, from every other bin."""
    powers, width = np.zeros(BANDS), max((last - first) // BANDS, 1)
    for band in range(min(BANDS, last - first)):
        total = 0.0
        for row in frame:
            for value in row[first + band * width : first + (band + 1) * width : 2]:
                total += value.real * value.real + value.imag * value.imag
        powers[band] = 2 * total / (width * len(frame))
    return powers
