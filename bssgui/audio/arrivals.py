"""What the times at which a device's blocks arrive say about it."""

import math

LONGEST_BURST = 0.5  # seconds; more at once is a hold-up, not the device's habit
BURST_HALF_LIFE = 5.0  # seconds
STRETCH_SECONDS = 1.0  # of sound: longer than a device's buffer, so some block in it comes on time
SHORTEST_GAP = 0.015  # seconds that can be told from jitter and from the drift of the device's clock


class Arrivals:
    def __init__(self) -> None:
        self.burst = 0.0  # the most seconds of sound that have lately come at once
        self.gaps = 0  # times that sound went missing
        self._last = math.inf
        self._seconds = 0.0  # of sound so far
        self._stretch_end = STRETCH_SECONDS
        self._lag = self._earlier_lag = math.inf  # the least in this stretch, and in the one before

    def note(self, now: float, seconds: float) -> None:
        """A block of `seconds` has come."""
        remembered = self.burst * 0.5 ** (seconds / BURST_HALF_LIFE)
        self.burst = min(max(seconds, now - self._last, remembered), LONGEST_BURST)
        self._last = now
        self._seconds += seconds
        # After a hold-up the sound catches up with the clock. After a loss it stays behind.
        self._lag = min(self._lag, now - self._seconds)
        if self._seconds >= self._stretch_end:
            if self._lag > self._earlier_lag + SHORTEST_GAP:
                self.gaps += 1
            self._earlier_lag = self._lag
            self._lag = math.inf
            self._stretch_end = self._seconds + STRETCH_SECONDS
