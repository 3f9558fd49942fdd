"""The last seconds of filters, and their patterns. No Qt."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bssgui.dsp.arrivals import AZIMUTHS
from bssgui.dsp.beampattern import Beampattern
from bssgui.engine.beams import Beams
from bssgui.engine.snapshot import COLUMN_RATE, HISTORY_COLUMNS
from bssgui.gui.beams.picture import State
from bssgui.separation.method import Event, View

SECONDS = HISTORY_COLUMNS / COLUMN_RATE  # as much as the spectrograms show
STEP = 0.1  # seconds between the moments that are kept
LONGEST_GAP = 0.5  # seconds that one moment may stand for
GHOST_LEAD = 1.5  # seconds before a mark; people click a little after the move
GHOST_SECONDS = SECONDS - GHOST_LEAD - LONGEST_GAP  # for which it is shown
ARRIVAL_SECONDS = 0.8  # over which arrivals are summed
ARRIVAL_SPREAD = {-2: 1, -1: 2, 0: 3, 1: 2, 2: 1}  # weights of the neighbouring azimuths
STANDS_OUT = 5  # times the mean over directions, to be drawn at full height

type Band = tuple[int, int]  # Hz
USUAL_BAND = (1414, 2828)  # where an array on a table has clear lobes, and few false ones


class BeamHistory:
    def __init__(self) -> None:
        self._moments: dict[int, Beams] = {}

    def clear(self) -> None:
        self._moments = {}

    def add(self, news: Sequence[Beams], now: float) -> None:
        """Take these moments in place of all that they span, and forget those that are far from `now`."""
        if not news:
            return
        slots = [round(beams.time / STEP) for beams in news]
        near = range(round((now - SECONDS - LONGEST_GAP) / STEP), round((now + LONGEST_GAP) / STEP))
        spanned = range(min(slots), max(slots))
        self._moments = {
            slot: old for slot, old in self._moments.items() if slot in near and slot not in spanned
        }
        self._moments.update(zip(slots, news, strict=True))

    def at(self, time: float) -> Beams | None:
        """The last moment up to `time`, if it is near enough."""
        last = round(time / STEP)
        slots = range(last, last - round(LONGEST_GAP / STEP) - 1, -1)
        return next((self._moments[slot] for slot in slots if slot in self._moments), None)

    def before_mark(self, marks: Sequence[Event], now: float) -> tuple[Event, Beams] | None:
        """The latest mark if it is recent, and the filters from before it."""
        recent = [mark for mark in marks if now - GHOST_SECONDS < mark.time <= now]
        beams = self.at(recent[-1].time - GHOST_LEAD) if recent else None
        return (recent[-1], beams) if beams else None

    def arrivals(self, times: Sequence[float]) -> np.ndarray:
        """(times, azimuths) from 0 to 1: where sound came from just before each. Even noise gives little."""
        lasts = np.round(np.divide(times, STEP)).astype(int)
        slots = np.arange(lasts[0] - round(ARRIVAL_SECONDS / STEP), lasts[-1] + 1)
        votes = np.zeros((len(slots), len(AZIMUTHS)))
        for row, beams in zip(votes, map(self._moments.get, slots.tolist()), strict=True):
            if beams and beams.arrivals is not None:
                row[:] = beams.arrivals
        ages = (lasts[:, None] - slots) * STEP
        sums = ((ages >= 0) & (ages < ARRIVAL_SECONDS)) @ votes
        rings = sum(weight * np.roll(sums, shift, 1) for shift, weight in ARRIVAL_SPREAD.items())
        full = np.maximum(np.max(rings, 1), STANDS_OUT * np.mean(rings, 1)) + 1e-20
        return np.maximum(rings - np.median(rings, 1)[:, None], 0) / full[:, None]


class Patterns:
    """Works out patterns in the chosen band and manner, once for each moment."""

    def __init__(self, positions: np.ndarray, frequencies: np.ndarray, band: Band, whole: bool) -> None:
        self._maker = Beampattern(positions, frequencies)
        self._band = band
        self._whole = whole
        self.of_outputs = lru_cache(2 * round(SECONDS / STEP))(self._of_outputs)

    def of_states(self, beams: Beams) -> tuple[State, ...]:
        """Those of a switching method's states that have a filter yet."""
        view = self._view(beams)
        if view.state_filters is None or view.active_states is None:
            return ()
        low, high = np.searchsorted(beams.frequencies[:-1], self._band)
        active = view.active_states[low : high + 1]
        return tuple(
            State(number, gains, float(np.mean(active == number)))
            for number, gains in enumerate(self._maker.polar(view.state_filters, *self._band))
            if view.state_filters[number].any()
        )

    def by_frequency(self, beams: Beams, output: int) -> np.ndarray:
        """(frequencies, azimuths) in dB, at all of the moment's frequencies."""
        return self._maker.map(self._view(beams).filters[output], 0, beams.frequencies[-1])[1]

    def _of_outputs(self, beams: Beams) -> np.ndarray:
        """(outputs, azimuths) in dB."""
        return self._maker.polar(self._view(beams).filters, *self._band)

    def _view(self, beams: Beams) -> View:
        return beams.view if self._whole else beams.direct
