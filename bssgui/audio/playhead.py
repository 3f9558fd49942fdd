"""Turn a signal that may change, jump or run dry into sound with no click, at any device rate."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache

import numpy as np

type Read = Callable[[int, int], np.ndarray | None]  # (start, count) -> mono samples, or None if not ready

FADE_SECONDS = 0.004
CEILING = 0.95  # the limiter's
RELEASE_SECONDS = 0.15  # in which the limiter's gain may double
REACH, PHASES = 16, 1024  # the interpolator's samples to each side, and its steps between two samples


class Playhead:
    """Each block fades in from how the last would have gone on, which changes nothing unless the signal did.

    So `read`, `gain` and `playing` may be changed, and `seek` called, at any time and from any thread.
    """

    def __init__(self, read: Read, rate: int, samples: float = math.inf) -> None:
        self.read, self.rate, self.samples = read, rate, samples
        self.playing = self.looping = False
        self.region: tuple[int, int] | None = None  # the samples that are looped, if not all
        self.gain = 1.0
        self.position = 0.0  # the next sample to be rendered
        self.due = 0.0  # when it will be heard, by time.perf_counter
        self._speed = 1.0
        self._heard = 0.0
        self._limit = math.inf
        self._tail = np.zeros(0, np.float32)
        self._lock = threading.Lock()

    def seek(self, sample: float) -> None:
        with self._lock:
            self.position = self._heard = min(max(sample, 0), self.samples)

    def heard(self) -> float:
        """The sample that is leaving the loudspeaker."""
        with self._lock:
            on_its_way = max(0, self.due - time.perf_counter()) * self.rate
            self._heard = max(self._heard, self.position - on_its_way)
            return self._heard

    def render(self, count: int, rate: int, latency: float = 0.0) -> np.ndarray:
        """The next `count` samples at `rate`, which will be heard `latency` seconds from now."""
        fade = min(count, round(FADE_SECONDS * rate))
        with self._lock:
            signal = self._advance(count, fade, self.rate / rate) if self.playing else None
            if signal is None:
                signal = np.zeros(count + fade, np.float32)
            else:
                self.due = time.perf_counter() + latency + count / rate
            signal = self._limited(signal, count / rate)
            shared = min(len(self._tail), count)
            signal[:shared] += _fade_out(shared) * (self._tail[:shared] - signal[:shared])
            self._tail = signal[count:]
        return signal[:count]

    def _advance(self, count: int, extra: int, ratio: float) -> np.ndarray | None:
        first, end = self.region or (0, math.inf)
        if self.looping and self.position >= min(end, self.samples):
            self.position = self._heard = first
        if self.position >= self.samples:
            self.playing = False
            return None
        step = ratio * self._speed
        signal = _resample(self.read, self.position, step, count + extra, min(1.0, 1 / ratio))
        if signal is not None:
            self.position = min(self.position + step * count, self.samples)
        return signal

    def _limited(self, signal: np.ndarray, seconds: float) -> np.ndarray:
        peak = float(np.abs(signal).max())
        if not math.isfinite(peak):
            return self._limited(np.nan_to_num(signal, posinf=0, neginf=0), seconds)
        released = max(self._limit, 1e-3) * 2 ** (seconds / RELEASE_SECONDS)
        self._limit = min(released, CEILING / max(peak, 1e-3))
        return signal * np.float32(min(self.gain, self._limit))


class LivePlayhead(Playhead):
    """Plays a signal that is still being made, as close behind its end as its jitter allows.

    The two ends have clocks of their own, so it plays a little fast or slow to hold the distance.
    """

    MOST_MARGIN = 0.2  # seconds
    SETTLE_SECONDS = 3.0
    JITTER_SECONDS = 120  # for which unsteady timing is remembered
    ASSUMED_JITTER = 0.02  # seconds, until the timing has proved steadier for that long
    MOST_DETUNING = 0.004  # 7 cents
    JUMP_SECONDS = 0.015  # a surplus this much over the margin is skipped rather than played off

    def __init__(self, read: Read, rate: int, end: Callable[[], int]) -> None:
        super().__init__(read, rate)
        self.dropouts = 0
        self._end = end
        self._least_margin = 0.004 * rate  # samples; it doubles with each dropout
        self._spares: list[float] = []  # samples to spare at each block of this second
        self._lows: deque[float] = deque(maxlen=4)  # the least of those in each of the last seconds
        self._jitters: deque[float] = deque(maxlen=self.JITTER_SECONDS)  # how far that was under the usual
        self._elapsed = 0.0
        self._flowing = False
        self._restarting = True

    def restart(self, margin: float | None = None) -> None:
        """Find the distance anew. Another signal needs a `margin`: the least seconds to spare."""
        with self._lock:
            self._restarting = True
            if margin is not None:
                self._least_margin = margin * self.rate
                self._jitters.clear()
                self._jitters.append(self.ASSUMED_JITTER * self.rate)

    @property
    def _margin(self) -> float:
        """Samples to spare at the worst moment: enough for a hold-up twice as long as any lately."""
        return min(max([self._least_margin, *self._jitters]), self.MOST_MARGIN * self.rate)

    def _advance(self, count: int, extra: int, ratio: float) -> np.ndarray | None:
        step = ratio * self._speed
        spare = self._end() - self.position - count * step - REACH - 1
        if self._restarting or spare > self.rate:
            self._restarting = self._flowing = False
            self._lows.clear()
            self.position += spare - self._margin
            self._heard = -math.inf
            spare = self._margin
        if not self._flowing:
            if spare < self._margin:
                return None
            self._flowing = True
            self._spares = []
            self._elapsed = 0.0
        if spare < 0:
            self._flowing = False
            if self._lows:  # in the first second it is still finding its distance
                self.dropouts += 1
                self._least_margin = min(2 * self._least_margin, self.MOST_MARGIN * self.rate)
            return None
        self._spares.append(spare)
        self._elapsed += count * ratio / self.rate
        # The samples for the next block's fade are taken only as far as they have come.
        signal = super()._advance(count, min(extra, int(spare / step)), ratio)
        if self._elapsed >= 1:
            self._steer()
        return signal

    def _steer(self) -> None:
        low = min(self._spares)
        self._lows.append(low)
        self._jitters.append(sum(self._spares) / len(self._spares) - low)
        self._spares = []
        self._elapsed = 0.0
        surplus = (min(self._lows) - self._margin) / self.rate
        if len(self._lows) == self._lows.maxlen and surplus > self.JUMP_SECONDS + self._margin / self.rate:
            self._speed = 1.0
            gained = surplus * self.rate
            self.position += gained
        else:
            detuning = min(max(surplus / self.SETTLE_SECONDS, -self.MOST_DETUNING), self.MOST_DETUNING)
            self._speed = 1 + detuning
            gained = detuning * self.rate
        self._lows = deque((low - gained for low in self._lows), self._lows.maxlen)


def _resample(read: Read, position: float, step: float, count: int, cutoff: float) -> np.ndarray | None:
    """The signal at `position`, `position + step`, ... soxr would hold back tens of milliseconds."""
    first = math.floor(position)
    if step == 1 and position == first:
        return read(first, count)
    whole, phase = np.divmod(
        np.rint((position - first + step * np.arange(count)) * PHASES).astype(int), PHASES
    )
    signal = read(first - REACH + 1, whole[-1] + 2 * REACH)
    if signal is None:
        return None
    return np.vecdot(signal[whole[:, None] + np.arange(2 * REACH)], _sincs(cutoff)[phase])


@cache
def _sincs(cutoff: float) -> np.ndarray:
    """(PHASES, 2 * REACH) windowed sincs. `cutoff` is a share of the signal's Nyquist frequency."""
    distance = np.arange(1 - REACH, REACH + 1) - np.arange(PHASES)[:, None] / PHASES
    taps = np.sinc(0.92 * cutoff * distance) * np.i0(7 * np.sqrt(1 - (distance / REACH) ** 2))
    return (taps / taps.sum(1, keepdims=True)).astype(np.float32)


@cache
def _fade_out(count: int) -> np.ndarray:
    return np.cos(np.linspace(0, np.pi / 2, count, dtype=np.float32)) ** 2
