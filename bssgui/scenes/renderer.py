"""The sound of a scene, made on demand: any stretch, in any order, always the same.

Time is cut into steps. The sound that a source makes around each step goes through the response of
the place where it then is, and fades into the next step's, so that no move can click and every echo
rings out from where it was made. Steps are convolved a chunk at a time, and the chunks overlap-added.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import fft

from bssgui.errors import InputError
from bssgui.scenes.acoustics import Acoustics
from bssgui.scenes.scene import Scene
from bssgui.scenes.sounds import dry_sound

STEP_SECONDS = 0.032
STEPS_PER_CHUNK = 4
GRID = 0.01  # metres; places are rounded to it, so that a slow walk needs fewer responses
LEVEL = 0.025  # RMS at mic 1 of a source whose level_db is 0
LOWEST_HZ = 40.0  # image sources pile up at 0 Hz, as no real room's echoes do
KEPT_SECONDS = 3.0  # of rendered chunks, so that reading the same stretch again is free
BLOCK = 1 << 15

Place = tuple[float, float, float]


class Renderer:
    """Reads like a `Recording`. Threads may share one, and a pickled one starts anew from its scene."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.name, self.rate, self.channels = scene.title, scene.rate, len(scene.array)
        self.samples = round(scene.seconds * scene.rate)
        self.seconds = self.samples / self.rate
        self._sounds = [
            dry_sound(source.voice, self.rate, (scene.seed, index))
            for index, source in enumerate(scene.sources)
        ]
        acoustics = Acoustics(scene.room, scene.rt60, scene.microphones, self.rate)
        self._step = round(STEP_SECONDS * self.rate)
        self._chunk = STEPS_PER_CHUNK * self._step
        self._size = fft.next_fast_len(
            self._chunk + acoustics.length + round(self.rate / LOWEST_HZ), real=True
        )
        self._transfer = _transfers(acoustics, self._size, self.rate, kept=3 * len(scene.sources) + 8)
        # (steps + 1, chunk): how much of each sample belongs to each step. Every column sums to 1.
        apart = np.arange(self._chunk) / self._step - np.arange(STEPS_PER_CHUNK + 1)[:, None]
        self._fades = (np.cos(np.pi / 2 * apart) ** 2 * (np.abs(apart) < 1)).astype(np.float32)
        self._gains = [self._gain(index) for index in range(len(scene.sources))]
        self._chunks: dict[int, np.ndarray] = {}
        self._lock = threading.Lock()

    def read(self, start: int, count: int) -> np.ndarray:
        """The mixture, (count, channels) float32, with zeros before the start and after the end."""
        return self.render(start, count)[0]

    def images(self, start: int, count: int) -> np.ndarray:
        """Each of the scene's sources as mic 1 hears it, (count, talkers + noises)."""
        return self.render(start, count)[1]

    def references(self, start: int, count: int) -> np.ndarray:
        """The talkers' images, (count, talkers)."""
        return self.images(start, count)[:, : len(self.scene.talkers)]

    def render(self, start: int = 0, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`read` and `images` at once; by default of the whole scene."""
        count = self.samples - start if count is None else count
        rows = np.zeros((self.channels + len(self._sounds), count), np.float32)
        first, last = max(start, 0), min(start + count, self.samples)
        chunks = range(max(0, (first - self._size) // self._chunk + 1), math.ceil(last / self._chunk))
        with self._lock:
            for index in chunks if first < last else ():
                origin = index * self._chunk
                low, high = max(first, origin), min(last, origin + self._size)
                rows[:, low - start : high - start] += self._kept(index)[:, low - origin : high - origin]
        return np.ascontiguousarray(rows[: self.channels].T), np.ascontiguousarray(rows[self.channels :].T)

    def blocks(self, size: int = BLOCK) -> Iterator[np.ndarray]:
        """All of the mixture, as (size, channels) arrays; the last may be shorter."""
        return (self.read(start, min(size, self.samples - start)) for start in range(0, self.samples, size))

    def drag(self, source: int, x: float, y: float, sample: int) -> None:
        """Move one of the scene's sources to (x, y) for good, changing nothing before `sample`.

        It is there within two steps. `scene` then holds the path, and renders what was heard.
        """
        if not 0 <= source < len(self._sounds):
            raise InputError(f"source {source + 1} cannot be moved: the scene has {len(self._sounds)}")
        step = max(0, math.ceil(sample / self._step))
        with self._lock:
            moved = self.scene.sources[source].diverted(self._time(step), self._time(step + 1), x, y)
            self.scene = self.scene.with_source(source, moved)
            self._chunks = {
                index: rows for index, rows in self._chunks.items() if index < step // STEPS_PER_CHUNK
            }

    def close(self) -> None:
        with self._lock:
            self._chunks.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scene,)

    def _kept(self, index: int) -> np.ndarray:
        rows = self._chunks.pop(index, None)
        self._chunks[index] = rows = self._render_chunk(index) if rows is None else rows
        if len(self._chunks) * self._chunk > KEPT_SECONDS * self.rate + self._size:
            del self._chunks[next(iter(self._chunks))]
        return rows

    def _render_chunk(self, index: int) -> np.ndarray:
        """All that is heard of the sound made in one chunk: (channels + sources, size)."""
        spectra = np.zeros((self.channels + len(self._sounds), self._size // 2 + 1), np.complex64)
        for number, (source, sound) in enumerate(zip(self.scene.sources, self._sounds, strict=True)):
            first = index * self._chunk + round(source.offset * self.rate)
            dry = self._gains[number] * sound[np.arange(first, first + self._chunk) % len(sound)]
            places = [self._place(number, index * STEPS_PER_CHUNK + step) for step in range(len(self._fades))]
            for place in dict.fromkeys(places):
                share = self._fades[[other == place for other in places]].sum(0)
                wet = self._transfer(place) * fft.rfft(dry * share, self._size)
                spectra[: self.channels] += wet
                spectra[self.channels + number] += wet[0]
        rows = fft.irfft(spectra, self._size)
        hiss = np.random.default_rng([self.scene.seed, index, 1]).standard_normal(
            (self.channels, self._chunk), "f"
        )
        rows[: self.channels, : self._chunk] += LEVEL * 10 ** (self.scene.sensor_noise_db / 20) * hiss
        return rows

    def _time(self, step: int) -> float:
        return round(step * self._step / self.rate, 6)

    def _place(self, number: int, step: int) -> Place:
        source = self.scene.sources[number]
        x, y = source.place(self._time(step))
        return round(x / GRID) * GRID, round(y / GRID) * GRID, source.height

    def _gain(self, number: int) -> float:
        """What gives a source its level at mic 1, from its first place."""
        sound = self._sounds[number]
        frames = np.resize(sound, (math.ceil(len(sound) / self._size), self._size))
        heard = fft.rfft(frames) * self._transfer(self._place(number, 0))[0]
        rms = math.sqrt(2 * np.mean(np.abs(heard) ** 2) * heard.shape[1]) / self._size
        return LEVEL * 10 ** (self.scene.sources[number].level_db / 20) / max(rms, 1e-6)


def _transfers(acoustics: Acoustics, size: int, rate: int, kept: int) -> Callable[[Place], np.ndarray]:
    """place -> (mics, bins): the room's transfer functions, high-passed. The latest are kept."""
    s = 1j * fft.rfftfreq(size, 1 / rate) / LOWEST_HZ
    high_pass = (s**2 / (s**2 + math.sqrt(2) * s + 1)).astype(np.complex64)
    return lru_cache(kept)(lambda place: fft.rfft(acoustics.responses(place), size) * high_pass)
