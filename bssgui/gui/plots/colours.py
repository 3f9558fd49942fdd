"""Levels as colours: one perceptual map for every picture."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QImage


@cache
def colour_table(name: str = "magma") -> np.ndarray:
    """(256,) uint32, 0xffRRGGBB."""
    rgb = pg.colormap.get(name).getLookupTable(nPts=256, alpha=False).astype(np.uint32)
    return 0xFF000000 | rgb[:, 0] << 16 | rgb[:, 1] << 8 | rgb[:, 2]


def to_levels(decibels: np.ndarray, low: float, high: float) -> np.ndarray:
    """uint8, from 0 at `low` to 255 at `high`. NaN is 0."""
    return np.fmin(np.fmax((decibels - low) * (255 / (high - low)), 0), 255).astype(np.uint8)


def to_image(levels: np.ndarray, table: np.ndarray | None = None) -> QImage:
    """(columns, rows) uint8 as a picture with row 0 at the bottom."""
    return pixels_to_image((colour_table() if table is None else table).take(levels.T[::-1]))


def pixels_to_image(pixels: np.ndarray) -> QImage:
    """(height, width) uint32 as a picture that owns its memory."""
    height, width = pixels.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGB32).copy()
