"""What the separator makes of the room at one moment."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from bssgui.dsp.beampattern import Beampattern
from bssgui.dsp.direction import BAND
from bssgui.engine.snapshot import Beams, Snapshot
from bssgui.separation.methods import Trait

LOUDNESS_DB = (-50, -24)  # an output's RMS, from silent to full voice


@dataclass(frozen=True)
class Reading:
    """One output."""

    talker: int | None  # whom it carries, once that is known
    azimuth: float | None  # where it finds its talker
    pattern: np.ndarray | None  # (azimuths,) dB
    loudness: float  # 0 to 1
    score: float | None  # running SI-SDR improvement in dB


class Reader:
    """Turns snapshots into readings, and works out a pattern only when the filters are new."""

    def __init__(self) -> None:
        self._beams: Beams | None = None
        self._patterns: list[np.ndarray] = []
        self._maker: Beampattern | None = None

    def read(self, snapshot: Snapshot) -> list[Reading]:
        setup = snapshot.stream.setup if snapshot.stream else None
        if not setup:
            return []
        beams, timeline = snapshot.beams, snapshot.timeline
        if beams is not self._beams:
            array, self._beams = setup.settings.array, beams
            fits = beams and array and beams.view.filters.shape[1] == len(array)
            self._patterns = self._polar(beams, array.positions) if beams and array and fits else []
        loudness, scores = [], []
        if snapshot.meters and snapshot.playing:
            loudness = np.interp(snapshot.meters.rms[1:], LOUDNESS_DB, (0, 1)).tolist()
        if timeline and timeline.scores is not None and len(timeline.times):
            now = timeline.scores[max(0, int(np.searchsorted(timeline.times, snapshot.position)) - 1)]
            scores = [float(score) if np.isfinite(score) else None for score in now]
        parts: tuple[Any, ...] = (
            timeline.talkers if timeline else (),
            beams.azimuths if beams else (),
            self._patterns,
            loudness,
            scores,
        )
        talkers, azimuths, patterns, levels, marks = (dict(enumerate(part)) for part in parts)
        # An extracting method's second output is everything else, which has no place in the room.
        outputs = 1 if Trait.EXTRACTS in setup.settings.info.traits else setup.outputs
        return [
            Reading(talkers.get(k), azimuths.get(k), patterns.get(k), levels.get(k, 0), marks.get(k))
            for k in range(outputs)
        ]

    def _polar(self, beams: Beams, positions: np.ndarray) -> list[np.ndarray]:
        maker = self._maker
        if not (
            maker
            and np.array_equal(maker.positions, positions)
            and np.array_equal(maker.frequencies, beams.frequencies)
        ):
            maker = self._maker = Beampattern(positions, beams.frequencies)
        return list(maker.polar(beams.direct.filters, *BAND))
