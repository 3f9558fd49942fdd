"""Say what is wrong with a microphone's signal, in the user's words."""

from __future__ import annotations

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.engine.display import FULL_SCALE
from bssgui.separation.channels import find_faults

SECONDS = 2.0  # that are judged
POINTS = 4000  # samples of them that are compared between channels
CLIPPED_SAMPLES = 3


def excerpt(capture: Capture) -> np.ndarray:
    """The latest (samples, channels)."""
    end = capture.ring.end
    count = min(end, round(SECONDS * capture.rate))
    return capture.ring.read(end - count, count)


def diagnose(block: np.ndarray, mics: tuple[int, ...]) -> list[str]:
    """The faults of the channels `mics` in a (samples, channels) block."""
    if not block.any():
        return [
            "The microphone gives nothing but zeros. Check that it is not muted, and that this program "
            "has permission to use it (in the system's privacy settings)"
        ]
    found = find_faults(block[:: max(1, len(block) // POINTS)], mics)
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
