"""What the separator makes of the room at one moment."""

from dataclasses import dataclass

import numpy as np

from bssgui.engine.snapshot import Snapshot
from bssgui.gui.beams.history import USUAL_BAND, Patterns
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

LOUDNESS_DB = (-50, -24)  # an output's RMS, from silent to full voice


@dataclass(frozen=True)
class OutputReading:
    """One output."""

    talker: int | None  # whom it carries, once that is known
    azimuth: float | None  # where it finds its talker
    pattern: np.ndarray | None  # (azimuths,) dB
    speaking: bool
    loudness: float  # 0 to 1
    score: float | None  # running SI-SDR improvement in dB


class Reader:
    """Turns snapshots into readings, and works out a pattern only when the filters are new."""

    def __init__(self) -> None:
        self._setup: Setup | None = None
        self._patterns: Patterns | None = None

    def read(self, snapshot: Snapshot) -> dict[int, OutputReading]:
        """By output, of those in use."""
        setup = snapshot.stream.setup if snapshot.stream else None
        beams = snapshot.beams
        if not (setup and beams and beams.fits(setup)):
            return {}
        if setup is not self._setup:
            self._setup = setup
            array = setup.settings.array
            self._patterns = (
                Patterns(array.positions, beams.frequencies, USUAL_BAND, whole=False) if array else None
            )
        carried = dict(enumerate(snapshot.timeline.talkers if snapshot.timeline else ()))
        # An extracting method's second output is everything else, which has no place in the room.
        talkers = (
            beams.view.talkers[:1] if Trait.EXTRACTS in setup.settings.info.traits else beams.view.talkers
        )
        return {
            talker.output: OutputReading(
                carried.get(talker.output),
                beams.azimuths[talker.output],
                self._patterns.of_outputs(beams)[talker.output] if self._patterns else None,
                talker.speaking,
                _loudness(snapshot, talker.output),
                _score(snapshot, talker.output),
            )
            for talker in talkers
        }


def _loudness(snapshot: Snapshot, output: int) -> float:
    if not (snapshot.meters and snapshot.playing and output + 1 < len(snapshot.meters.rms)):
        return 0
    return float(np.interp(snapshot.meters.rms[output + 1], LOUDNESS_DB, (0, 1)))


def _score(snapshot: Snapshot, output: int) -> float | None:
    timeline = snapshot.timeline
    if not (timeline and timeline.scores is not None and len(timeline.times)):
        return None
    now = timeline.scores[max(0, int(np.searchsorted(timeline.times, snapshot.position)) - 1)]
    return float(now[output]) if output < len(now) and np.isfinite(now[output]) else None
