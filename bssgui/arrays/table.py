"""Geometry as a table with a row per microphone: CSV, and what spreadsheets and people make of it."""

import csv
import re
from dataclasses import replace

from bssgui.arrays.geometry import Geometry, check_count, from_bare_numbers
from bssgui.arrays.units import METRES, WIDEST_GAP, find_unit, parse_length
from bssgui.errors import InputError

VERSION = 1
LONGEST_LINE = 2000
_STAMP = re.compile(r"bssgui geometry\W+version (\d{1,9})", re.IGNORECASE)
_HEADING = re.compile(r"(?<![a-z])(x|y|z|channel|chan|ch)(?![a-z])|(?<=pos)[xyz]|[xyz](?=pos)")
# A comment or a spreadsheet's summary row, but not its #DIV/0! or #N/A.
_REMARK = re.compile(r"[\s\",;]*(%|#(?![A-Z/0]+[!?]|N/A)|(?i:total|sum|mean|average)\b)")

type Row = tuple[int, list[str]]  # the line's number and its cells


def format_table(geometry: Geometry) -> str:
    """Plain CSV that any program reads. With no version stamp, it is version 1."""
    header = "x,y,z" if geometry.aperture < WIDEST_GAP else "x (m),y (m),z (m)"
    lines = [f"{header},channel" if geometry.channels else header]
    for mic, point in enumerate(geometry.points):
        channel = [geometry.channels[mic] + 1] if geometry.channels else []
        lines.append(",".join(map(str, [*point, *channel])))
    return "\n".join(lines) + "\n"


def parse_table(text: str, unit: str | None = None) -> Geometry:
    """`unit` is for numbers whose unit the table does not name."""
    if (stamp := _STAMP.search(text)) and int(stamp[1]) > VERSION:
        raise InputError(f"it is a version {stamp[1]} geometry, from a newer bssgui: update to read it")
    lines = text.splitlines()
    if max(map(len, lines), default=0) > LONGEST_LINE:
        raise InputError(f"it has a line of over {LONGEST_LINE} characters: write a row per microphone")
    rows = _rows(lines)
    start = next((index for index, row in enumerate(rows) if _is_data(lines, row)), None)
    if start is None:
        raise InputError("it holds no positions: write x,y,z in metres, a row per microphone")
    header = next((row for row in reversed(rows[:start]) if {"x", "y"} <= _headings(row[1]).keys()), None)
    if header:
        columns = _headings(header[1])
        body = [row for row in rows[start:] if _is_body(lines, row, columns) and row[1] != header[1]]
    else:
        body = [row for row in rows[start:] if _is_body(lines, row, {})]
        columns = _unnamed_columns(body, rows[:start])
    check_count(len(body))

    titles = " ".join(lines[:start])
    units = {axis: header and find_unit(header[1][column]) for axis, column in columns.items()}
    unit = units["x"] or find_unit(titles) or unit
    lengths = [[_length(row, columns, axis) for axis in "xyz"] for row in body]
    points = [
        [
            value * METRES[own or units.get(axis) or unit or "m"]
            for axis, (value, own) in zip("xyz", row, strict=True)
        ]
        for row in lengths
    ]
    if not unit and not any(own for row in lengths for _, own in row):
        geometry = from_bare_numbers(points, 'name the unit in the header, as in "x (cm),y (cm),z (cm)"')
    else:
        geometry = Geometry(tuple((x, y, z) for x, y, z in points))
    return replace(geometry, channels=_channels(body, columns))


def _rows(lines: list[str]) -> list[Row]:
    """Split at the separator that finds numbers in most rows, and leaves least else in them."""

    def split(separator: str) -> list[Row]:
        spaced = (" ".join(line.split()) if separator == " " else line for line in lines)
        cells = (
            next(csv.reader([line.lstrip("#% ")], delimiter=separator, skipinitialspace=True), [])
            for line in spaced
        )
        return [(number, [cell.strip() for cell in row]) for number, row in enumerate(cells, 1)]

    def merit(rows: list[Row]) -> tuple[int, int]:
        data = [row[1] for row in rows if _is_data(lines, row)]
        return len(data), -sum(not parse_length(cell) for cells in data for cell in cells if cell)

    return max(map(split, ";\t|, "), key=merit)


def _is_data(lines: list[str], row: Row) -> bool:
    """Whether the row is mostly numbers, which a title with a date or a count in it is not."""
    cells = [cell for cell in row[1] if cell]
    numbers = sum(parse_length(cell) is not None for cell in cells)
    return numbers >= max(2, len(cells) / 2) and not _REMARK.match(lines[row[0] - 1])


def _is_body(lines: list[str], row: Row, columns: dict[str, int]) -> bool:
    """Whether the row is meant as a microphone, even if it has a mistake in it."""
    cells = [cell for column, cell in enumerate(row[1]) if not columns or column in columns.values()]
    return any(map(parse_length, cells)) and not _REMARK.match(lines[row[0] - 1])


def _headings(cells: list[str]) -> dict[str, int]:
    found = [(_HEADING.search(cell.lower()), column) for column, cell in enumerate(cells)]
    return {"channel" if "ch" in name[0] else name[0]: column for name, column in reversed(found) if name}


def _unnamed_columns(body: list[Row], above: list[Row]) -> dict[str, int]:
    """Where x, y and z are in a table that does not say."""
    fix = "add the header x,y,z"
    if any(
        re.search(r"\b(azim|angle|theta|phi\b|deg)", cell.lower())
        for _, cells in above[-1:]
        for cell in cells
    ):
        raise InputError(f"positions must be x, y and z, not angles: convert them and {fix}")
    filled = [[column for column, cell in enumerate(cells) if parse_length(cell)] for _, cells in body]
    columns = sorted(set().union(*filled))
    first = [cells[columns[0]] if cells[columns[0] :] else "" for _, cells in body]
    counting = any(first == [str(mic + base) for mic in range(len(body))] for base in (0, 1))
    if counting and len(columns) == 3:
        raise InputError(f"the first column could be x or the microphones' numbers: {fix} or mic,x,y")
    if counting and len(columns) > 3:
        columns = columns[1:]
    if len(columns) > 3:
        raise InputError(f"it has {len(columns)} columns of numbers: write a row per microphone and {fix}")
    return dict(zip("xyz", columns, strict=False))


def _length(row: Row, columns: dict[str, int], name: str) -> tuple[float, str | None]:
    number, cells = row
    cell = cells[columns[name]] if columns.get(name, len(cells)) < len(cells) else ""
    length = parse_length("0" if name == "z" and not cell else cell)
    if length is None:
        raise InputError(f"line {number}: {name} must be a number, not {cell!r}")
    return length


def _channels(body: list[Row], columns: dict[str, int]) -> tuple[int, ...] | None:
    if "channel" not in columns:
        return None
    numbers = [_length(row, columns, "channel")[0] for row in body]
    if not all(number.is_integer() for number in numbers):
        raise InputError("channels must be whole numbers")
    base = 0 if 0 in numbers else 1
    return tuple(int(number) - base for number in numbers)
