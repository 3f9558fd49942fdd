"""Drive a real engine from a test or a benchmark, and keep what a window would."""

import time

import numpy as np
import soundfile as sf

from bssgui.engine.client import Engine
from bssgui.engine.snapshot import COLUMN_RATE

PATIENCE = 150  # seconds; a first run compiles the kernels


def talkers(seconds, channels=3, rate=16000, seed=0):
    """(samples, channels): as many noises that swell and fade like speech, mixed."""
    random = np.random.default_rng(seed)
    samples = round(seconds * rate)
    swell = random.exponential(size=(samples * 5 // rate + 1, channels)).repeat(rate // 5, 0)[:samples]
    sources = random.laplace(size=(samples, channels)) * swell
    return (0.004 * sources @ (np.eye(channels) + 0.4 * random.normal(size=(channels, channels)))).astype(
        "f4"
    )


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
