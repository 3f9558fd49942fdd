"""Microphone geometry: shapes, presets and files."""

from bssgui.arrays.files import load_geometry, read_geometry, write_geometry
from bssgui.arrays.geometry import Geometry, circle, line
from bssgui.arrays.presets import PRESETS, ArrayPreset, suggest_preset

__all__ = [
    "PRESETS",
    "ArrayPreset",
    "Geometry",
    "circle",
    "line",
    "load_geometry",
    "read_geometry",
    "suggest_preset",
    "write_geometry",
]
