"""Turn samples and a method's state into the parts of a snapshot."""

import math
from collections.abc import Callable

import numpy as np

from bssgui.engine.snapshot import (
    COLUMN_RATE,
    HISTORY_COLUMNS,
    NO_STATE,
    ROWS,
    Beams,
    Columns,
    Meters,
)
from bssgui.engine.spectrogram import columns

COLUMNS_PER_BEAMS = 12
METER_SECONDS = 0.1
FULL_SCALE = 0.999
QUIETEST_DB = -120


class Painter:
    """Remembers which spectrogram columns the window has, and makes those that it lacks."""

    def __init__(
        self, rate: int, read: Callable[[int, int], np.ndarray], beams: Callable[[float], Beams | None]
    ) -> None:
        self._rate, self._read, self._beams = rate, read, beams
        self._end: int | None = None
        self._spoilt = math.inf, -math.inf
        self._mended = False  # the last columns were old ones alone

    def spoil(self, start: float = -math.inf, end: float = math.inf) -> None:
        """The sound between these times has changed."""
        self._spoilt = min(self._spoilt[0], start), max(self._spoilt[1], end)

    def paint(self, now: float, with_states: bool) -> Columns | None:
        first, end = self._choose(math.floor(now * COLUMN_RATE) + 1)
        if first >= end:
            return None
        times = np.arange(min(max(first, 0), end - 1), end) / COLUMN_RATE
        before_start = end - first - len(times)
        levels = columns(self._read, self._rate, np.rint(times * self._rate))
        states = np.full((end - first, ROWS), NO_STATE, np.uint8) if with_states else None
        if states is not None:
            for row, beams in zip(states[before_start:], map(self._beams, times), strict=True):
                if beams and (active := beams.view.active_states) is not None:
                    row[:] = active[np.arange(ROWS) * len(active) // ROWS]
        past = map(self._beams, times[COLUMNS_PER_BEAMS - 1 :: COLUMNS_PER_BEAMS])
        levels = np.pad(levels, ((0, 0), (before_start, 0), (0, 0)))
        return Columns(first, levels, states, tuple(dict.fromkeys(filter(None, past))))

    def _choose(self, end: int) -> tuple[int, int]:
        """The run of columns to make next. Spoilt ones far back take turns with the new, up to `end`."""
        oldest = end - HISTORY_COLUMNS
        first = oldest if self._end is None or self._end > end else max(self._end, oldest)
        low, high = (np.clip(time * COLUMN_RATE, oldest - 9, end + 9) for time in self._spoilt)
        low, high = max(int(low) - 2, oldest), min(int(high) + 3, end)  # a column overlaps its neighbours
        apart = low < high < first - COLUMN_RATE / 2
        self._mended = apart and not self._mended
        if self._mended or not apart:
            self._spoilt = math.inf, -math.inf
        if self._mended:
            return low, high
        self._end = end
        if apart or low >= high:
            return first, end
        return min(first, low), end


def measure(block: np.ndarray) -> Meters:
    """The meters of (samples, channels)."""
    rows = np.ascontiguousarray(block.T)
    peak = np.abs(rows).max(1)
    return Meters(decibels(peak**2), decibels(np.vecdot(rows, rows) / len(block)), peak >= FULL_SCALE)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 10 ** (QUIETEST_DB / 10)))


def join_lanes(mixture: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """(samples,) and (samples, outputs) -> (samples, lanes), with corrupt samples as zeros."""
    return np.column_stack([np.where(np.abs(mixture) < 1e10, mixture, 0), outputs])
