"""Levels, directions and scores along a whole sound, for the timeline."""

from __future__ import annotations

import math

import numpy as np

from bssgui.engine.display import decibels
from bssgui.engine.snapshot import Timeline
from bssgui.scoring.si_sdr import SILENT_DB, share_to_db
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

MOST_POINTS = 1200
SCORE_SECONDS = 2.0  # the stretch behind each point of the running score
MATCH_SECONDS = 8.0  # the stretch over which outputs are matched to talkers


class Curves:
    """A few numbers per chunk. One thread notes them, and another draws."""

    def __init__(self, setup: Setup, chunks: int, seconds: float, talkers: int) -> None:
        self.stride = math.ceil(chunks / MOST_POINTS)  # chunks per point
        self.version = 0
        self._seconds = seconds  # per chunk
        self._scored = (
            1 if Trait.EXTRACTS in setup.settings.info.traits else setup.outputs
        )  # "the rest" is nobody
        points, lanes = math.ceil(chunks / self.stride), setup.outputs + 1
        self._power = np.full((points * self.stride, lanes), np.nan, np.float32)
        self._azimuths = np.full((points, setup.outputs), np.nan, np.float32)
        # Sums of products of the references and the lanes, from which any stretch's SI-SDR follows.
        self._sums = np.zeros((points * self.stride, talkers + lanes, talkers + lanes)) if talkers else None
        self._talkers = talkers

    def note_mixture(self, index: int, mixture: np.ndarray) -> None:
        self._power[index, 0] = np.mean(mixture**2)
        self.version += 1

    def note(self, index: int, lanes: np.ndarray, references: np.ndarray | None) -> None:
        self._power[index] = np.einsum("nl,nl->l", lanes, lanes) / len(lanes)
        if self._sums is not None and references is not None:
            signals = np.hstack([references, lanes], dtype=float)
            self._sums[index] = signals.T @ signals
        self.version += 1

    def note_azimuths(self, index: int, azimuths: tuple[float | None, ...] | None) -> None:
        if azimuths:
            self._azimuths[index // self.stride] = np.array(azimuths, float)

    def match(self, now: float) -> tuple[int | None, ...]:
        """The talker that each output carries around `now`; empty without references."""
        if self._sums is None:
            return ()
        from scipy.optimize import linear_sum_assignment

        span = round(MATCH_SECONDS / self._seconds)
        end = max(span, round(now / self._seconds))
        sums = self._sums[end - span : end].sum(0)
        talkers: list[int | None] = [None] * self._azimuths.shape[1]
        if sums.any():
            scores = self._si_sdr(sums)[:, 1 : 1 + self._scored]
            for talker, output in zip(*linear_sum_assignment(scores, maximize=True), strict=True):
                talkers[output] = int(talker)
        return tuple(talkers)

    def timeline(self, talkers: tuple[int | None, ...]) -> Timeline:
        power = self._power.reshape(len(self._azimuths), self.stride, -1)
        with np.errstate(invalid="ignore"):
            levels = decibels(np.nansum(power, 1) / np.isfinite(power).sum(1))
        times = (np.arange(len(levels)) + 0.5) * self.stride * self._seconds
        return Timeline(times, levels, self._azimuths.copy(), self._scores(talkers), talkers)

    def _scores(self, talkers: tuple[int | None, ...]) -> np.ndarray | None:
        if self._sums is None:
            return None
        span = round(SCORE_SECONDS / self._seconds)
        ends = np.arange(1, len(self._azimuths) + 1) * self.stride
        running = np.concatenate([np.zeros_like(self._sums[:1]), self._sums.cumsum(0)])
        sums = running[ends] - running[np.maximum(ends - span, 0)]
        ratios, energy = self._si_sdr(sums), sums.diagonal(axis1=1, axis2=2)
        known = np.trace(self._sums[ends - self.stride], axis1=1, axis2=2) > 0
        heard = known[:, None] & (energy > energy.max(0) * 10 ** (SILENT_DB / 10))
        scores = np.full(self._azimuths.shape, np.nan)
        for output, talker in enumerate(talkers):
            if talker is not None:
                gain = ratios[:, talker, output + 1] - ratios[:, talker, 0]
                scores[:, output] = np.where(heard[:, talker], gain, np.nan)
        return scores

    def _si_sdr(self, sums: np.ndarray) -> np.ndarray:
        """(..., talkers, lanes)."""
        energy, count = sums.diagonal(axis1=-2, axis2=-1), self._talkers
        both = energy[..., :count, None] * energy[..., None, count:]
        return share_to_db(sums[..., :count, count:] ** 2 / np.maximum(both, np.finfo(float).tiny))
