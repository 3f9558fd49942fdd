"""Who spoke when."""

from operator import attrgetter
from typing import ClassVar

from bssgui.separation.method import Turn
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup


class TurnLog:
    """Gathers each frame's speakers into turns."""

    RECORDS: ClassVar = {"_ended": list[Turn], "_starts": dict[int, float], "_speaking": dict[int, bool]}

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.found = 0  # outputs that have been in use
        self._ended = Past()
        self._starts: dict[int, float] = {}  # of the turns that go on
        self._speaking: dict[int, bool] = {}
        self._position = 0

    def note(self, position: int, speaking: dict[int, bool]) -> None:
        """Take the frame that ends at the sample `position`. It stands for the hop at its centre."""
        self._position = position
        if speaking == self._speaking:
            return
        self._speaking = speaking
        start = self._seconds(position - self.setup.hop)
        self.found = max(self.found, max(speaking, default=-1) + 1)
        for output in [output for output in self._starts if not speaking.get(output)]:
            self._ended.append(Turn(output, self._starts.pop(output), start))
        for output, speaks in speaking.items():
            if speaks:
                self._starts.setdefault(output, start)

    def all(self) -> list[Turn]:
        going_on = [
            Turn(output, start, self._seconds(self._position)) for output, start in self._starts.items()
        ]
        return sorted([*self._ended, *going_on], key=attrgetter("start", "output"))

    def _seconds(self, position: int) -> float:
        """The end of the hop at the centre of the frame that ends at this sample."""
        return max(position - (self.setup.fft - self.setup.hop) / 2, 0) / self.setup.rate
