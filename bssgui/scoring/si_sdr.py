"""Scale-invariant SDR (Le Roux et al., ICASSP 2019), of whole signals and over time."""

import copy

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

STEPS_PER_SECOND = 4
LIMIT_DB = 100  # scores are held within ± this, so that a perfect copy is a number too
SILENT_DB = -30  # below a talker's own mean level, nothing of them is there to score


def si_sdr(reference: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """In dB along the last axis; the others broadcast."""
    reference = np.asarray(reference, float)
    estimate = np.asarray(estimate, float)
    return _from_sums(
        np.vecdot(reference, reference), np.vecdot(estimate, estimate), np.vecdot(reference, estimate)
    )


def assign(scores: np.ndarray) -> np.ndarray:
    """The column that each row gets in the pairing with the best total, or -1 where there are too few."""
    rows, columns = linear_sum_assignment(scores, maximize=True)
    order = np.full(len(scores), -1)
    order[rows] = columns
    return order


def share_to_db(share: np.ndarray) -> np.ndarray:
    """The ratio of a share of some energy to the rest of it."""
    least = 10 ** (-LIMIT_DB / 10)
    share = np.clip(share, least, 1 - least)
    return 10 * np.log10(share / (1 - share))


def finite(block: np.ndarray) -> np.ndarray:
    """`block` in double precision, with a NaN or infinite sample read as zero."""
    return np.where(np.isfinite(block), block, np.float64(0))


class Tally:
    """Sums of products per quarter second, from which the SI-SDR of any stretch follows.

    Times are in seconds and are rounded to those steps; an `end` of None is the end of what was added.
    """

    def __init__(self, rate: int, steps_per_second: int = STEPS_PER_SECOND) -> None:
        self.rate = rate
        self.steps_per_second = steps_per_second
        self.samples = 0
        self.talkers = self.outputs = 0
        self._sums = np.zeros((0, 0, 0))  # (steps, signals, signals): references, outputs, then the mixture

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def add(self, references: np.ndarray, outputs: np.ndarray, mixture: np.ndarray) -> None:
        """Append aligned blocks: (samples, talkers), (samples, outputs) and (samples,)."""
        signals = finite(np.column_stack([references, outputs, mixture]))
        self.talkers = references.shape[1]
        self.outputs = outputs.shape[1]
        while len(signals):
            step = self.samples * self.steps_per_second // self.rate
            if step >= len(self._sums):
                self._grow(2 * step + 64, signals.shape[1])
            part, signals = np.split(signals, [self._first_sample(step + 1) - self.samples])
            self._sums[step] += part.T @ part
            self.samples += len(part)

    def rewind(self, step: int) -> None:
        """Forget what was added from that step on."""
        self.samples = min(self.samples, self._first_sample(step))
        self._sums[step:] = 0

    def match(self, start: float = 0, end: float | None = None) -> np.ndarray:
        """(talkers,) the output that carries each talker in that time, or -1 where none is left.

        An output that is silent then carries nobody, and a talker who is silent then has no output.
        """
        order = np.full(self.talkers, -1)
        talkers = np.flatnonzero(self.heard(start, end))
        outputs = np.flatnonzero(self.sounding(start, end))
        if len(talkers) and len(outputs):
            pairs = assign(self.pairwise(start, end)[np.ix_(talkers, outputs)])
            order[talkers] = np.where(pairs >= 0, outputs[pairs], -1)
        return order

    def heard(self, start: float = 0, end: float | None = None) -> np.ndarray:
        """(talkers,) bool: who speaks in that time."""
        energy = self._sums[: self._step(None)].diagonal(axis1=1, axis2=2)[:, : self.talkers]
        part = energy[self._step(start) : self._step(end)]
        return part.sum(0) * len(energy) > len(part) * energy.sum(0) * 10 ** (SILENT_DB / 10)

    def sounding(self, start: float = 0, end: float | None = None) -> np.ndarray:
        """(outputs,) bool: which are not digitally silent in that time."""
        energy = self._sums[self._step(start) : self._step(end)].diagonal(axis1=1, axis2=2)
        return energy[:, self.talkers : -1].sum(0) > 0

    def carrier(self, talker: int, end: float, seconds: float) -> int | None:
        """The output most like `talker` in the last `seconds` of their speech before `end`, if any."""
        energy = self._sums[: self._step(end), talker, talker] if self.samples else np.zeros(0)
        if not energy.any():
            return None
        spoken = np.flatnonzero(energy > 0.1 * energy.mean())[-round(seconds * self.steps_per_second) :]
        scores = self._pairwise(self._sums[spoken].sum(0))[talker, :-1]
        return int(scores.argmax()) if scores.max() > -LIMIT_DB + 1 else None

    def ordered(self, order: np.ndarray) -> Tally:
        """A copy whose output k is this one's `order[k]`, or for -1 the mixture."""
        outputs = np.where(order >= 0, self.talkers + order, -1)
        kept = np.concatenate([np.arange(self.talkers), outputs, [-1]])
        twin = copy.copy(self)
        twin.outputs = len(order)
        twin._sums = self._sums[: self._step(None), kept[:, None], kept]
        return twin

    def pairwise(self, start: float = 0, end: float | None = None) -> np.ndarray:
        """(talkers, outputs + 1) SI-SDR of every output, and last of the mixture, as every talker."""
        return self._pairwise(self._sums[self._step(start) : self._step(end)].sum(0))

    def improvement(self, start: float, end: float | None, order: np.ndarray) -> np.ndarray:
        """(talkers,) SI-SDR of the outputs in `order` less the mixture's; NaN if silent or unmatched."""
        end = self.seconds if end is None else end
        _, improvements = self.stretches(np.array([start]), np.array([end]), order)
        return improvements[0]

    def stretches(
        self, starts: np.ndarray, ends: np.ndarray, order: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """SI-SDR and its improvement, each (stretches, talkers); NaN if silent or unmatched."""
        spans = [(self._step(start), self._step(end)) for start, end in zip(starts, ends, strict=True)]
        sums = np.zeros((len(spans), *self._sums.shape[1:]))
        for total, (first, last) in zip(sums, spans, strict=True):
            self._sums[first:last].sum(0, out=total)
        scores = self._pairwise(sums)
        talkers = np.arange(self.talkers)
        lengths = np.array([last - first for first, last in spans])
        level = self._sums[: self._step(None), talkers, talkers].mean(0)
        heard = sums[:, talkers, talkers] > np.outer(lengths, level) * 10 ** (SILENT_DB / 10)
        matched = np.where(heard & (order >= 0), scores[:, talkers, order], np.nan)
        return matched, matched - scores[..., -1]

    def _pairwise(self, sums: np.ndarray) -> np.ndarray:
        energy = sums.diagonal(axis1=-2, axis2=-1)
        count = self.talkers
        return _from_sums(energy[..., :count, None], energy[..., None, count:], sums[..., :count, count:])

    def _step(self, time: float | None) -> int:
        if time is None or time >= self.seconds:
            return -(-self.samples * self.steps_per_second // self.rate)
        return max(0, round(time * self.steps_per_second))

    def _first_sample(self, step: int) -> int:
        return -(-step * self.rate // self.steps_per_second)

    def _grow(self, steps: int, signals: int) -> None:
        sums = np.zeros((steps, signals, signals))
        if len(self._sums):
            sums[: len(self._sums)] = self._sums
        self._sums = sums


def _from_sums(reference: np.ndarray, estimate: np.ndarray, product: np.ndarray) -> np.ndarray:
    return share_to_db(product**2 / np.maximum(reference * estimate, np.finfo(float).tiny))
