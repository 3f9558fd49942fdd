"""Drive a real engine from a test or a benchmark, and keep what a window would."""

import time

import numpy as np
import soundfile as sf

from bssgui.engine.client import Engine
from bssgui.engine.snapshot import COLUMN_RATE

PATIENCE = 150  # seconds; a first run compiles the kernels


def talkers(seconds, channels=3, rate=16000, seed=0, count=None):
    """(samples, channels): `count` noises, or one a channel, in syllables from all round a small circle."""
    random = np.random.default_rng(seed)
    samples = round(seconds * rate)
    syllable, count = rate // 8, count or channels
    swell = 0.02 + 0.3 * random.random((samples // syllable + 1, count)) ** 4
    swell[np.arange(len(swell)), np.arange(len(swell)) % count] = 2
    sources = random.laplace(size=(samples, count)) * swell.repeat(syllable, 0)[:samples]
    turns = 2 * np.pi * np.arange(channels) / channels
    delays = np.rint(rate / 4000 * np.cos(turns[:, None] - turns[:count])).astype(int)  # (mics, sources)
    mics = [sum(map(np.roll, sources.T, lags, strict=True)) for lags in delays]
    return (0.004 * np.column_stack(mics) + 1e-5 * random.normal(size=(samples, channels))).astype("f4")


def outputs_in(folder):
    """(samples, outputs)."""
    return np.column_stack([sf.read(path, dtype="f4")[0] for path in sorted(folder.glob("source*.wav"))])


def eventually(condition, timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Driver(Engine):
    def __init__(self):
        super().__init__()
        self.notices = []
        self.columns = {}  # (lanes, rows) by number

    def do(self, *commands, until=lambda snapshot: True, timeout=PATIENCE):
        """Send `commands`, and give the first snapshot after them for which `until` holds."""
        for command in commands:
            self.send(command)
        deadline = time.monotonic() + timeout
        while not (self.settled and until(self.snapshot)):
            assert time.monotonic() < deadline, f"it never happened; notices: {self.notices}"
            if snapshot := self.poll(0.02):
                self.notices += snapshot.notices
                assert not any("went wrong" in notice.text for notice in self.notices), self.notices
                if columns := snapshot.columns:
                    self.columns.update(enumerate(columns.levels.swapaxes(0, 1), columns.first))
        return self.snapshot

    def notice(self, *commands):
        """The next notice."""
        self.do(*commands, until=lambda _: self.notices)
        return self.notices.pop(0)

    def picture(self, start, end):
        """(lanes, columns, rows) between two times, or None if some have not come."""
        numbers = range(round(start * COLUMN_RATE), round(end * COLUMN_RATE))
        found = [self.columns.get(number) for number in numbers]
        shapes = set(map(np.shape, found))
        return np.stack(found, 1) if len(shapes) == 1 and () not in shapes else None


def ready(snapshot):
    return snapshot.stream and not snapshot.task and snapshot.beams and snapshot.exact


def surveyed(snapshot):
    """The timeline has been drawn to the end, so its figures no longer depend on when it is looked at."""
    return ready(snapshot) and snapshot.timeline and np.isfinite(snapshot.timeline.levels[-1]).all()
