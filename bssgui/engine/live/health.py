"""Say what is wrong with a microphone's signal, in the user's words."""

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.engine.display import FULL_SCALE
from bssgui.engine.sound import geometry_doubts
from bssgui.separation.channels import ChannelFault, find_faults
from bssgui.separation.setup import Setup

SECONDS = 2.0  # that are judged
EVERY_SECONDS = 0.5
GEOMETRY_SECONDS, GEOMETRY_EVERY_SECONDS = 3.5, 10.0
CLIPPED_SAMPLES = 3


class HealthCheck:
    """Judges a capture's latest sound, but no more often than is worth its cost."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._faults: tuple[str, ...] = ()
        self._found: list[ChannelFault] = []  # some show only while someone speaks, so they are carried over
        self._doubts: list[str] = []  # likewise
        self._judged: object = None  # the microphones and geometry that these are about
        self._due = EVERY_SECONDS
        self._geometry_due = GEOMETRY_SECONDS

    def faults(self, mics: tuple[int, ...], setup: Setup | None) -> tuple[str, ...]:
        """What is wrong with the channels `mics`, and with the setup's geometry."""
        capture, array = self._capture, setup and setup.settings.array
        now = capture.ring.end / capture.rate
        if now < self._due:
            return self._faults
        self._due = now + EVERY_SECONDS
        if self._judged != (mics, array):
            self._judged = mics, array
            self._found, self._doubts = [], []
        block = excerpt(capture)
        self._found = find_faults(block, mics, capture.rate, self._found)
        if setup and array and not self._doubts and now >= self._geometry_due:
            self._geometry_due = now + GEOMETRY_EVERY_SECONDS
            self._doubts = geometry_doubts(setup, excerpt(capture, GEOMETRY_SECONDS), self._found)
        self._faults = (*remixing(capture), *_describe(block, mics, self._found), *self._doubts)
        return self._faults


def excerpt(capture: Capture, seconds: float = SECONDS) -> np.ndarray:
    """The latest (samples, channels)."""
    end = capture.ring.end
    count = min(end, round(seconds * capture.rate))
    return capture.ring.read(end - count, count)


def _describe(block: np.ndarray, mics: tuple[int, ...], found: list[ChannelFault]) -> list[str]:
    """The faults of the channels `mics` in a (samples, channels) block."""
    if not block.any():
        return [
            "The microphone gives nothing but zeros. Check that it is not muted, and that this program "
            "has permission to use it (in the system's privacy settings)"
        ]
    faults = list(map(str, found))
    if found and len(found) == len(mics) - 1:
        faults = [
            "Only one channel has a signal of its own. The array may be running its mono firmware, or the "
            "system may be enhancing its sound: separation needs the raw microphones"
        ]
    if max(block.max(), -block.min()) >= FULL_SCALE:
        counts = (np.abs(block) >= FULL_SCALE).sum(0)
        if clipping := [str(mic + 1) for mic in mics if counts[mic] >= CLIPPED_SAMPLES]:
            subject = (
                f"Channel {clipping[0]} is" if len(clipping) == 1 else f"Channels {', '.join(clipping)} are"
            )
            faults.append(f"{subject} clipping: turn the input's gain down")
    return faults


def remixing(capture: Capture) -> list[str]:
    server = capture.server
    if not server or not server.remixed:
        return []
    if server.channels != capture.channels:
        return [
            f"The sound server is mixing the device's {server.channels} channels into {capture.channels}: "
            f"open {server.channels} inputs"
        ]
    return ["The sound server is remixing the channels: choose the array's own device (hw:...) instead"]
