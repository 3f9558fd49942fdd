"""Spectrogram columns, kept in half-second tiles.

A tile is coloured and scaled only when it changes, so a frame costs one new tile and a copy of the others.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QImage

from bssgui.engine.snapshot import COLUMN_RATE, DB_RANGE, HISTORY_COLUMNS, ROWS, Columns
from bssgui.gui import theme
from bssgui.gui.lanes.slots import STATES, VACANT, state_colour
from bssgui.gui.lanes.viewport import Band
from bssgui.gui.plots.colours import colour_table, pixels_to_image, to_levels

TILE = COLUMN_RATE // 2  # columns
KEPT = HISTORY_COLUMNS // TILE + 2  # tiles to each side of the newest


@dataclass(frozen=True)
class Style:
    """All that a tile's picture depends on, beside its columns."""

    lanes: tuple[int, ...]  # from the top: lanes of `Columns.levels`, STATES or VACANT
    band: Band
    decibels: tuple[int, int]  # that the colours span
    size: tuple[int, int]  # in device pixels
    gap: float  # under each lane, as a share of its height


class Tiles:
    def __init__(self) -> None:
        self._tiles: dict[int, np.ndarray] = {}  # (lanes + 1, TILE, ROWS) uint8; the last has the states
        self._pictures: dict[int, QImage] = {}
        self._style: Style | None = None

    def clear(self) -> None:
        self._tiles.clear()
        self._pictures.clear()

    def store(self, columns: Columns) -> None:
        states = np.full_like(columns.levels[0], 255) if columns.states is None else columns.states
        levels = np.concatenate([columns.levels, states[None]])
        if any(len(tile) != len(levels) for tile in self._tiles.values()):
            self.clear()
        last = (columns.end - 1) // TILE
        for index in range(columns.first // TILE, last + 1):
            start = max(columns.first, index * TILE)
            end = min(columns.end, (index + 1) * TILE)
            if index not in self._tiles:
                self._tiles[index] = np.zeros((len(levels), TILE, ROWS), np.uint8)
            part = levels[:, start - columns.first : end - columns.first]
            self._tiles[index][:, start - index * TILE : end - index * TILE] = part
            self._pictures.pop(index, None)
        for index in [index for index in self._tiles if abs(index - last) > KEPT]:
            del self._tiles[index]
            self._pictures.pop(index, None)

    def level(self, lane: int, time: float, row: int) -> float | None:
        """In dBFS, and within DB_RANGE. None where there is no sound."""
        index, column = divmod(math.floor(time * COLUMN_RATE), TILE)
        tile = self._tiles.get(index)
        if tile is None or index < 0 or not 0 <= lane < len(tile) - 1:
            return None
        return float(np.interp(tile[lane, column, row], (0, 255), DB_RANGE))

    def picture(self, index: int, style: Style) -> QImage | None:
        if style != self._style:
            self._style = style
            self._pictures.clear()
        tile = self._tiles.get(index)
        if tile is None or max(style.lanes) >= len(tile) - 1:  # it is of the settings before
            return None
        if index not in self._pictures:
            self._pictures[index] = _paint(tile, style)
        return self._pictures[index]


def _paint(tile: np.ndarray, style: Style) -> QImage:
    rows = style.band.rows(1 - (np.arange(ROWS) + 0.5) / ROWS)  # from the top
    table = _level_table(style.decibels)
    pixels = np.full((len(style.lanes), ROWS + round(ROWS * style.gap), TILE), table[0])
    for slot, lane in enumerate(style.lanes):
        if lane == STATES:
            step = math.ceil(3 * ROWS * len(style.lanes) / style.size[1])  # thinner rows blend into grey
            states = tile[-1].T[rows[np.arange(ROWS) // step * step]]
            pixels[slot, :ROWS] = _state_table()[states, tile[1].T[rows]]
        elif lane != VACANT:
            pixels[slot, :ROWS] = table.take(tile[lane].T[rows])
    smooth = Qt.TransformationMode.SmoothTransformation
    return pixels_to_image(pixels.reshape(-1, TILE)).scaled(*style.size, transformMode=smooth)


@cache
def _level_table(decibels: tuple[int, int]) -> np.ndarray:
    """A column's level -> pixel."""
    return colour_table()[to_levels(np.linspace(*DB_RANGE, 256), *decibels)]


@cache
def _state_table() -> np.ndarray:
    """(state, the talker's level) -> pixel. `NO_STATE` is black."""
    hues = np.array(
        [theme.DARK.source(state_colour(state)).getRgb()[:3] for state in range(255)] + [(0, 0, 0)]
    )
    brightness = np.interp(np.arange(256), (0, 1, 40, 150), (0, 0.12, 0.16, 1))
    rgb = (hues[:, None] * brightness[:, None]).astype(np.uint32)
    return 0xFF000000 | rgb[..., 0] << 16 | rgb[..., 1] << 8 | rgb[..., 2]
