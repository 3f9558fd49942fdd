"""Geometry from a name or a file, and back to a file."""

import io
import os
import re
from dataclasses import replace
from pathlib import Path

lazy import libconf

from bssgui.arrays.geometry import Geometry, check_count, circle, from_bare_numbers, line
from bssgui.arrays.presets import PRESETS
from bssgui.arrays.table import format_table, parse_table
from bssgui.arrays.units import METRES, check_metres, parse_length
from bssgui.errors import InputError
lazy from bssgui.arrays.markup import read_positions

LARGEST_FILE = 256 * 1024  # bytes
SHAPES = "circle:MICS:RADIUS[:DEGREES] or line:MICS:SPACING, such as circle:4:4cm"


def load_geometry(name_or_path: str | Path) -> Geometry:
    """A preset's name, a shape such as "circle:8:10cm:180" or "line:4:5cm", or a geometry file."""
    if isinstance(name_or_path, str):
        for key, preset in PRESETS.items():
            if _plain(name_or_path) in (_plain(key), _plain(preset.geometry.name)):
                return preset.geometry
        if re.match(r"\s*(circle|line)\s*:", name_or_path, re.IGNORECASE):
            return _shape(name_or_path)
    path = Path(name_or_path)
    if not path.is_file():
        raise InputError(
            f"the array {str(name_or_path)!r} is not a file, a preset ({', '.join(PRESETS)}) "
            f"or a shape ({SHAPES})"
        )
    return read_geometry(path)


def read_geometry(path: str | Path, unit: str | None = None) -> Geometry:
    """Read CSV, ODAS .cfg, or Acoular or HARK .xml. `unit` is for a file that names none."""
    path = Path(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than {LARGEST_FILE // 1024} kB, which no geometry is")
        parse = {".cfg": _parse_odas, ".xml": _parse_xml}.get(path.suffix.lower(), _parse_csv)
        geometry = parse(path.read_bytes(), unit)
        return replace(geometry, name=os.fsencode(path.stem).decode(errors="replace") + geometry.name)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}") from error


def write_geometry(geometry: Geometry, path: str | Path) -> None:
    """Write CSV. It replaces a file that is there: ask first."""
    Path(path).write_text(format_table(geometry), encoding="utf-8")


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _shape(text: str) -> Geometry:
    kind, *words = (word.strip() for word in text.lower().split(":"))
    numbers = [number for number in map(parse_length, words) if number]
    if (
        len(numbers) != len(words)
        or not 2 <= len(words) <= (3 if kind == "circle" else 2)
        or not words[0].isdecimal()
    ):
        raise InputError(f"the array {text!r} should be written {SHAPES}")
    length, unit = numbers[1]
    mics = int(words[0])
    metres = length * METRES[unit or "m"]
    geometry = (
        circle(mics, metres, *(angle for angle, _ in numbers[2:])) if kind == "circle" else line(mics, metres)
    )
    if not unit:
        check_metres(geometry.points, f"give the unit, as in {kind}:{mics}:{length:g}cm")
    return geometry


def _text(data: bytes) -> str:
    # What matters in these files is ASCII, so a name or remark in a legacy encoding does no harm.
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text: save it as CSV UTF-8")
    return text


def _parse_csv(data: bytes, unit: str | None) -> Geometry:
    return parse_table(_text(data), unit)


def _parse_odas(data: bytes, unit: str | None) -> Geometry:
    text = io.StringIO(_text(data), newline=None)
    try:
        config = libconf.load(text)
    except (libconf.ConfigParseError, ValueError, RecursionError) as error:
        raise InputError(f"it is not an ODAS configuration: {error}") from error
    try:
        points = [[str(value) for value in mic["mu"]] for mic in config["general"]["mics"]]
        channels = tuple(channel - 1 for channel in config["mapping"]["map"]) if "mapping" in config else None
    except (KeyError, TypeError) as error:
        raise InputError(
            "an ODAS file needs a position mu in each of general.mics, and a mapping.map"
        ) from error
    return replace(_from_words(points, unit), channels=channels)


def _parse_xml(data: bytes, unit: str | None) -> Geometry:
    return _from_words(read_positions(data), unit)


def _from_words(mics: list[list[str]], unit: str | None) -> Geometry:
    check_count(len(mics))
    points = []
    for number, words in enumerate(mics, 1):
        lengths = [length for length in map(parse_length, words) if length]
        if not len(lengths) == len(words) == 3:
            raise InputError(f"microphone {number} needs numbers for x, y and z, not {words}")
        x, y, z = (value * METRES[own or unit or "m"] for value, own in lengths)
        points.append((x, y, z))
    if unit:
        return Geometry(tuple(points))
    return from_bare_numbers(points, "this format is in metres, so convert the numbers")
