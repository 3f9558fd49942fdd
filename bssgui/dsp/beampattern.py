"""How filters respond to plane waves. Azimuth is in degrees, counter-clockwise from +x."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bssgui.errors import InputError

SPEED_OF_SOUND = 343.0  # m/s
FLOOR_DB = -60.0
SHOWN_DB = (-30, 5)  # the range that pictures of a pattern span
POLAR_ROWS = 48  # frequencies that stand for a band
DIRECT_SECONDS = 0.0016  # the Gaussian that keeps a filter's direct sound; 100 Hz wide along frequency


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


def band_patterns(
    filters: np.ndarray,
    positions: ArrayLike,
    frequencies: ArrayLike,
    low: float,
    high: float,
    whole: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, mics, bins) -> the azimuths, and (outputs, azimuths) in dB over a band in Hz.

    They are the patterns of the filters' direct sound, unless `whole`. A filter of zeros is at `FLOOR_DB`.
    """
    frequencies = np.asarray(frequencies, float)
    if not (0 <= low <= high and low <= frequencies[-1]):
        raise InputError(f"a band must rise from between 0 and {frequencies[-1]:g} Hz, not {low} to {high}")
    bins = _bins_for(frequencies, low, high, POLAR_ROWS)
    part = filters[..., bins] if whole else direct_sound(filters, positions, frequencies, bins)
    pattern = _kept_pattern(tuple(map(tuple, np.asarray(positions, float))), tuple(frequencies[bins]))
    return pattern.azimuths.copy(), pattern.polar(part, low, high)


def gain_toward(decibels: np.ndarray, azimuth: float) -> float:
    """One direction's value in a pattern whose azimuths are evenly spaced from 0°."""
    return float(
        np.interp(
            azimuth % 360 * len(decibels) / 360,
            np.arange(len(decibels) + 1),
            np.append(decibels, decibels[0]),
        )
    )


def direct_sound(
    filters: np.ndarray, positions: ArrayLike, frequencies: np.ndarray, bins: np.ndarray
) -> np.ndarray:
    """(..., mics, all bins) -> (..., mics, `bins`): the part of the filters that acts on direct sound.

    In a room most of a filter cancels echoes, which blurs its response to a plane wave. Smoothing the
    complex filter along frequency keeps its first milliseconds, or more for a large array.
    """
    crossing = float(np.linalg.norm(np.ptp(np.asarray(positions), axis=0))) / SPEED_OF_SOUND
    width = 1 / (2 * np.pi * max(DIRECT_SECONDS, 2 * crossing) * frequencies[1])
    weights = _gaussians(tuple(bins.tolist()), width, len(frequencies))
    rows = filters.reshape(-1, len(frequencies))[:, : len(weights)]
    real, imaginary = np.split(np.concatenate([rows.real, rows.imag], dtype=np.float32) @ weights, 2)
    return (real + 1j * imaginary).reshape(*filters.shape[:-1], len(bins))


class Beampattern:
    """Draws filters as they are given. Keep it: its tables make later calls cheap."""

    def __init__(self, positions: ArrayLike, frequencies: ArrayLike, step: float = 2.0) -> None:
        self.positions = np.asarray(positions, float)  # (mics, 3)
        self.frequencies = np.asarray(frequencies, float)  # (bins,)
        self.azimuths = np.arange(0, 360, step)
        self._table = lru_cache(maxsize=4)(self._make_table)

    def polar(self, filters: np.ndarray, low: float, high: float, rows: int = POLAR_ROWS) -> np.ndarray:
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
        bins = _bins_for(self.frequencies, low, high, rows)
        waves = plane_waves(self.positions, self.frequencies[bins], self.azimuths)
        return bins, np.ascontiguousarray(waves.T)


_kept_pattern = lru_cache(maxsize=8)(Beampattern)  # with its tables, which cost more than a pattern does


def _bins_for(frequencies: np.ndarray, low: float, high: float, most: int) -> np.ndarray:
    """Evenly spaced bins that stand for a band."""
    first, last = (int(np.abs(frequencies - edge).argmin()) for edge in sorted((low, high)))
    return np.arange(first, last + 1, math.ceil((last + 1 - first) / most))


@lru_cache(maxsize=8)
def _gaussians(centres: tuple[int, ...], width: float, bins: int) -> np.ndarray:
    """(the bins that they reach, centres), each column summing to 1. `width` is in bins."""
    apart = (np.arange(min(bins, centres[-1] + math.ceil(4 * width) + 1))[:, None] - centres) / width
    weights = np.exp(-0.5 * apart**2) * (np.abs(apart) <= 4)
    return (weights / weights.sum(0)).astype(np.float32)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.fmax(power, 10 ** (FLOOR_DB / 10)))
