"""The report's plots as plain values in pixels, which the template turns into SVG."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.result import score_range
from bssgui.engine.comparison.track import Track
from bssgui.ticks import CLOCK_STEPS, clock, number, ticks

# Nine evenly spaced colours of magma (van der Walt and Smith, CC0), the window's colour map.
MAGMA = ("#000004", "#1d1147", "#51127c", "#832681", "#b73779", "#e75263", "#fc8961", "#fec488", "#fcfdbf")
MARGINS = (44, 18, 14, 36)  # left, top, right, bottom
POLAR_DB = (-25, 5)
POLAR_RADIUS = 100


@dataclass(frozen=True)
class Chart:
    """Curves over time. `paths` has one for each variant."""

    width: int
    height: int
    box: tuple[float, float, float, float]  # the left, top, right and bottom of the data
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    marks: list[tuple[float, str]]
    paths: list[str]


def charts(
    times: np.ndarray,
    curves: Sequence[np.ndarray],
    seconds: float,
    marks: Sequence[tuple[float, str]],
    size: tuple[int, int],
) -> list[Chart]:
    """A chart on one scale for each of `curves`, which are (variants, times) in dB."""
    width, height = size
    left, top, right, bottom = box = (*MARGINS[:2], width - MARGINS[2], height - MARGINS[3])
    low, high = span = score_range(np.array(curves))

    def x(time: np.ndarray | float) -> np.ndarray:
        return np.round(np.interp(time, (0, seconds), (left, right)), 1)

    def y(score: np.ndarray | float) -> np.ndarray:
        return np.round(np.interp(score, (low, high), (bottom, top)), 1)

    across = [(float(x(time)), text) for time, text in time_ticks(seconds, width / 80)]
    up = [(float(y(score)), number(score)) for score in ticks(span, height / 45)]
    placed = [(float(x(time)), text) for time, text in marks]
    return [
        Chart(width, height, box, across, up, placed, [_path(x(times), y(curve)) for curve in group])
        for group in curves
    ]


def time_ticks(seconds: float, most: float) -> list[tuple[float, str]]:
    times = ticks((0, seconds), most, CLOCK_STEPS)
    return [(time, clock(time, int(any(time % 1 for time in times)))) for time in times]


def polar_path(decibels: np.ndarray | None) -> str:
    if decibels is None:
        return ""
    radii = np.interp(np.nan_to_num(decibels.astype(float), nan=POLAR_DB[0]), POLAR_DB, (0, POLAR_RADIUS))
    points = np.round(radii * np.exp(-2j * np.pi * np.arange(len(radii)) / len(radii)), 1)
    return _path(points.real, points.imag) + "Z"


def picture(track: Track, inputs: Inputs, columns: int) -> str:
    """A spectrogram as a data address."""
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in MAGMA])
    palette = [np.interp(np.arange(256), np.linspace(0, 255, len(MAGMA)), values) for values in anchors.T]
    levels = track.spectrogram(0, inputs.take.seconds, columns, inputs.shown_range)
    pixels = np.column_stack(palette).astype(np.uint8)[levels.T[::-1]]
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def _path(x: np.ndarray, y: np.ndarray) -> str:
    """SVG path data, broken at NaN."""
    known = np.isfinite(y)
    joined = np.concatenate([[False], known[:-1]])
    return "".join(
        f"{'ML'[int(line)]}{a:g} {b:g}" for a, b, line in zip(x[known], y[known], joined[known], strict=True)
    )
