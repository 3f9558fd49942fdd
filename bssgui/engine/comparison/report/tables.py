"""The numbers: a summary for people, and CSV files for programs and spreadsheets."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.engine.comparison.result import Cost, Result
from bssgui.engine.comparison.rows import Row
from bssgui.scoring.scores import BEFORE_SECONDS, CURVE_SECONDS, RECOVERED_DB, Recovery, Scores
from bssgui.ticks import clock

SCORES_HEADER = ("method", "talker", "start_s", "end_s", "si_sdr_db", "si_sdri_db")
SUMMARY_HEADER = (
    *("method", "talker", "name", "output", "si_sdri_db", "isdr_db", "isir_db"),
    *("move_s", "recovery_s", "cpu_us_per_frame", "cpu_us_per_frame_after_mark", "times_real_time"),
)
NOTHING = "–"
_MEASURES = {
    "si_sdri": (
        "SI-SDRi",
        "Scale-invariant SDR of the output, less that of the mixture, over the whole take.",
    ),
    "isdr": ("iSDR", "The gain in BSS-eval SDR, which forgives a fixed filter of 512 taps."),
    "isir": ("iSIR", "The gain in BSS-eval SIR: how much of the other sources is taken away."),
}
_RECOVERY = (
    f"How long after the move until {CURVE_SECONDS} s of output score within {RECOVERED_DB} dB of the "
    f"{BEFORE_SECONDS} s before it. That earlier level is in brackets: a low one is easy to regain, "
    f"and under {RECOVERED_DB} dB there was no separation to lose."
)


@dataclass(frozen=True)
class Column:
    """One measure, with a cell per variant."""

    title: str
    meaning: str
    values: Sequence[Any]  # NaN where there is none
    text: Callable[[Any], str]
    pick: Callable[[list[float]], float] | None = None  # the best of some values, if they can be ranked

    @cached_property
    def cells(self) -> list[str]:
        return [self.text(value).replace("-", "−") if _known(value) else NOTHING for value in self.values]

    @cached_property
    def best(self) -> list[bool]:
        known = list(filter(_known, self.values))
        winner = self.cells[self.values.index(self.pick(known))] if self.pick and len(known) > 1 else None
        return [cell == winner for cell in self.cells]


def summarise(results: Sequence[Result], talker: int | None = None) -> list[Column]:
    """Of the variants that have finished; scores are one talker's, or with None the mean."""
    scores = [result.scores if result.finished else None for result in results]
    costs = [result.progress.cost if result.progress else None for result in results]
    columns = []
    if scored := next(filter(None, scores), None):
        for name, (title, meaning) in _MEASURES.items():
            values = [_pick(one, getattr(one, name), talker) if one else math.nan for one in scores]
            columns.append(Column(title, meaning, values, lambda value: f"{value:.1f} dB", max))
        counts = [float(one.judged.sum()) if one else math.nan for one in scores]
        if talker is None and min(filter(_known, counts)) < len(scored.order):
            meaning = "How many talkers the means are over. Means over different talkers do not compare."
            columns.append(
                Column("Talkers", meaning, counts, lambda count: f"{count:g} of {len(scored.order)}")
            )
        for index, move in enumerate(scored.recoveries):
            title = f"Recovery at {clock(move.time, int(move.time % 1 > 0))}"
            recoveries = [one.recoveries[index] if one else math.nan for one in scores]
            columns.append(Column(title, _RECOVERY, recoveries, _recovery_text))
    return columns + _cost_columns(costs)


def cost_bars(results: Sequence[Result]) -> tuple[list[Column], float]:
    """The columns of CPU time, and the greatest value in them; none until one is known."""
    columns = [column for column in summarise(results) if column.text is _duration_text]
    dearest = max((value for column in columns for value in column.values if value > 0), default=0)
    return columns if dearest else [], dearest


def mean_column(columns: Sequence[Column]) -> Column:
    """The mean of one measure over the takes for which every variant has it."""
    values = np.array([column.values for column in columns])
    whole = values[~np.isnan(values).any(1)]
    return replace(columns[0], values=list(whole.mean(0) if len(whole) else values[0] * np.nan))


def score_rows(results: Sequence[Result]) -> Iterator[tuple[object, ...]]:
    for result in results:
        if result.finished and (scores := result.scores):
            for talker in range(len(scores.order)):
                for start, end, *values in zip(
                    scores.edges[:-1],
                    scores.edges[1:],
                    scores.segment_si_sdr[:, talker],
                    scores.segment_si_sdri[:, talker],
                    strict=True,
                ):
                    yield (
                        result.variant.name,
                        talker + 1,
                        f"{start:.10g}",
                        f"{end:.10g}",
                        *map(_number, values),
                    )


def summary_rows(results: Sequence[Result], rows: Sequence[Row]) -> Iterator[tuple[object, ...]]:
    """A row per variant and talker, with the variant's recoveries and cost repeated in each."""
    for result in results:
        if not (result.progress and (cost := result.progress.cost)):
            continue
        scores = result.scores
        recoveries = scores.recoveries if scores else ()
        whole = (
            " ".join(f"{one.time:g}" for one in recoveries),
            " ".join(f"{one.seconds:g}" for one in recoveries),
            *(_number(value, 1) for value in (cost.per_frame * 1e6, cost.after_mark * 1e6, cost.speed)),
        )
        for row in rows:
            if result in row.outputs:
                known = scores and row.reference is not None
                values = [
                    _number(getattr(scores, name)[row.reference]) if known else "" for name in _MEASURES
                ]
                number = row.number if row.reference is None else row.reference  # as in scores.csv
                talker = "" if number is None else number + 1
                yield result.variant.name, talker, as_text(row.name), row.outputs[result] + 1, *values, *whole


def as_text(text: str) -> str:
    """`text` for a cell, so that a spreadsheet does not take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _duration_text(seconds: float) -> str:
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def _cost_columns(costs: Sequence[Cost | None]) -> list[Column]:
    def values(name: str) -> list[float]:
        return [getattr(cost, name) if cost else math.nan for cost in costs]

    meaning = "CPU time in the separator for one frame, the STFT included, on this machine."
    columns = [Column("CPU per frame", meaning, values("per_frame"), _duration_text, min)]
    if not np.isnan(values("after_mark")).all():
        meaning = "CPU time per frame from the first mark on, when the methods that obey it track the mover."
        columns.append(Column("After the mark", meaning, values("after_mark"), _duration_text, min))
    meaning = "How many times faster than real time it ran, on one core."
    return [*columns, Column("Speed", meaning, values("speed"), lambda value: f"{value:.0f}×", max)]


def _known(value: float | Recovery) -> bool:
    return not math.isnan(value.before if isinstance(value, Recovery) else value)


def _pick(scores: Scores, values: np.ndarray, talker: int | None) -> float:
    return float(scores.mean(values) if talker is None else values[talker])


def _recovery_text(recovery: Recovery) -> str:
    seconds = recovery.seconds
    wait = "n/a" if math.isnan(seconds) else "never" if math.isinf(seconds) else f"{seconds:g} s"
    return f"{wait} ({recovery.before:.1f} dB)"


def _number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"
