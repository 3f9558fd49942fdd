"""Share out each frame among the places that are active, and learn how each reaches the microphones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import updates, variances
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.levels import Levels

TOP_HZ = 8000
SPEECH_HZ = (150, 4000)
REACH_HZ = 16  # how far to each side a bin's neighbours count toward its power
ROUNDS = 3
NOISE_MEMORY_SECONDS = 10.0
STEP = 0.8
PRIOR_FRAMES = 6.0  # that a first guess of a covariance counts for
RECENT_SECONDS = 0.5
DIRECT = 0.7  # the direct sound's part in that guess
DOUBT = 0.1
LEAST = 0.1
STRIDE = 1
NOISE_WEIGHT = 1.0
SPECTRUM_SECONDS = 2.0
LOW_HZ = (150, 1000)  # where a head casts no shadow
NEAR = 8.0  # times the reference's power there, at a talker's own mic
PE = 0.5


class Learnt(NamedTuple):
    """All that the model knows of one source."""

    F: np.ndarray
    R: np.ndarray
    B: np.ndarray
    seen: np.ndarray
    spectra: np.ndarray

    @property
    def mics(self) -> int:
        return self.F.shape[1]


class Model:
    """Source 0 is the background, and source k + 1 is place k. Arrays are tiled, up to `TOP_HZ`."""

    def __init__(self, setup: Setup, mics: int, threads: int = 1) -> None:
        self.setup = setup
        self.bins = min(setup.band(0, TOP_HZ).stop + 1, setup.bins)
        count = tiles.count(self.bins)
        self.levels = Levels(setup, count)
        self.F = tiles.identity(count, mics)[None]
        self.R = tiles.complex_zeros(1, count, linalg.triangle(mics))
        self.R[:, :, linalg.diagonal(mics), 0] = 1
        self.B = np.zeros_like(self.R)
        self.seen = tiles.real_zeros(1, count)
        self.shares = tiles.real_zeros(1, count)  # of the last frame
        self.ruled = np.zeros(1, np.float32)  # the part of the last frame's speech band
        self.mixture = self.R[0, :, None].copy()  # the last moment's covariance, (tiles, 1, triangle)
        self.spectra = tiles.real_zeros(1, count)  # each source's usual power while it is active
        self.v = tiles.real_zeros(1, count)  # and its power in this frame, as a part of the mixture's
        self.x, self.unit = tiles.complex_zeros(2, count, mics)  # the frame, and the same at unit power
        self._noise, self._above = tiles.real_zeros(2, count)
        self._spectrum_rate = 1 - setup.decay(SPECTRUM_SECONDS)
        self._low = tuple(tiles.count(setup.band(0, hz).stop) for hz in LOW_HZ)
        self._frames = 0
        self._reach = max(setup.band(0, REACH_HZ).stop, 1)
        speech = setup.band(*SPEECH_HZ)
        self._speech = speech.start // LANES, min(tiles.count(speech.stop), count)
        self._ones = tiles.real_zeros(1, count) + 1

    def arrange(self, places: Sequence[int | Location]) -> None:
        """The new order of the places: each is the number of an old one, or a location to start afresh at."""
        rows = [0, *(0 if isinstance(place, Location) else place + 1 for place in places)]
        self.F, self.R, self.B = self.F[rows], self.R[rows], self.B[rows]
        self.seen, self.shares, self.ruled = self.seen[rows], self.shares[rows], self.ruled[rows]
        self.spectra, self.v = self.spectra[rows], self.v[rows]
        for row, place in enumerate(places, 1):
            if isinstance(place, Location):
                self._start(row, place)

    def learnt(self, place: int) -> Learnt:
        """A copy of what is known of a place, or with -1 of the background."""
        return Learnt(*(getattr(self, name)[place + 1].copy() for name in Learnt._fields))

    def recall(self, place: int, learnt: Learnt) -> None:
        for name, values in learnt._asdict().items():
            getattr(self, name)[place + 1] = values

    def take(self, frame: np.ndarray) -> bool:
        """Begin on a (mics, bins) frame, and say whether it holds any sound."""
        self.x = tiles.tiled(frame[:, : self.bins])
        self.ruled[:] = 0
        if not self.x[:4].any():
            self.levels.interrupt()
            return False
        self.unit, self._noise, self._above = self.levels.take(self.x)
        spatial.accumulate(self.mixture, self.unit, self._ones, self.setup.decay(RECENT_SECONDS))
        return True

    def explain(self, places: Sequence[int], activities: Sequence[float], memories: Sequence[float]) -> None:
        """Find the powers of these places in the frame, and learn from it. Memories are in seconds."""
        rows = _rows(places)
        priors = np.array([1.0, *activities]) ** PE
        v = variances.guess(self.shares, rows, priors, self._noise, DOUBT, LEAST)
        p, inverse = np.empty_like(self.unit), np.empty_like(self.R[0])
        for left in reversed(range(ROUNDS if places else 2)):
            terms = updates.weigh(self.R, rows, v, self.unit, p, inverse)
            if not left:
                self._learn(rows, v, terms[1], p, inverse, (NOISE_MEMORY_SECONDS, *memories))
            noise = variances.refine(v, self._pooled(terms, self._reach if left else 1))
            if left == (ROUNDS if places else 2) - 1:
                self.levels.correct(noise)
        self.ruled = variances.share_out(v, rows, self._above, self.shares, *self._speech)
        variances.follow(self.spectra, rows, v, self.levels.power, self._spectrum_rate)
        self.v[rows] = v

    def images(self, places: Sequence[int], reference: int, mics: Sequence[int] = ()) -> np.ndarray:
        """The background and those places in the frame, at the reference or their own `mics`: (1 + places, bins)."""
        rows = _rows(places)
        references = np.array([reference, *(mics or [reference] * len(places))])
        return tiles.untiled(updates.images(self.R, rows, self.v[rows], self.x, references), self.bins)

    def filters(self, places: Sequence[int], weights: Sequence[float], mic: int) -> np.ndarray:
        """Linear filters for the background and those places, at their usual powers: (tiles, 1 + places, mics)."""
        rows = _rows(places)
        v = self.spectra[rows] * np.array([NOISE_WEIGHT, *weights], np.float32)[:, None, None] + np.float32(
            1e-30
        )
        v = v / v.sum(0) + np.float32(1e-6)
        return updates.filters(self.R, rows, v, self.F.shape[2], np.full(len(rows), mic))

    def own_mics(self, places: Sequence[int], reference: int) -> list[int]:
        """For each place, a mic that hears it far better than the reference does, or else the reference."""
        return variances.loudest_mics(
            self.R, _rows(places)[1:], self.F.shape[2], reference, *self._low, NEAR
        ).tolist()

    def _pooled(self, terms: np.ndarray, reach: int) -> np.ndarray:
        """Summed over neighbouring bins, or without the local model over all of them."""
        if not self.setup.settings.uses("local_model"):
            return np.broadcast_to(terms.mean((2, 3), keepdims=True), terms.shape).copy()
        return spatial.smooth(terms.reshape(-1, *terms.shape[2:]), reach).reshape(terms.shape)

    def _learn(
        self,
        rows: np.ndarray,
        v: np.ndarray,
        terms: np.ndarray,
        p: np.ndarray,
        inverse: np.ndarray,
        memories: Sequence[float],
    ) -> None:
        self._frames += 1
        for k, row in enumerate(rows):
            frames = max(self.setup.frames(memories[k]) / STRIDE, 3.0)
            if not self.seen[row, 0, 0]:
                self.B[row] = inverse * (np.float32(PRIOR_FRAMES) * v.sum(0))[:, None, None]
                self.seen[row] = frames if self.setup.settings.forget else 2
            source = self.F[row], self.R[row], self.B[row], self.seen[row]
            updates.steer(*source, v[k], terms[k], p, inverse, frames, STEP, self._frames % STRIDE, STRIDE)

    def _start(self, row: int, location: Location) -> None:
        """Guess a covariance: direct sound from `location`, and echoes like the last moment's sound."""
        count, mics = self.F.shape[1:3]
        kilohertz = np.arange(count * LANES) * self.setup.rate / self.setup.fft / 1000
        gains = np.sqrt(np.maximum(1 + np.array(location.levels), 1e-3))
        wave = gains * np.exp(-2j * np.pi * np.outer(kilohertz, location.delays))
        pooled = self.mixture[:, 0].mean(-1, dtype=float) @ [1, 1j]  # (tiles, triangle)
        pooled[1:-1] = (pooled[:-2] + pooled[1:-1] + pooled[2:]) / 3
        pooled /= pooled[:, linalg.diagonal(mics)].real.mean(1, keepdims=True) + 1e-30
        lower = (..., *np.tril_indices(mics))
        direct = DIRECT if self.setup.settings.uses("align") else 0.0
        R = direct * wave[:, :, None] * wave.conj()[:, None] + 1e-5 * np.eye(mics)
        R[lower] += (1 - direct) * pooled.repeat(LANES, 0)
        self.R[row] = tiles.tiled(R[lower].T)
        self.F[row] = tiles.tiled(np.linalg.cholesky(R).transpose(1, 2, 0))
        self.seen[row] = 0
        self.shares[row] = 0.5
        self.spectra[row] = self.levels.power


def _rows(places: Sequence[int]) -> np.ndarray:
    return np.array([0, *(place + 1 for place in places)])
