"""The little that is kept of one variant in one room, and the measures that are averaged over rooms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bssgui.engine.comparison.report import tables
from bssgui.engine.comparison.report.tables import Measure
from bssgui.engine.comparison.result import Result
from bssgui.engine.comparison.rows import Row
from bssgui.scoring.scores import Scores

BEFORE_SECONDS, AFTER_SECONDS = 10, 15

MEASURES = {
    **tables.SCORES,
    "before": Measure(
        "Before the move", f"SI-SDRi in the {BEFORE_SECONDS} s before the first move.", "dB", max
    ),
    "after": Measure("After the move", f"SI-SDRi in the {AFTER_SECONDS} s after the first move.", "dB", max),
    "recovery": Measure(
        "Recovery",
        "How long after the first move until the score is back near its earlier level, and stays there. "
        "Where it never is, the rest of the take counts. A low level is easy to regain.",
        "s",
    ),
    "swapped": Measure("Swapped", "The share of the talkers who changed outputs after a move.", "%", None, 0),
    "found": Measure("Found", "The share of the talkers who got an output.", "%", None, 0),
    **tables.COSTS,
}


@dataclass(frozen=True)
class Outcome:
    values: dict[str, float]  # by the keys of MEASURES; NaN or absent where there is none
    rows: list[list[object]]  # of summary.csv
    times: list[float] = field(default_factory=list)
    curve: list[float] = field(default_factory=list)  # SI-SDRi, the mean over the talkers
    moments: list[tuple[float, str]] = field(default_factory=list)  # as `Comparison.moments`

    @classmethod
    def of(cls, result: Result, rows: Sequence[Row], moments: list[tuple[float, str]]) -> Outcome:
        values = tables.cost_values(result)
        lines = [list(line) for line in tables.summary_rows([result], rows)]
        scores = result.scores
        if not scores:
            return cls(values, lines)
        curve = scores.mean(scores.curve)
        return cls(values | _score_values(scores), lines, scores.times.tolist(), curve.tolist(), moments)


def _score_values(scores: Scores) -> dict[str, float]:
    values: dict[str, Any] = {name: scores.mean(getattr(scores, name)) for name in tables.SCORES}
    values["found"] = 100 * np.mean(scores.order[scores.judged] >= 0)
    if scores.recoveries:
        first = scores.recoveries[0]
        values["before"] = scores.mean(scores.between(first.time - BEFORE_SECONDS, first.time))
        values["after"] = scores.mean(scores.between(first.time, first.time + AFTER_SECONDS))
        values["recovery"] = scores.edges[-1] - first.time if math.isinf(first.seconds) else first.seconds
        values["swapped"] = 100 * len(scores.swaps) / scores.judged.sum()
    return {name: float(value) for name, value in values.items()}
