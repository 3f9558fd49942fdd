"""Print a benchmark's results as Markdown."""

import math
from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "–" if math.isnan(value) else f"{value:.{digits}f}".replace("-", "−")
        return str(value)

    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(cell, row)), "|", flush=True)
    print()
