"""Where talkers are, from the phases of their steering vectors."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bssgui.dsp.beampattern import plane_waves

BAND = (300.0, 4000.0)  # Hz
GROUP_HZ = 60.0  # neighbouring bins are averaged: the direct path adds up, echoes and bad bins do not
STEP = 2.0  # degrees between the azimuths that are tried
ELEVATIONS = (0.0, 30.0, 42.0, 52.0)  # people stand above an array on a table
LARGER = (1.13, 1.27)  # times its geometry, that an array may really be
FLAT = 0.02  # an array thinner than this share of its length is a line


def estimate_azimuths(steering: np.ndarray, positions: ArrayLike, frequencies: ArrayLike) -> np.ndarray:
    """(talkers, mics, bins) -> (talkers,) degrees in [0, 360), or NaN where the phases say nothing.

    Each bin may have any scale and phase. A line array reports everyone on its `front` side.
    """
    points = np.asarray(positions, float)
    frequencies = np.asarray(frequencies, float)
    first, last = np.searchsorted(frequencies, BAND)
    size = int(np.clip(GROUP_HZ / (frequencies[1] - frequencies[0]), 1, max(1, last - first)))
    band = slice(first, last - (last - first) % size)
    azimuths = np.full(len(steering), np.nan)
    used = steering[:, :, band].any((1, 2))
    if not used.any():
        return azimuths
    phases = _relative_phases(steering[used, :, band])
    groups = phases.reshape(*phases.shape[:2], -1, size).mean(3)
    waves = _conjugate_waves(points.tobytes(), frequencies[band].reshape(-1, size).mean(1).tobytes())
    match = np.abs(np.ascontiguousarray(groups.transpose(2, 0, 1)) @ waves)
    scores = np.einsum("gtd,gtd->td", match, match).reshape(len(phases), -1, round(360 / STEP))
    azimuths[used] = [_peak(score) for score in scores]
    return fold(azimuths, points)


def front(positions: ArrayLike) -> float | None:
    """The azimuth that a line array faces: its side towards +y, or else +x. None if it is no line."""
    points = np.asarray(positions, float)[:, :2]
    (thin, long), axes = np.linalg.eigh(np.cov(points.T))
    if thin > FLAT**2 * long:
        return None
    return round(float(np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))), 6) % 180


def fold(azimuths: ArrayLike, positions: ArrayLike) -> np.ndarray:
    """`azimuths` as the array reports them: a line cannot tell its back from its front."""
    angles = np.asarray(azimuths, float)
    facing = front(positions)
    if facing is not None:
        angles = np.where(np.abs(angle_between(angles, facing)) > 90, 2 * facing + 180 - angles, angles)
    return np.round(angles, 6) % 360


def angle_between(azimuth: ArrayLike, other: ArrayLike) -> np.ndarray:
    """The shortest turn from `other` to `azimuth`, in [-180, 180) degrees."""
    return (np.subtract(azimuth, other) + 180) % 360 - 180


def _relative_phases(steering: np.ndarray) -> np.ndarray:
    """Unit phasors against a microphone that hears the talker; zero where there is no phase."""
    with np.errstate(all="ignore"):
        phases = (steering * (1 / np.abs(steering))).astype(np.complex64)
    usable = np.isfinite(phases)
    phases[~usable] = 0
    reference = phases[np.arange(len(phases)), usable.sum(2).argmax(1)]
    return phases * reference[:, None].conj()


@lru_cache(maxsize=4)
def _conjugate_waves(positions: bytes, frequencies: bytes) -> np.ndarray:
    """(groups, mics, rows * azimuths), with a row of waves for each size and elevation that is tried.

    The arrays come as bytes, to be the cache's key.
    """
    points = np.frombuffer(positions).reshape(-1, 3)
    azimuths = np.arange(0, 360, STEP)
    facing = front(points)
    rows = []
    for size, tilt in _sizes_and_elevations(points):
        waves = plane_waves(size * points, np.frombuffer(frequencies), azimuths, tilt)
        if facing is not None and size > 1:
            # To a line, another size looks like another direction, except beyond its ends.
            waves[np.abs(np.abs(angle_between(azimuths, facing)) - 90) > STEP / 2] = 0
        rows.append(waves)
    return np.ascontiguousarray(np.concatenate(rows).conj().T)


def _sizes_and_elevations(points: np.ndarray) -> list[tuple[float, float]]:
    if np.ptp(points[:, 2]) > FLAT * np.ptp(points):  # it can tell above from below
        tilts = sorted({sign * tilt for tilt in (15.0, *ELEVATIONS) for sign in (1, -1)})
        resized = [(size, tilt) for size in (LARGER[0], 1 / LARGER[0]) for tilt in (-25.0, 0.0, 25.0)]
        return [(1.0, tilt) for tilt in tilts] + resized
    # A flat array that is smaller than its geometry says hears what it would from higher up.
    tilts = list(ELEVATIONS) if front(points) is None else [0.0]
    return [(1.0, tilt) for tilt in tilts] + [(size, 0.0) for size in LARGER]


def _peak(scores: np.ndarray) -> float:
    """The azimuth of the highest of (rows, azimuths), refined by a parabola."""
    row = scores[scores.max(1).argmax()]
    if np.ptp(row) <= 1e-4 * row.max():
        return np.nan
    best = int(row.argmax())
    before, top, after = map(float, row.take([best - 1, best, best + 1], mode="wrap"))
    bend = before - 2 * top + after
    return STEP * (best + (0.5 * (before - after) / bend if bend else 0))
