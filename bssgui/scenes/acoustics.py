"""Impulse responses of a shoebox room, by pyroomacoustics' image method, fast enough to follow a drag.

The image sources are found once per room and moved with the source. Past `EXACT_ORDER` there are far
more of them than samples, so a seeded sample stands for the rest, each as loud as those it replaces.
"""

import numpy as np
import pyroomacoustics as pra
from numpy.typing import ArrayLike

from bssgui.dsp.beampattern import SPEED_OF_SOUND

EXACT_ORDER = 14
LATE_PER_SECOND = 24000  # sampled image sources per second of echo
TAPS = 81  # of the fractional delay; every response is late by half of it
LATE_TAPS = 33  # for the sampled echoes
NEAREST = 0.25  # metres; a source gets no louder than it is at this distance
EARLY_SECONDS = 0.05  # echoes this soon after the direct sound help a listener; later ones blur
EARLY_FADE_SECONDS = 0.002
T30 = (-5, -35)  # the part of the decay that RT60 is read from, in dB


class Acoustics:
    """The walls absorb whatever makes the measured decay (T30) `rt60`, which Sabine's formula may miss."""

    def __init__(self, size: ArrayLike, rt60: float, microphones: ArrayLike, rate: int) -> None:
        self._size = np.asarray(size, float)
        self._rate = rate
        self._microphones = np.asarray(microphones, np.float32)
        diagonal = float(np.linalg.norm(self._size))
        reach = SPEED_OF_SOUND * rt60 + diagonal
        self.length = int((reach + diagonal) / SPEED_OF_SOUND * rate) + TAPS + 2

        early = self._early_cells()
        late, late_gains = self._late_cells(reach)
        cells = np.vstack([early, late])
        gains = np.concatenate([np.ones(len(early)), late_gains])
        distances = np.linalg.norm(cells * self._size, axis=1)
        cells, gains, distances = (column[distances <= reach] for column in (cells, gains, distances))
        bounces = np.abs(cells).sum(1)
        self._exact = int((bounces <= EXACT_ORDER).sum())  # they come first
        self.reflection = _reflection_for(rt60, distances, bounces, gains)  # of amplitude, at each wall
        self._gains = (gains * self.reflection**bounces).astype(np.float32)
        self._corners = np.ascontiguousarray(((cells + cells % 2) * self._size).T, np.float32)
        self._signs = np.ascontiguousarray(1 - 2 * (cells.T % 2), np.float32)

    def responses(self, place: ArrayLike) -> np.ndarray:
        """From (x, y, z) to every microphone: (mics, length) float32."""
        images = self._corners + self._signs * np.asarray(place, np.float32)[:, None]
        responses = np.zeros((len(self._microphones), self.length), np.float32)
        granularity = pra.constants.get("sinc_lut_granularity")
        for response, microphone in zip(responses, self._microphones, strict=True):
            offsets = images - microphone[:, None]
            distances = np.sqrt(np.einsum("ai,ai->i", offsets, offsets))
            times = self._arrivals(distances)
            gains = self._gains / np.maximum(distances, NEAREST)
            for part, taps in ((slice(self._exact), TAPS), (slice(self._exact, None), LATE_TAPS)):
                if len(times[part]):
                    pra.libroom.rir_builder(
                        response, times[part], gains[part], self._rate, taps, granularity, 1
                    )
        return responses

    def early_responses(self, place: ArrayLike) -> np.ndarray:
        """`responses` with only the direct sound and the `EARLY_SECONDS` after it."""
        distances = np.linalg.norm(self._microphones - np.asarray(place), axis=1)
        ends = self._arrivals(distances) + EARLY_SECONDS
        left = ends[:, None] - np.arange(self.length) / self._rate
        return self.responses(place) * np.clip(0.5 + left / EARLY_FADE_SECONDS, 0, 1).astype(np.float32)

    def _arrivals(self, distances: np.ndarray) -> np.ndarray:
        """When sound from that far appears in a response, in seconds."""
        return distances / SPEED_OF_SOUND + (TAPS // 2 + 1) / self._rate

    def _early_cells(self) -> np.ndarray:
        """(images, 3): how many rooms away each image source is, along each axis."""
        room = pra.ShoeBox(self._size, fs=self._rate, max_order=EXACT_ORDER)
        room.add_source(self._size / 2)
        room.add_microphone(self._size / 3)
        room.image_source_model()
        return np.floor(room.sources[0].images.T / self._size).astype(int)

    def _late_cells(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """A sample of the cells past the exact ones, even in time and direction, and their gains."""
        random = np.random.default_rng(0)
        count = int(LATE_PER_SECOND * reach / SPEED_OF_SOUND)
        radii = np.linspace(0, reach, count)
        directions = random.standard_normal((count, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        cells = np.round(radii[:, None] * directions / self._size).astype(int)
        replaced = 4 * np.pi * radii**2 * (reach / count) / self._size.prod()
        gains = random.choice([-1, 1], count) * np.sqrt(replaced)
        late = np.abs(cells).sum(1) > EXACT_ORDER
        return cells[late], gains[late]


def diffuse_mixing(microphones: ArrayLike, frequencies: np.ndarray) -> np.ndarray:
    """(bins, mics, mics): turns independent noises into one that comes from all directions alike.

    It is the symmetric square root of that field's coherence, which keeps its impulse response short.
    """
    points = np.asarray(microphones, float)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    values, vectors = np.linalg.eigh(np.sinc(2 * frequencies[:, None, None] * distances / SPEED_OF_SOUND))
    return (vectors * np.sqrt(np.maximum(values, 0))[:, None]) @ vectors.transpose(0, 2, 1)


def _reflection_for(rt60: float, distances: np.ndarray, bounces: np.ndarray, gains: np.ndarray) -> float:
    """Bisect for the walls whose echoes decay in `rt60` seconds."""
    echoes = np.argsort(distances)[1:]
    times = distances[echoes] / SPEED_OF_SOUND
    bounces = bounces[echoes]
    energies = (gains[echoes] / distances[echoes]) ** 2
    grid = np.linspace(0, times[-1], 400)
    arrivals = np.searchsorted(times, grid)
    low, high = 0.01, 1.0
    for _ in range(14):
        middle = (low + high) / 2
        remaining = np.cumsum((energies * middle ** (2 * bounces))[::-1])[::-1][arrivals]
        decay = 10 * np.log10(remaining / remaining[0] + 1e-30)
        first, last = np.searchsorted(-decay, np.negative(T30))
        span = slice(min(first, len(grid) - 1) - 1, last + 1)
        too_long = np.polyfit(grid[span], decay[span], 1)[0] > -60 / rt60
        low, high = (low, middle) if too_long else (middle, high)
    return middle
