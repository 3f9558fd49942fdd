"""Capture through PulseAudio and PipeWire gives the array's own channels, in order, and nobody else's."""

import numpy as np
import pipewire_rig
import pytest
import rig as rigs
from driving import eventually

from bssgui.audio.capture import Capture
from bssgui.audio.choice import Microphone

SURROUND = [rigs.POSITIONS[index] for index in (0, 1, 4, 5, 2, 3)]  # as USB orders them, unlike ALSA
UNNAMED = [f"aux{number}" for number in range(16)]
needs_pipewire = pytest.mark.skipif(not pipewire_rig.AVAILABLE, reason="needs PipeWire")


@pytest.fixture
def hear(monkeypatch):
    """Opens a device whose channel n holds the level n / 100, and waits for that sound."""
    opened = []

    def hear(rig, device):
        opened.append(rig)
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        opened.append(capture := Capture(Microphone(device), 20))
        # Only now, since pw-play 0.3.65 can crash when another stream joins.
        rig.feed(np.ones((20 * rig.rate, 1)) * np.arange(1, rig.channels + 1) / 100)
        eventually(lambda: len(levels_in(capture)) > 0.1 * capture.rate)
        return capture

    yield hear
    for each in reversed(opened):
        each.close()


def levels_in(capture):
    """(samples, channels) in hundredths, of the last second's samples that have sound on every channel."""
    levels = np.rint(100 * capture.ring.read(capture.ring.end - capture.rate, capture.rate))
    return levels[levels.all(1)]


def wait_for_more(capture, seconds):
    end = capture.ring.end + seconds * capture.rate
    eventually(lambda: capture.ring.end > end)


def assert_is_the_array(capture, rig):
    assert (capture.rate, capture.server.remixed) == (rig.rate, False)
    assert list(np.median(levels_in(capture), 0)) == list(range(1, rig.channels + 1))


@needs_pipewire
@pytest.mark.parametrize("positions", [SURROUND, UNNAMED[:4], UNNAMED], ids=["surround", "4", "16"])
def test_pipewires_default_device_opens_as_the_array(hear, positions):
    rig = pipewire_rig.PipeWireRig(positions)
    assert_is_the_array(hear(rig, "default"), rig)


@pytest.mark.skipif(not rigs.AVAILABLE, reason="needs PulseAudio")
def test_pulseaudio_does_not_reorder_the_microphones(hear):
    rig = rigs.Rig(6, positions=SURROUND)
    assert_is_the_array(hear(rig, "array"), rig)


@needs_pipewire
def test_pipewire_never_goes_on_from_another_microphone(hear):
    rig = pipewire_rig.PipeWireRig()
    capture = hear(rig, "default")
    rig.feed(np.full((10 * rig.rate, 2), -0.5), "laptop")
    rig.make_default("laptop")
    wait_for_more(capture, 0.5)
    rig.unplug()
    eventually(lambda: "unplugged" in capture.fault())
    assert capture.ring.read(0, capture.ring.end).min() >= 0
