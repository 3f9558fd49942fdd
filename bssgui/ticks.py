"""Round values for axes, and how they are written: the same in the window and in reports."""

import math
from collections.abc import Sequence

DECIMAL_STEPS = tuple(digit * 10.0**power for power in range(-2, 6) for digit in (1, 2, 5))
CLOCK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)

type Span = tuple[float, float]


def ticks(span: Span, most: float, steps: Sequence[float] = DECIMAL_STEPS) -> list[float]:
    """Round values within `span` that divide it into at most `most` parts."""
    low, high = span
    step = next((step for step in steps if step * most >= high - low), steps[-1])
    return [index * step for index in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def number(value: float) -> str:
    return f"{value:g}".replace("-", "−")


def degrees(value: float) -> str:
    return f"{round(value)}°"


def clock(seconds: float, decimals: int = 0) -> str:
    """1:05, or 1:05.3 with one decimal."""
    minutes, rest = divmod(round(max(seconds, 0), decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"


def counted(count: int, noun: str) -> str:
    """1 room, 2 rooms."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
