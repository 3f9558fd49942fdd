"""Everything that is reported about one variant's outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bssgui.scoring.bss_eval import BssEval
from bssgui.scoring.si_sdr import STEPS_PER_SECOND, Tally

CURVE_SECONDS = 2  # each point of a curve scores this much audio, centred on it
CURVE_POINTS = 900  # at most; a long file gets longer stretches
BEFORE_SECONDS = 5  # the level to recover is the mean over this long before the move
RECOVERED_DB = 3  # how near to that level counts as recovered


@dataclass(frozen=True)
class Recovery:
    """After the move at `time`, the score took `seconds` to come back to about `before` dB.

    `seconds` is infinite if it never did, and NaN if there was no separation to lose.
    """

    time: float
    before: float
    seconds: float


@dataclass(frozen=True)
class Scores:
    """In dB, with NaN where a talker is silent or has no output."""

    order: np.ndarray  # (talkers,) the output that carries each, or -1
    judged: np.ndarray  # (talkers,) bool: who counts in a mean; for extraction, only the extracted talker
    edges: np.ndarray  # (segments + 1,) seconds
    segment_si_sdr: np.ndarray  # (segments, talkers)
    segment_si_sdri: np.ndarray
    times: np.ndarray  # (points,) seconds
    curve: np.ndarray  # (points, talkers) SI-SDRi
    si_sdri: np.ndarray  # (talkers,), like the next two, over the whole file
    isdr: np.ndarray
    isir: np.ndarray
    recoveries: tuple[Recovery, ...]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(..., talkers) -> (...), over the judged talkers who have a score."""
        return _mean(values[..., self.judged])


class Scorer:
    """Is fed the outputs as they come, in memory that hardly grows."""

    def __init__(self, rate: int, talkers: int, outputs: int, extraction: bool) -> None:
        self._tally = Tally(rate)
        self._bss_eval = BssEval(talkers, outputs)
        self._extraction = extraction

    def add(self, references: np.ndarray, outputs: np.ndarray, mixture: np.ndarray) -> None:
        """Append aligned blocks: (samples, talkers), (samples, outputs) and (samples,)."""
        self._tally.add(references, outputs, mixture)
        self._bss_eval.add(references, outputs, mixture)

    def order(self) -> np.ndarray:
        """(talkers,) the output that has carried each so far, or -1."""
        tally = self._tally
        if not self._extraction or tally.talkers == 2:  # of two talkers, "the rest" is the other one
            return tally.match()
        scores = tally.pairwise()
        return np.where(np.arange(tally.talkers) == np.argmax(scores[:, 0] - scores[:, -1]), 0, -1)

    def scores(self, moves: Sequence[float]) -> Scores:
        """`moves` are the times at which someone moved."""
        tally, order = self._tally, self.order()
        judged = order == 0 if self._extraction else order >= 0
        edges = np.append(np.arange(max(1, round(tally.seconds))), tally.seconds)
        step = max(0.5, np.ceil(tally.seconds / CURVE_POINTS * 2) / 2)
        times, reach = np.arange(0, tally.seconds, step), max(CURVE_SECONDS / 2, step)
        starts = sorted({time for time in moves if 0 < time < tally.seconds})
        ends = [*starts[1:], tally.seconds]
        return Scores(
            order,
            judged,
            edges,
            *tally.stretches(edges[:-1], edges[1:], order),
            times,
            tally.stretches(times - reach, times + reach, order)[1],
            tally.improvement(0, None, order),
            *self._bss_eval.improvements(order),
            tuple(_recovery(tally, order, judged, *span) for span in zip(starts, ends, strict=False)),
        )


def _recovery(tally: Tally, order: np.ndarray, judged: np.ndarray, move: float, until: float) -> Recovery:
    """The wait until the first good stretch that begins after the move, and before `until`."""

    def level(starts: np.ndarray) -> np.ndarray:
        return _mean(tally.stretches(starts, starts + CURVE_SECONDS, order)[1][:, judged])

    step = 1 / STEPS_PER_SECOND
    before = float(
        _mean(level(np.arange(max(0, move - BEFORE_SECONDS), move - CURVE_SECONDS + step / 2, step)))
    )
    waits = np.arange(0, min(until, tally.seconds - CURVE_SECONDS + step) - move, step)
    if not before > RECOVERED_DB or not len(waits):
        return Recovery(move, before, np.nan)
    recovered = waits[level(move + waits) >= before - RECOVERED_DB]
    return Recovery(move, before, float(recovered[0]) if len(recovered) else np.inf)


def _mean(values: np.ndarray) -> np.ndarray:
    """Along the last axis, of what is not NaN; NaN if that is nothing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, -1) / np.isfinite(values).sum(-1)
