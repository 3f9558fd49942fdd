"""Share out each frame among the places that are active, and learn how each reaches the microphones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import frames, updates
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.levels import Levels

TOP_HZ = 8000
SPEECH_HZ = (100, 4000)
# The model works on bands that do not depend on each other: each one's top, its rounds of finding the
# powers, and how many times more seldom it learns. Speech has little of its power in the upper ones.
BANDS = ((2000, 3, 1), (TOP_HZ, 2, 2))
REACH_HZ = 24  # how far to each side a bin's neighbours count toward its power
DIRECT = 0.8  # the direct sound's part in a first guess of a covariance
RECENT_SECONDS = 0.5  # of sound, that stand for the echoes in that guess
SPECTRUM_SECONDS = 2.0
NOISE_MEMORY_SECONDS = 10.0
NOISE_PACE = 2
LOW_HZ = (150, 1000)  # where a head casts no shadow
NEAR = 8.0  # times the reference's power there, that a talker has at a mic of their own

Run = Callable[..., Iterable[Any]]  # like `map`


class Learnt(NamedTuple):
    """All that the model knows of one source. Each array begins with the tiles."""

    F: np.ndarray
    R: np.ndarray
    B: np.ndarray
    seen: np.ndarray
    spectra: np.ndarray


class Part(NamedTuple):
    """How a place takes part in a frame."""

    place: int
    activity: float
    memory: float  # in seconds of its own sound
    pace: int  # it learns from every so many frames; with 0 it is held


class Model:
    """Source 0 is the background, and source k + 1 is place k. Arrays are as in `updates`, up to `TOP_HZ`."""

    def __init__(self, setup: Setup, mics: int) -> None:
        self.setup = setup
        self.bins = min(setup.band(0, TOP_HZ).stop, setup.bins)
        count = tiles.count(self.bins)
        self.levels = Levels(setup, count)
        self.F = tiles.identity(count, mics)[:, None].copy()
        self.R = tiles.complex_zeros(count, 1, linalg.triangle(mics))
        self.R[:, :, linalg.diagonal(mics), 0] = 1
        self.B = np.zeros_like(self.R)
        self.seen = tiles.real_zeros(count, 1)
        self.spectra = tiles.real_zeros(count, 1)  # each source's usual power while it is active
        self.shares = tiles.real_zeros(count, 1)  # of the last frame
        self.ruled = np.zeros(1, np.float32)  # the part of the last frame's speech band that each one ruled
        self.mixture = self.R.copy()  # the last moment's covariance
        self.x, self.unit = tiles.complex_zeros(2, count, mics)  # the frame; the same at unit power
        self._spectrum_rate = 1 - setup.decay(SPECTRUM_SECONDS)
        self._frames = 0

        def tile(hertz: float) -> int:
            return min(tiles.count(setup.band(0, hertz).stop), count)

        edges = [0, *(tile(top) for top, _, _ in BANDS)]
        self._bands = [
            (slice(*edges[n : n + 2]), *band[1:]) for n, band in enumerate(BANDS) if edges[n] < edges[n + 1]
        ]
        self._low = slice(tile(LOW_HZ[0]) - 1, tile(LOW_HZ[1]))
        speech = np.zeros(count * LANES, np.float32)
        band = setup.band(*SPEECH_HZ)
        speech[band] = 1 / (
            setup.frequencies[band] + 200
        )  # or a dull voice would never seem to speak in a crowd
        self._speech = (speech / speech.sum()).reshape(count, LANES)
        local = setup.settings.uses("local_model")
        self._reach = max(setup.band(0, REACH_HZ).stop, 1) if local else count * LANES

    def arrange(self, places: Sequence[int | Location]) -> None:
        """The new order of the places: each is the number of an old one, or a location to start afresh at."""
        rows = [0, *(0 if isinstance(place, Location) else place + 1 for place in places)]
        for name in (*Learnt._fields, "shares"):
            setattr(self, name, getattr(self, name).take(rows, 1))
        self.ruled = self.ruled[rows]
        for index, place in enumerate(places):
            if isinstance(place, Location):
                self.restart(index, place)

    def restart(self, place: int, location: Location) -> None:
        """Forget all of a place but its location."""
        self.anchor(place, location, 1.0)
        self.seen[:, place + 1] = self.ruled[place + 1] = 0
        self.shares[:, place + 1] = 0.5
        self.spectra[:, place + 1] = self.levels.power

    def anchor(self, place: int, location: Location, share: float) -> None:
        """Move a place's covariance toward direct sound from `location`, with echoes like the last sound's."""
        kilohertz = np.arange(len(self.R) * LANES) * (self.setup.rate / self.setup.fft / 1000)
        direct = DIRECT if self.setup.settings.uses("align") else 0.0
        wave = tiles.tiled(location.wave(kilohertz))
        updates.anchor(self.F, self.R, place + 1, wave, self.mixture[:, 0], direct, share)

    def learnt(self, place: int) -> Learnt:
        """A copy of what is known of a place, or with -1 of the background."""
        return Learnt(*(getattr(self, name)[:, place + 1].copy() for name in Learnt._fields))

    def recall(self, place: int, learnt: Learnt) -> None:
        for name, values in learnt._asdict().items():
            getattr(self, name)[:, place + 1] = values

    def take(self, frame: np.ndarray) -> bool:
        """Begin on a (mics, bins) frame, and say whether it holds any sound."""
        self.x = tiles.tiled(frame[:, : self.bins])
        if not self.x[:4].any():
            self.levels.interrupt()
            self.ruled[:] = 0
            return False
        self.levels.take(self.x, self.unit)
        self._frames += 1
        if self._frames % 2:
            forget = self.setup.decay(RECENT_SECONDS / 2)
            spatial.accumulate(self.mixture, self.unit, np.ones((1, len(self.x), LANES), np.float32), forget)
        return True

    def separate(self, parts: Sequence[Part], mics: Sequence[Sequence[int]], run: Run = map) -> np.ndarray:
        """Share out the frame among the background and these places, and learn from it.

        For each list of `mics`, which has one for each of those sources, returns them as heard there:
        (lists, 1 + parts, bins). `run` maps a function over the bands, perhaps on several threads.
        """
        rows = np.array([0, *(part.place + 1 for part in parts)])
        priors = np.sqrt([1.0, *(part.activity for part in parts)])
        frames_a_second = self.setup.rate / self.setup.hop
        memories = frames_a_second * np.array([NOISE_MEMORY_SECONDS, *(part.memory for part in parts)])
        paces = np.array([NOISE_PACE if parts else 1, *(part.pace for part in parts)])
        levels, references = self.levels, np.array(mics, np.int64).reshape(-1, len(rows))
        counts = levels.above * self._speech

        def in_band(band: tuple[slice, int, int]) -> tuple[np.ndarray, np.ndarray]:
            at, rounds, slower = band
            sources = self.F[at], self.R[at], self.B[at], self.seen[at], self.spectra[at], self.shares[at]
            frame = self.x[at], self.unit[at], levels.power[at], levels.noise[at], counts[at]
            plan = rows, priors, memories, paces * slower, references
            steps = rounds if len(parts) > 1 else 2
            return frames.separate(
                *sources, *frame, *plan, steps, self._reach, self._spectrum_rate, self._frames
            )

        ruled, images = zip(*run(in_band, self._bands), strict=True)
        self.ruled = sum(ruled[1:], ruled[0])
        levels.correct()
        return tiles.untiled(np.concatenate(images), self.bins)

    def filters(self, places: Sequence[int], weights: Sequence[float], mic: int) -> np.ndarray:
        """Linear filters, (tiles, 1 + places, mics), for the background and those places at their usual powers."""
        rows = np.array([0, *(place + 1 for place in places)])
        scales = np.array([1.0, *weights], np.float32)[:, None, None]
        v = np.ascontiguousarray(self.spectra.swapaxes(0, 1)[rows]) * scales + np.float32(1e-30)
        return updates.filters(self.R, rows, v / v.sum(0) + np.float32(1e-6), self.F.shape[2], mic)

    def own_mics(self, reference: int) -> list[int]:
        """For each place, a mic that hears it far better than the reference does, or else the reference."""
        heard = self.R[self._low, 1:, linalg.diagonal(self.F.shape[2]), 0].sum((0, 3))
        return np.where(heard.max(1) > NEAR * heard[:, reference], heard.argmax(1), reference).tolist()
