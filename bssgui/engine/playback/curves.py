"""Levels, directions, who speaks and scores along a whole sound, for the timeline."""

import math
from collections.abc import Iterable

import numpy as np

from bssgui.engine.display import decibels
from bssgui.engine.snapshot import Timeline, lane_count
from bssgui.scoring.si_sdr import Tally, assign
from bssgui.separation.method import Talker
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

MOST_POINTS = 1200
SCORE_SECONDS = 2.0  # the stretch behind each point of the running score
MATCH_SECONDS = 8.0  # the stretch over which outputs are matched to talkers
UNLIKE_DB = -25  # an output with a lower SI-SDR does not carry that talker


class Curves:
    """A few numbers per chunk. One thread notes them, and another draws."""

    def __init__(self, setup: Setup, chunks: int, seconds: float) -> None:
        self.stride = math.ceil(chunks / MOST_POINTS)  # chunks per point
        self.version = 0
        self._seconds = seconds  # per chunk
        self._outputs = setup.outputs
        self._scored = 1 if Trait.EXTRACTS in setup.settings.info.traits else setup.outputs
        points = math.ceil(chunks / self.stride)
        self._power = np.full((points * self.stride, lane_count(setup)), np.nan, np.float32)
        self._azimuths = np.full((points, setup.outputs), np.nan, np.float32)
        self._speaking = np.zeros((points, setup.outputs), bool)
        self._tally = Tally(setup.rate, steps_per_second=round(1 / seconds))  # stays empty without references

    def note_mixture(self, index: int, mixture: np.ndarray) -> None:
        self._power[index, 0] = np.mean(mixture**2)
        self.version += 1

    def note(self, index: int, lanes: np.ndarray, references: np.ndarray | None) -> None:
        """Chunks come in order, but may start again from any earlier one."""
        self._power[index] = np.einsum("nl,nl->l", lanes, lanes) / len(lanes)
        if references is not None:
            self._tally.rewind(index)
            self._tally.add(references, lanes[:, 1 : 1 + self._scored], lanes[:, 0])
        self.version += 1

    def note_talkers(self, index: int, talkers: Iterable[Talker]) -> None:
        point = index // self.stride
        self._azimuths[point] = np.nan
        self._speaking[point] = False
        for talker in talkers:
            self._azimuths[point, talker.output] = np.nan if talker.azimuth is None else talker.azimuth
            self._speaking[point, talker.output] = talker.speaking

    def match(self, now: float) -> tuple[int | None, ...]:
        """The talker that each output carries around `now`, or else overall; empty without references."""
        if not self._tally.samples:
            return ()
        end = min(max(MATCH_SECONDS, now), self._tally.seconds)
        scores = np.maximum(self._tally.pairwise(end - MATCH_SECONDS, end), self._tally.pairwise())[:, :-1]
        talkers: list[int | None] = [None] * self._outputs
        for talker, output in enumerate(assign(np.maximum(scores, UNLIKE_DB))):
            if output >= 0 and scores[talker, output] > UNLIKE_DB:
                talkers[output] = talker
        return tuple(talkers)

    def timeline(self, talkers: tuple[int | None, ...]) -> Timeline:
        power = self._power.reshape(len(self._azimuths), self.stride, -1)
        with np.errstate(invalid="ignore"):
            levels = decibels(np.nansum(power, 1) / np.isfinite(power).sum(1))
        step = self.stride * self._seconds
        ends = np.arange(1, len(levels) + 1) * step
        scores = self._scores(ends - SCORE_SECONDS, ends, talkers) if talkers else None
        if scores is not None:
            scores[ends - step >= self._tally.seconds] = np.nan
        return Timeline(
            ends - step / 2,
            levels,
            self._azimuths.copy(),
            scores,
            talkers,
            self._speaking.copy(),
            self._likest(),
        )

    def region_scores(self, start: float, end: float) -> tuple[float | None, ...]:
        """Each output's SI-SDR improvement over a stretch; empty until all of it has been noted."""
        if not self._tally.samples or end > self._tally.seconds + self._seconds:
            return ()
        scores = self._scores(np.array([start]), np.array([end]), self.match(end))[0]
        return tuple(None if math.isnan(score) else round(float(score), 2) for score in scores)

    def _likest(self) -> tuple[int | None, ...]:
        if not self._tally.samples:
            return ()
        scores = self._tally.pairwise()[:, :-1]
        return tuple(int(column.argmax()) if column.max() > UNLIKE_DB else None for column in scores.T)

    def _scores(self, starts: np.ndarray, ends: np.ndarray, talkers: tuple[int | None, ...]) -> np.ndarray:
        """(stretches, outputs)."""
        order = np.array([talkers.index(one) if one in talkers else -1 for one in range(self._tally.talkers)])
        scores = np.full((len(starts), self._outputs), np.nan)
        scores[:, order[order >= 0]] = self._tally.stretches(starts, ends, order)[1][:, order >= 0]
        return scores
