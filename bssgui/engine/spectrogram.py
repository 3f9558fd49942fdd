"""Spectrogram columns for the screen: the same rows and dB range at every rate and for every method."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.fft import rfft
from bssgui.engine.snapshot import DB_RANGE, ROWS, top_frequency

BATCH = 32  # columns at a time, so that the work stays in the cache


def columns(read: Callable[[int, int], np.ndarray], rate: int, centres: np.ndarray) -> np.ndarray:
    """(lanes, len(centres), ROWS) uint8 around rising sample numbers. `read` gives (count, lanes)."""
    window, bins = _analysis(rate)
    size = len(window)
    together = BATCH if len(centres) > 1 and centres[1] - centres[0] < 4 * size else 1
    parts = []
    for batch in np.split(np.asarray(centres, int), range(together, len(centres), together)):
        lanes = np.ascontiguousarray(read(int(batch[0]) - size // 2, int(batch[-1] - batch[0]) + size).T)
        parts.append(np.zeros((len(lanes), len(batch), ROWS), np.uint8))
        sounding = lanes.any(1)
        if not sounding.any():
            continue
        frames = sliding_window_view(lanes, size, axis=1)[np.flatnonzero(sounding)[:, None], batch - batch[0]]
        with np.errstate(all="ignore"):
            levels = np.log10(np.abs(rfft(frames * window)[..., bins]))
        low, high = DB_RANGE
        parts[-1][sounding] = np.fmin(np.fmax((levels - low / 20) * (20 * 255 / (high - low)), 0), 255)
    return np.concatenate(parts, axis=1)


@cache
def _analysis(rate: int) -> tuple[np.ndarray, np.ndarray | slice]:
    """A window that gives a full-scale sine a magnitude of 1, and the bin of each row."""
    least = ROWS * rate / top_frequency(rate)
    size = min(length for odd in (1, 3, 45) for power in range(13) if (length := odd << power) >= least)
    window = np.hanning(size + 1)[:-1]
    bins = slice(ROWS) if size == least else np.rint(np.arange(ROWS) * size / least).astype(int)
    return (2 * window / window.sum()).astype(np.float32), bins
