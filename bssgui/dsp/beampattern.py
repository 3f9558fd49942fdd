"""How filters respond to plane waves. Azimuth is in degrees, counter-clockwise from +x."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

SPEED_OF_SOUND = 343.0  # m/s
FLOOR_DB = -60.0


def plane_waves(
    positions: ArrayLike, frequencies: ArrayLike, azimuths: ArrayLike, elevation: float = 0.0
) -> np.ndarray:
    """Steering vectors, (azimuths, mics, bins) complex64, with zero phase at the array's centre."""
    turn, tilt = np.radians(np.atleast_1d(azimuths)), np.radians(elevation)
    towards = np.stack([np.cos(turn) * np.cos(tilt), np.sin(turn) * np.cos(tilt), 0 * turn + np.sin(tilt)], 1)
    points = np.asarray(positions, float)
    lead = towards @ (points - points.mean(0)).T / SPEED_OF_SOUND
    phase = (2 * np.pi * lead[:, :, None] * np.asarray(frequencies)).astype(np.float32)
    return np.cos(phase) + 1j * np.sin(phase)


class Beampattern:
    """Draws patterns for one array and FFT size. Keep it: its tables make later calls cheap."""

    def __init__(self, positions: ArrayLike, frequencies: ArrayLike, step: float = 2.0) -> None:
        self.positions = np.asarray(positions, float)  # (mics, 3)
        self.frequencies = np.asarray(frequencies, float)  # (bins,)
        self.azimuths = np.arange(0, 360, step)
        self._table = lru_cache(maxsize=4)(self._make_table)

    def polar(self, filters: np.ndarray, low: float, high: float, rows: int = 48) -> np.ndarray:
        """(outputs, mics, bins) -> (outputs, azimuths): the mean gain in dB over a band in Hz.

        A mean of powers would let a few ill-conditioned bins fill in the nulls.
        """
        return _decibels(self._power(filters, low, high, rows)[1]).mean(0)

    def map(
        self, weights: np.ndarray, low: float, high: float, rows: int = 192
    ) -> tuple[np.ndarray, np.ndarray]:
        """One filter (mics, bins) -> at most `rows` frequencies in Hz, and (rows, azimuths) in dB."""
        bins, power = self._power(weights[None], low, high, rows)
        return self.frequencies[bins], _decibels(power[:, 0])

    def _power(
        self, filters: np.ndarray, low: float, high: float, rows: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bins that stand for the band, and (bins, outputs, azimuths)."""
        bins, waves = self._table(low, high, rows)
        response = np.ascontiguousarray(filters[:, :, bins].transpose(2, 0, 1), np.complex64) @ waves
        return bins, np.abs(response) ** 2

    def _make_table(self, low: float, high: float, rows: int) -> tuple[np.ndarray, np.ndarray]:
        first, last = (int(np.abs(self.frequencies - edge).argmin()) for edge in sorted((low, high)))
        bins = np.arange(first, last + 1, -(-(last + 1 - first) // rows))
        waves = plane_waves(self.positions, self.frequencies[bins], self.azimuths)
        return bins, np.ascontiguousarray(waves.T)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.fmax(power, 10 ** (FLOOR_DB / 10)))
