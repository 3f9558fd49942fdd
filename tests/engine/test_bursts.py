"""Live separation of sound that comes as each system delivers it, from a device played by the test."""

import threading

import numpy as np
import pytest
from driving import eventually, talkers
from played_device import PlayedDevice

from bssgui import Separator
from bssgui.engine.cues import Cues
from bssgui.engine.live.separation import URGENT_PATIENCE, Separation
from bssgui.engine.pipeline import Pipeline

RATE = 16000
SOUND = talkers(1.5, 2)


def new_pipeline():
    return Pipeline(Separator("ip", channels=2, rate=RATE, fft=512, published=True), Cues())


class Listener(PlayedDevice):
    """With a separation."""

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, SOUND, RATE)
        self.pipeline = new_pipeline()
        self.separation = Separation(self.capture, 2)
        self.separation.patience = URGENT_PATIENCE
        self.separation.ask(self.separation.swap, self.pipeline, 0, None, {})
        eventually(lambda: self.separation.setup)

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
