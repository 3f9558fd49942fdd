"""Live separation of sound that comes as each system delivers it, from a device played by the test."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from driving import eventually, talkers

from bssgui import Separator
from bssgui.audio import capture as capturing
from bssgui.audio.choice import Device, Microphone
from bssgui.engine.cues import Cues
from bssgui.engine.live.separation import URGENT_PATIENCE, Separation
from bssgui.engine.pipeline import Pipeline

RATE = 16000
SOUND = talkers(1.5, 2)


def new_pipeline():
    return Pipeline(Separator("ip", channels=2, rate=RATE, fft=512, published=True), Cues())


class Listener:
    """A capture and its separation, on a clock that runs with the sound."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        sounddevice = SimpleNamespace(InputStream=lambda *_, callback, **__: callback)
        device = Device("array", "Core Audio", 2, 0, RATE)

        def open_stream(direction, name, host, make):
            self._callback = make(sounddevice, 0, device)

        monkeypatch.setattr(capturing, "open_stream", open_stream)
        monkeypatch.setattr(capturing, "captured_source", lambda flowing: None)
        monkeypatch.setattr(capturing, "time", SimpleNamespace(perf_counter=lambda: self.now))
        self.capture = capturing.Capture(Microphone("array"), 2)
        self.pipeline = new_pipeline()
        self.separation = Separation(self.capture, 2)
        self.separation.patience = URGENT_PATIENCE
        self.separation.ask(self.separation.swap, self.pipeline, 0, None, {})
        eventually(lambda: self.separation.setup)

    def deliver(self, blocks):
        """Blocks that come back to back, once the last of their sound has met the microphone."""
        self.now += sum(blocks) / RATE
        times = SimpleNamespace(currentTime=0, inputBufferAdcTime=0)
        for size in blocks:
            block = SOUND[self.capture.ring.end :][:size]
            self._callback(block, len(block), times, SimpleNamespace(input_overflow=False))

    def catch_up(self):
        eventually(lambda: self.pipeline.position == self.capture.ring.end)


@pytest.fixture
def listener(monkeypatch):
    listener = Listener(monkeypatch)
    yield listener
    listener.separation.close()


@pytest.mark.parametrize(
    "bursts",
    [[[441]], [[1600]], [[4800]], [[7999]], [[160] * 10], [[1, 15] * 50], [[64], [3000], [500, 500, 1200]]],
    ids=["small", "0.1 s", "0.3 s", "0.5 s", "ten at once", "tiny", "irregular"],
)
def test_a_device_that_delivers_much_at_once_is_separated_as_a_file_is(listener, bursts):
    listener.deliver([16])
    while listener.capture.ring.end < len(SOUND):
        for blocks in bursts:
            listener.deliver(blocks)
            listener.catch_up()
    expected = new_pipeline().process(SOUND)
    eventually(lambda: listener.separation.outputs.end == len(expected))
    np.testing.assert_array_equal(listener.separation.outputs.read(0, len(expected))[:, :2], expected[:, :2])


def test_a_separation_that_is_really_behind_holds_its_filters_until_it_has_caught_up(listener):
    held_up, go_on = threading.Event(), threading.Event()
    listener.separation.ask(lambda: (held_up.set(), go_on.wait()))
    held_up.wait()
    for _ in range(5):
        listener.deliver([1600])
    go_on.set()
    listener.catch_up()
    assert listener.separation.shed_at > 0
    assert listener.pipeline.separator.adapt
