"""How a variant is told from the others, everywhere: by letter, colour, dashes and marker."""

from string import ascii_uppercase

import numpy as np

# They keep clear of the first four talkers' colours.
LIGHT_COLOURS = ("#5b4bd6", "#dd4433", "#0e96a8", "#6f8f00", "#333a48", "#96592b", "#c2248f", "#1f6fb5")
DARK_COLOURS = ("#a99bff", "#ff7b6b", "#5fdbe6", "#c3dd55", "#e8eaf0", "#d0a078", "#ff7fd4", "#7db7ff")
# Lengths of dash and gap in line widths. Their count shares no factor with the colours', so pairs are unique.
DASHES = ((), (5, 2), (1, 1.5), (6, 1.5, 1, 1.5), (2.5, 2.5))
MARKERS = "os^DvPX"


def letter(index: int) -> str:
    """A to Z, then AA, as a spreadsheet names its columns."""
    before, last = divmod(index, len(ascii_uppercase))
    return (letter(before - 1) if before else "") + ascii_uppercase[last]


def colour(index: int, dark: bool = False) -> str:
    colours = DARK_COLOURS if dark else LIGHT_COLOURS
    return colours[index % len(colours)]


def score_range(curves: np.ndarray) -> tuple[float, float]:
    """Round limits in dB that hold 0 and all but the wildest values."""
    known = curves[np.isfinite(curves)]
    low, high = np.percentile(known, (0.5, 100)) if len(known) else (0, 10)
    return min(0.0, max(-20.0, 2.5 * np.floor(low / 2.5))), max(5.0, 2.5 * np.ceil(high / 2.5))
