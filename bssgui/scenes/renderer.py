"""The sound of a scene, made on demand: any stretch, in any order, always the same.

Time is cut into steps. The sound that a source makes around each step goes through the response of
the place where it then is, and fades into the next step's, so that no move can click and every echo
rings out from where it was made. Steps are convolved a chunk at a time, and the chunks overlap-added.
"""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from scipy import fft

from bssgui.dsp.beampattern import SPEED_OF_SOUND
from bssgui.scenes.acoustics import Acoustics, diffuse_mixing
from bssgui.scenes.scene import STEP_SECONDS, Scene, Source
from bssgui.scenes.sounds import dry_sound, noise_gains

STEPS_PER_CHUNK = 4
GRID = 0.01  # metres; places are rounded to it, so that a slow walk needs fewer responses
LEVEL = 0.025  # RMS at mic 1 of a source whose level_db is 0
LOWEST_HZ = 40.0  # image sources pile up at 0 Hz, as no real room's echoes do
FADE_SECONDS = 0.02  # at each end of a turn
KEPT_SECONDS = 3.0  # of rendered chunks, so that reading the same stretch again is free
KEPT_PLACES = 64  # enough for every source, and for the echo of a drag
KEPT_SOUNDS = 20
BLOCK = 1 << 15

type Place = tuple[float, float, float]


class Renderer:
    """Reads like a `Recording`. Threads may share one, and a pickled one starts anew from its scene."""

    def __init__(self, scene: Scene, like: Renderer | None = None) -> None:
        """What is the same in the renderer `like` is shared with it, not worked out again."""
        self.scene = scene
        self.name = scene.title
        self.rate = scene.rate
        self.channels = len(scene.array)
        self.samples = round(scene.seconds * scene.rate)
        self.seconds = self.samples / self.rate
        self._step = round(STEP_SECONDS * self.rate)
        self._chunk = STEPS_PER_CHUNK * self._step
        # (steps + 1, chunk): how much of each sample belongs to each step. Every column sums to 1.
        apart = np.arange(self._chunk) / self._step - np.arange(STEPS_PER_CHUNK + 1)[:, None]
        self._fades = (np.cos(np.pi / 2 * apart) ** 2 * (np.abs(apart) < 1)).astype(np.float32)
        key = (scene.room, scene.rt60, scene.microphones, scene.rate)
        self._room: _Room = like._room if like and like._room.key == key else _Room(key, self._chunk)
        self._size = self._room.size
        self._sounds = [
            self._room.levelled(source.voice, (scene.seed, number), self._place(source, 0))
            for number, source in enumerate(scene.sources)
        ]
        self._chunks: dict[tuple[int, int, bool], np.ndarray] = {}  # by index, mic and `early`
        self._lock = threading.Lock()

    def edited(self, scene: Scene) -> Renderer:
        """The renderer of another scene, made at once if only its paths differ."""
        new = Renderer(scene, self)
        if _without_moves(scene) == _without_moves(self.scene):
            moved = [
                pair for pair in zip(self.scene.sources, scene.sources, strict=True) if pair[0] != pair[1]
            ]
            with self._lock:
                chunks = list(self._chunks.items())
            for (index, mic, early), rows in chunks:
                if all(self._places(old, index) == self._places(now, index) for old, now in moved):
                    new._chunks[index, mic, early] = rows
        return new

    def read(self, start: int, count: int) -> np.ndarray:
        """The mixture, (count, channels) float32, with zeros before the start and after the end."""
        return self.render(start, count)[0]

    def images(self, start: int, count: int, mic: int = 0) -> np.ndarray:
        """Each of the scene's sources as one microphone hears it, (count, talkers + noises)."""
        return self.render(start, count, mic)[1]

    def references(self, start: int, count: int, mic: int = 0, early: bool = False) -> np.ndarray:
        """The talkers' images, (count, talkers)."""
        return self.render(start, count, mic, early)[1][:, : len(self.scene.talkers)]

    def render(
        self, start: int = 0, count: int | None = None, mic: int = 0, early: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """`read` and `images` at once; by default of the whole scene.

        With `early`, the images hold only the direct sound and the 50 ms after it. The mixture is the same.
        """
        count = self.samples - start if count is None else count
        rows = np.zeros((self.channels + len(self._sounds), count), np.float32)
        first, last = max(start, 0), min(start + count, self.samples)
        chunks = range(max(0, (first - self._size) // self._chunk + 1), math.ceil(last / self._chunk))
        with self._lock:
            for index in chunks if first < last else ():
                origin = index * self._chunk
                low, high = max(first, origin), min(last, origin + self._size)
                chunk = self._kept(index, mic, early)
                rows[:, low - start : high - start] += chunk[:, low - origin : high - origin]
        return np.ascontiguousarray(rows[: self.channels].T), np.ascontiguousarray(rows[self.channels :].T)

    def blocks(self, size: int = BLOCK) -> Iterator[np.ndarray]:
        """All of the mixture, as (size, channels) arrays; the last may be shorter."""
        return (self.read(start, min(size, self.samples - start)) for start in range(0, self.samples, size))

    def close(self) -> None:
        with self._lock:
            self._chunks.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scene,)

    def _kept(self, index: int, mic: int, early: bool) -> np.ndarray:
        rows = self._chunks.pop((index, mic, early), None)
        if rows is None:
            rows = self._render_chunk(index, mic, early)
        self._chunks[index, mic, early] = rows
        if len(self._chunks) * self._chunk > KEPT_SECONDS * self.rate + self._size:
            del self._chunks[next(iter(self._chunks))]
        return rows

    def _render_chunk(self, index: int, mic: int, early: bool) -> np.ndarray:
        """All that is heard of the sound made in one chunk: (channels + sources, size)."""
        spectra = np.zeros((self.channels + len(self._sounds), self._size // 2 + 1), np.complex64)
        for number, (source, (sound, gain)) in enumerate(zip(self.scene.sources, self._sounds, strict=True)):
            samples = np.arange(index * self._chunk, (index + 1) * self._chunk)
            gate = _gate(source, samples / self.rate)
            if not gate.any():
                continue
            dry = sound[(samples + round(source.offset * self.rate)) % len(sound)]
            dry = dry * (gain * _amplitude(source.level_db)) * gate
            places = self._places(source, index)
            for place in dict.fromkeys(places):
                share = self._fades[[other == place for other in places]].sum(0)
                spectrum = fft.rfft(dry * share, self._size)
                spectra[: self.channels] += self._room.transfer(place, False) * spectrum
                spectra[self.channels + number] += self._room.transfer(place, early)[mic] * spectrum
        if self.scene.diffuse_noise_db is not None:
            white = fft.rfft(self._white_noise(index, stream=2), self._size)
            diffuse = np.einsum("mnf,nf->mf", self._room.diffusion, white)
            spectra[: self.channels] += _amplitude(self.scene.diffuse_noise_db) * diffuse
        rows = fft.irfft(spectra, self._size)
        hiss = self._white_noise(index, stream=1)
        rows[: self.channels, : self._chunk] += _amplitude(self.scene.sensor_noise_db) * hiss
        return rows

    def _white_noise(self, chunk: int, stream: int) -> np.ndarray:
        """(channels, chunk), independent of every other chunk and stream."""
        random = np.random.default_rng([self.scene.seed, chunk, stream])
        return random.standard_normal((self.channels, self._chunk), np.float32)

    def _places(self, source: Source, chunk: int) -> list[Place]:
        return [self._place(source, chunk * STEPS_PER_CHUNK + step) for step in range(len(self._fades))]

    def _place(self, source: Source, step: int) -> Place:
        x, y = source.place(step * self._step / self.rate)
        return round(x / GRID) * GRID, round(y / GRID) * GRID, source.height


class _Room:
    """The costly part of rendering, which stays the same when a path changes."""

    def __init__(self, key: tuple[Any, ...], chunk: int) -> None:
        self.key = key
        self._acoustics = Acoustics(*key)
        self._rate = rate = key[-1]
        self.size = fft.next_fast_len(chunk + self._acoustics.length + round(rate / LOWEST_HZ), real=True)
        s = 1j * fft.rfftfreq(self.size, 1 / rate) / LOWEST_HZ
        self._high_pass = (s**2 / (s**2 + math.sqrt(2) * s + 1)).astype(np.complex64)
        self.transfer = lru_cache(KEPT_PLACES)(self._transfer)
        self.levelled = lru_cache(KEPT_SOUNDS)(self._levelled)

    @cached_property
    def diffusion(self) -> np.ndarray:
        """(mics, mics, bins): turns white noises into diffuse pink noise with an RMS of 1 at each mic."""
        microphones = np.array(self.key[2])
        frequencies = fft.rfftfreq(self.size, 1 / self._rate)
        colour = noise_gains("pink", frequencies) * self._high_pass
        colour /= np.sqrt(np.mean(np.abs(colour) ** 2))
        delay = 1 / LOWEST_HZ + np.linalg.norm(np.ptp(microphones, axis=0)) / SPEED_OF_SOUND  # to be causal
        mixing = diffuse_mixing(microphones, frequencies).transpose(1, 2, 0)
        return np.ascontiguousarray(mixing * colour * np.exp(-2j * np.pi * frequencies * delay), np.complex64)

    def _transfer(self, place: Place, early: bool) -> np.ndarray:
        """(mics, bins), high-passed."""
        respond = self._acoustics.early_responses if early else self._acoustics.responses
        return fft.rfft(respond(place), self.size) * self._high_pass

    def _levelled(self, voice: str, seed: tuple[int, int], place: Place) -> tuple[np.ndarray, float]:
        """A voice, and the gain that gives it an RMS of 1 at mic 1 from `place`."""
        sound = dry_sound(voice, self._rate, seed)
        frames = np.resize(sound, (math.ceil(len(sound) / self.size), self.size))
        heard = fft.rfft(frames) * self.transfer(place, False)[0]
        rms = math.sqrt(2 * np.mean(np.abs(heard) ** 2) * heard.shape[1]) / self.size
        return sound, 1 / max(rms, 1e-6)


def _gate(source: Source, times: np.ndarray) -> np.ndarray:
    """1 within its turns and 0 outside, with a short fade inside each end."""
    gate = np.zeros(len(times), np.float32)
    for start, end in source.turns_within(times[0], times[-1]):
        gate += np.clip(np.minimum(times - start, end - times) / FADE_SECONDS, 0, 1)
    return gate


def _without_moves(scene: Scene) -> list[object]:
    firsts = [replace(source, path=((0, *source.place(0)),)) for source in scene.sources]
    return [firsts, vars(scene) | {"talkers": None, "noises": None}]


def _amplitude(decibels: float) -> float:
    return LEVEL * 10 ** (decibels / 20)
