"""Where sound comes from, by the microphones alone: the same whatever the method."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.beampattern import plane_waves
from bssgui.dsp.direction import fold

AZIMUTHS = np.arange(0, 360, 4.0)
BAND = (500.0, 4000.0)  # Hz
FRAME_SECONDS = 0.016  # short, so that an onset is seen before its echoes


def arrivals(samples: np.ndarray, positions: np.ndarray, rate: int) -> np.ndarray:
    """(samples, mics) -> (azimuths,): how much sound starts in each of `AZIMUTHS`.

    In each frame and bin a beam is steered all round, on phases alone (SRP-PHAT). The bin's rise in
    amplitude goes to the direction of the strongest response. A plain sum of the responses would be one
    broad blob on a small array. A line array reports everything on its front side.
    """
    size = round(FRAME_SECONDS * rate)
    if len(samples) < 2 * size:
        return np.zeros(len(AZIMUTHS), np.float32)
    window, band, beams = _tables(np.asarray(positions, float).tobytes(), size, rate)
    frames = sliding_window_view(np.where(np.abs(samples) < 1e10, samples, 0), size, axis=0)[:: size // 2]
    spectra = np.fft.rfft(frames * window).transpose(2, 0, 1)[band]  # (bins, frames, mics)
    amplitudes = np.abs(spectra)
    phases = np.ascontiguousarray(spectra / (amplitudes + 1e-20), np.complex64)
    responses = np.abs(phases[:, 1:] @ beams)
    level = np.sqrt(amplitudes.mean(2))  # compressed, or the lowest harmonics would decide alone
    rise = np.maximum(np.diff(level), 0) ** 2 / (level[:, 1:] + 1e-20)
    votes = rise * (responses.max(2) / samples.shape[1]) ** 8
    return np.bincount(responses.argmax(2).ravel(), votes.ravel(), len(AZIMUTHS)).astype(np.float32)


@lru_cache(maxsize=2)
def _tables(positions: bytes, size: int, rate: int) -> tuple[np.ndarray, slice, np.ndarray]:
    """The window, the bins in `BAND`, and (bins, mics, azimuths) beams. `positions` is the cache's key."""
    frequencies = np.fft.rfftfreq(size, 1 / rate)
    band = slice(*np.searchsorted(frequencies, BAND))
    points = np.frombuffer(positions).reshape(-1, 3)
    in_front = np.isclose(fold(AZIMUTHS, points), AZIMUTHS)
    waves = plane_waves(points, frequencies[band], AZIMUTHS) * in_front[:, None, None]
    return (np.hanning(size) / size).astype(np.float32), band, np.ascontiguousarray(waves.conj().T)
