"""Everything that is reported about one variant's outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.scoring.bss_eval import BssEval
from bssgui.scoring.si_sdr import STEPS_PER_SECOND, Tally, assign

CURVE_SECONDS = 2  # each point of a curve scores this much audio, centred on it
CURVE_POINTS = 900  # at most; a long file gets longer stretches
CURVE_FLOOR_DB = -20  # a silent output scores -100 dB, which would swamp any mean
LEVEL_SECONDS = 5  # the level to recover is the mean over this long before the move
RECOVERED_DB = 3  # how near to that level counts as recovered
HOLD_SECONDS = 10  # for which every stretch must then stay so
STEADY_SHARE = 0.75  # of the time; if people speak less, the score follows their turns and not the move
SWAP_DB = 3  # how much better another output must carry a talker for that to be a swap


@dataclass(frozen=True)
class Recovery:
    """After the move at `time`, the score took `seconds` to come back to about `before` dB and stay there.

    `seconds` is infinite if it never did, and NaN if there was no separation to lose, or people take turns.
    """

    time: float
    before: float
    seconds: float


@dataclass(frozen=True)
class Swap:
    """After the move at `time`, `talker` is on `output`, and no longer on the one that is scored."""

    time: float
    talker: int
    output: int


@dataclass(frozen=True)
class Scores:
    """In dB, with NaN where a talker is silent. One who got no output keeps the mixture, and so 0 dB."""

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
    swaps: tuple[Swap, ...]
    _matched: _Matched = field(repr=False)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(..., talkers) -> (...), over the judged talkers who have a score."""
        return _mean(values[..., self.judged])

    def between(self, start: float, end: float) -> np.ndarray:
        """(talkers,) SI-SDRi from `start` to `end` seconds."""
        return self._matched.improvements(np.array([start]), np.array([end]))[0]


@dataclass(frozen=True)
class _Matched:
    tally: Tally  # whose output k is talker k's
    order: np.ndarray  # (talkers,) k, or -1 for a talker who is not scored

    def improvements(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """(stretches, talkers)."""
        return np.maximum(self.tally.stretches(starts, ends, self.order)[1], CURVE_FLOOR_DB)


class Scorer:
    """Is fed the outputs as they come, in memory that hardly grows. `moves` are when someone moved."""

    def __init__(
        self, rate: int, talkers: int, outputs: int, extraction: bool = False, moves: Sequence[float] = ()
    ) -> None:
        self.tally = Tally(rate)
        self._bss_eval = BssEval(talkers, outputs)
        self._extraction = extraction
        self._moves = sorted({time for time in moves if time > 0})

    def add(self, references: np.ndarray, outputs: np.ndarray, mixture: np.ndarray) -> None:
        """Append aligned blocks: (samples, talkers), (samples, outputs) and (samples,)."""
        self.tally.add(references, outputs, mixture)
        self._bss_eval.add(references, outputs, mixture)

    def order(self) -> np.ndarray:
        """(talkers,) the output that carries each, or -1.

        It is settled before the first move, so that what a method does later cannot change its earlier
        scores. Talkers who have no output by then are matched over the whole take to those that are left.
        """
        tally = self.tally
        settled = next((time for time in self._moves if time >= LEVEL_SECONDS), None)
        if self._extraction and tally.talkers != 2:  # of two talkers, "the rest" is the other one
            scores = tally.pairwise(0, settled)
            return np.where(np.arange(tally.talkers) == np.argmax(scores[:, 0] - scores[:, -1]), 0, -1)
        order = tally.match(0, settled)
        late = np.flatnonzero((order < 0) & tally.heard())
        free = np.setdiff1d(np.flatnonzero(tally.sounding()), order)
        if len(late) and len(free):
            pairs = assign(tally.pairwise()[np.ix_(late, free)])
            order[late] = np.where(pairs >= 0, free[pairs], -1)
        return order

    def scores(self, interim: bool = False) -> Scores:
        """`interim` scores leave iSDR and iSIR as NaN, since solving for them takes most of the time."""
        tally = self.tally
        order = self.order()
        judged = order == 0 if self._extraction else np.ones(len(order), bool)
        missed = judged & (order < 0)
        matched = _Matched(tally.ordered(order), np.where(missed | (order >= 0), np.arange(len(order)), -1))
        edges = np.append(np.arange(max(1, round(tally.seconds))), tally.seconds)
        step = max(0.5, np.ceil(tally.seconds / CURVE_POINTS * 2) / 2)
        times = np.arange(0, tally.seconds, step)
        reach = max(CURVE_SECONDS / 2, step)
        spans = list(pairwise([*(time for time in self._moves if time < tally.seconds), tally.seconds]))
        si_sdr, si_sdri = matched.tally.stretches(edges[:-1], edges[1:], matched.order)
        gains = np.full((2, len(order)), np.nan) if interim else self._bss_eval.improvements(order)
        isdr, isir = np.where(missed & tally.heard(), 0, gains)
        return Scores(
            order=order,
            judged=judged,
            edges=edges,
            segment_si_sdr=si_sdr,
            segment_si_sdri=si_sdri,
            times=times,
            curve=matched.improvements(times - reach, times + reach),
            si_sdri=matched.tally.improvement(0, None, matched.order),
            isdr=isdr,
            isir=isir,
            recoveries=tuple(_recovery(matched, judged, *span) for span in spans),
            swaps=_swaps(tally, np.where(judged, order, -1), spans),
            _matched=matched,
        )


def _recovery(matched: _Matched, judged: np.ndarray, move: float, until: float) -> Recovery:
    """The wait until the score is back, holds, and does not sag again before `until`."""

    def stretches(starts: np.ndarray) -> np.ndarray:
        return matched.improvements(starts, starts + CURVE_SECONDS)[:, judged]

    step = 1 / STEPS_PER_SECOND
    earlier = np.arange(max(0, move - LEVEL_SECONDS), move - CURVE_SECONDS + step / 2, step)
    before = float(_mean(_mean(stretches(earlier))))
    waits = np.arange(0, until - CURVE_SECONDS - move + step / 2, step)
    later = stretches(move + waits)
    if not before > RECOVERED_DB or not later.size or np.isfinite(later).mean() < STEADY_SHARE:
        return Recovery(move, before, np.nan)
    levels = _mean(later)
    enough = before - RECOVERED_DB
    low = levels < enough
    hold = round(HOLD_SECONDS / step)
    good = (levels >= enough) & ~sliding_window_view(np.pad(low, (0, hold)), hold + 1).any(1)
    # Later on only a long sag counts, since over many minutes some single stretch is always low.
    span = min(len(levels), round((LEVEL_SECONDS - CURVE_SECONDS) / step) + 1)
    sags = np.flatnonzero(_mean(sliding_window_view(levels, span)) < enough)
    if len(sags):
        good[: sags[-1] + 1] = False
    return Recovery(move, before, float(waits[good][0]) if good.any() else np.inf)


def _swaps(tally: Tally, order: np.ndarray, spans: Sequence[tuple[float, float]]) -> tuple[Swap, ...]:
    """Judged in the later half of the time after each move. A talker's first swap is enough."""
    swaps: dict[int, Swap] = {}
    for move, until in spans:
        middle = (move + until) / 2
        scores = tally.pairwise(middle, until)
        for talker, output in enumerate(tally.match(middle, until).tolist()):
            own = order[talker]
            if own >= 0 and output >= 0 and scores[talker, output] > scores[talker, own] + SWAP_DB:
                swaps.setdefault(talker, Swap(move, talker, output))
    return tuple(swaps.values())


def _mean(values: np.ndarray) -> np.ndarray:
    """Along the last axis, of what is not NaN; NaN if that is nothing."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, -1) / np.isfinite(values).sum(-1)
