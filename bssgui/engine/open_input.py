"""What a file, a scene and a microphone have in common once they are open."""

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from bssgui.audio.speaker import Speaker
from bssgui.engine.commands import Command
from bssgui.engine.display import METER_SECONDS, Painter, measure
from bssgui.engine.results import talkers_in
from bssgui.engine.snapshot import Beams, Meters, Notice, Stream
from bssgui.errors import InputError, explain
from bssgui.log import log_exception, log_path
from bssgui.separation.methods import Trait

MOST_NOTICES = 32
LONGEST_TAP = 2.0  # seconds


class OpenInput(ABC):
    """Used from the engine's main thread only, but for `sound`, which the speaker calls."""

    speaker: Speaker

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.notices: deque[Notice] = deque(maxlen=MOST_NOTICES)
        self.listening: int | None = None
        self.muted = False
        self.tapped = False  # whether snapshots carry the sound
        self._tapped_to: int | None = None  # the sample up to which they have
        self.failed = False  # nothing can be done with it any more
        self._painter = Painter(stream.rate, self.lanes, self.beams)
        self._metered: tuple[int, Meters | None] = (-1, None)

    @property
    def audible(self) -> bool:
        return not self.muted

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether anything is changing by itself."""

    @abstractmethod
    def obey(self, command: Command) -> None:
        """Raises InputError if it cannot."""

    @abstractmethod
    def refresh(self) -> None:
        """Act on what has happened on other threads. Called often, whether or not anyone watches."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The fields of `Snapshot` that it knows."""

    @abstractmethod
    def sound(self, start: int, count: int) -> np.ndarray | None:
        """(count,) of the lane that is listened to; None if it is not ready."""

    @abstractmethod
    def lanes(self, start: int, count: int) -> np.ndarray:
        """(count, lanes), with zeros for what is not known."""

    @abstractmethod
    def beams(self, time: float) -> Beams | None: ...

    @abstractmethod
    def clips(self, start: int, count: int) -> bool:
        """Whether any microphone reaches full scale there."""

    @abstractmethod
    def close(self) -> None: ...

    def _picture(self, now: float) -> dict[str, Any]:
        """The fields that show the moment `now`."""
        setup, rate = self.stream.setup, self.stream.rate
        assert setup
        columns = self._painter.paint(now, Trait.SWITCHING in setup.settings.info.traits)
        end, count = round(now * rate), round(METER_SECONDS * rate)
        if columns or end != self._metered[0]:
            meters = measure(self.lanes(end - count, count))
            clipped = np.r_[self.clips(end - count, count), meters.clipped[1:]]
            self._metered = end, replace(meters, clipped=clipped)
        beams = self.beams(now)
        return {
            "position": now,
            "columns": columns,
            "meters": self._metered[1],
            "beams": beams,
            "talkers": talkers_in(beams.view, beams.azimuths) if beams else (),
            "sound": self._tap(end),
        }

    def _tap(self, end: int) -> np.ndarray | None:
        """What has been heard since the last call; nothing across a jump."""
        start, self._tapped_to = self._tapped_to, end if self.tapped else None
        if start is None or not 0 < end - start < LONGEST_TAP * self.stream.rate:
            return None
        sound = self.sound(start, end - start)
        return np.zeros(end - start, np.float32) if sound is None else sound


def notice_of(error: Exception, reconnect: bool = False) -> Notice:
    """`error` in the user's words. One that nobody expected also goes to the log."""
    if isinstance(error, InputError | OSError):
        return Notice(explain(error), reconnect=reconnect)
    log_exception(error)
    text = f"Something went wrong ({type(error).__name__}: {error}). The details are in {log_path()}"
    return Notice(text, reconnect=reconnect)
