"""What a file, a scene and a microphone have in common once they are open."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from bssgui.audio.speaker import Speaker
from bssgui.engine.commands import Command
from bssgui.engine.display import METER_SECONDS, Painter, measure
from bssgui.engine.snapshot import Beams, Meters, Notice, Stream
from bssgui.errors import InputError, explain
from bssgui.log import log_exception, log_path
from bssgui.separation.methods import Trait

MOST_NOTICES = 32


class Source(ABC):
    """Used from the engine's main thread only, but for `sound`, which the speaker calls."""

    speaker: Speaker

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.notices: deque[Notice] = deque(maxlen=MOST_NOTICES)
        self.listening: int | None = None
        self.muted = False
        self.failed = False  # nothing can be done with it any more
        self._painter = Painter(stream.rate, self.lanes, self.beams)
        self._metered: tuple[int, Meters | None] = (-1, None)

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
        return {"position": now, "columns": columns, "meters": self._metered[1], "beams": self.beams(now)}


def notice_of(error: Exception, reconnect: bool = False) -> Notice:
    """`error` in the user's words. One that nobody expected also goes to the log."""
    if isinstance(error, InputError | OSError):
        return Notice(explain(error), reconnect=reconnect)
    log_exception(error)
    text = f"Something went wrong ({type(error).__name__}: {error}). The details are in {log_path()}"
    return Notice(text, reconnect=reconnect)
