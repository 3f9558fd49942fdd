"""What a figure shows, as plain values. `drawing` turns it into PDF, SVG or pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Series:
    label: str
    style: int  # the variant's place, which gives its colour, dashes and marker
    x: np.ndarray
    y: np.ndarray
    margin: np.ndarray | None = None  # of the interval around y


@dataclass(frozen=True)
class Panel:
    title: str
    series: Sequence[Series]
    y_label: str = "SI-SDRi (dB)"


@dataclass(frozen=True)
class Chart:
    """Curves over time, a few points of a sweep, or beampatterns by azimuth in degrees."""

    name: str  # of its files
    title: str
    note: str
    kind: Literal["curves", "sweep", "polar"]
    panels: Sequence[Panel]
    x_label: str = "Time (s)"
    moments: Sequence[tuple[float, str]] = ()  # lines across curves, with their words
    ticks: Sequence[tuple[float, str]] = ()  # of a sweep
    across: int = 2  # panels in a row, at most
