"""Lengths as people write them."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from bssgui.errors import InputError

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
WIDEST_GAP = 1.0  # metres; no array has all its microphones so far apart
WIDEST_ARRAY = 10.0
# Bare numbers with no gap under the first and a width over the second are too large even for centimetres.
MILLIMETRE_GAP = 10
MILLIMETRE_WIDTH = 40
_NAMES = {"mm": "mm|millimet(?:er|re)s?", "cm": "cm|centimet(?:er|re)s?", "m": "m|met(?:er|re)s?"}
_LENGTH = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(mm|cm|m|in)?", re.IGNORECASE)


class UnitError(InputError):
    """The numbers have no unit, and are plainly not metres."""

    @property
    def problem(self) -> str:
        """The message without its advice."""
        return str(self).rpartition(": ")[0]


def parse_length(text: str) -> tuple[float, str | None] | None:
    """The number and the unit of "3,2 cm" or "-0.032"; None if it is no length."""
    found = _LENGTH.fullmatch(text.strip().replace("−", "-"))
    return (float(found[1].replace(",", ".")), found[2] and found[2].lower()) if found else None


def find_unit(text: str) -> str | None:
    """The unit that a heading such as "x (mm)" or "Positions in centimetres" names."""
    for unit, names in (_NAMES | {"in": r"inch(?:es)?|(?<=[(\[_])in"}).items():
        if re.search(rf"(?<![^\W_])(?<!\d )(?:{names})(?![^\W_])", text, re.IGNORECASE):
            return unit
    return None


def unnamed_unit(points: Sequence[Sequence[float]], fix: str) -> str:
    """The unit of numbers that were given with none: metres, or millimetres if they can be nothing else."""
    gaps = [math.dist(*pair) for pair in combinations(points, 2)]
    if min(gaps) >= MILLIMETRE_GAP and MILLIMETRE_WIDTH <= max(gaps) <= 1000 * WIDEST_ARRAY:
        return "mm"
    check_metres(points, fix)
    return "m"


def check_metres(points: Sequence[Sequence[float]], fix: str) -> None:
    """Refuse numbers that were given with no unit and are too large to be metres."""
    gaps = [math.dist(*pair) for pair in combinations(points, 2)]
    if min(gaps) >= WIDEST_GAP or max(gaps) > WIDEST_ARRAY:
        raise UnitError(f"in metres, this array would be {max(gaps):.4g} m wide: {fix}")
