"""The report's spectrograms, as small pictures."""

import base64
import io

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.track import FileTrack
from bssgui.ticks import CLOCK_STEPS, clock, ticks

COLOUR_MAP = "magma"  # as in the window


def colour_stops() -> list[str]:
    """For a CSS gradient of the colour map."""
    return [to_hex(colour) for colour in colormaps[COLOUR_MAP](np.linspace(0, 1, 9))]


def time_ticks(seconds: float, most: float) -> list[tuple[float, str]]:
    times = ticks((0, seconds), most, CLOCK_STEPS)
    return [(time, clock(time, int(any(time % 1 for time in times)))) for time in times]


def picture(track: FileTrack, inputs: Inputs, columns: int) -> str:
    """A spectrogram as a data address."""
    levels = track.spectrogram(0, inputs.take.seconds, columns, inputs.shown_range)
    pixels = colormaps[COLOUR_MAP](levels.T[::-1], bytes=True)[..., :3]
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return data_address(buffer.getvalue(), "jpeg")


def data_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
