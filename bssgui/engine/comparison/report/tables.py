"""The numbers: a summary for people, and CSV files for programs and spreadsheets."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.engine.comparison.result import THE_REST, Cost, Result
from bssgui.engine.comparison.rows import Row
from bssgui.scoring.interval import Estimate
from bssgui.scoring.scores import LEVEL_SECONDS, RECOVERED_DB, Recovery, Scores
from bssgui.ticks import Span, clock

SCORES_HEADER = ("method", "talker", "start_s", "end_s", "si_sdr_db", "si_sdri_db")
SUMMARY_HEADER = (
    *("method", "talker", "name", "output", "si_sdri_db", "isdr_db", "isir_db"),
    *("move_s", "recovery_s", "cpu_us_per_frame", "cpu_us_per_frame_after_mark", "times_real_time", "swap_s"),
)
NOTHING = "–"
type Pick = Callable[[list[Any]], Any]  # the best of some values


@dataclass(frozen=True)
class Column:
    """One measure, with a cell per variant."""

    title: str
    meaning: str
    values: Sequence[Any]  # NaN where there is none
    text: Callable[[Any], str]
    pick: Pick | None = None  # if the values can be ranked

    @cached_property
    def cells(self) -> list[str]:
        return [self.text(value).replace("-", "−") if _known(value) else NOTHING for value in self.values]

    @cached_property
    def best(self) -> list[bool]:
        known = list(filter(_known, self.values))
        winner = self.cells[self.values.index(self.pick(known))] if self.pick and len(known) > 1 else None
        return [cell == winner for cell in self.cells]


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    unit: str
    pick: Pick | None = None
    decimals: int = 1

    def column(
        self, values: Sequence[float] | Sequence[Estimate], signed: bool = False, out_of: int = 0
    ) -> Column:
        """With `signed`, the values are differences, and none is marked as the best.

        A mean of fewer than `out_of` values says so.
        """

        def text(value: float | Estimate) -> str:
            mean, margin = value[:2] if isinstance(value, Estimate) else (value, math.nan)
            number = format(mean, f"{'+' if signed else ''}z.{self.decimals}f")
            if math.isfinite(margin):
                number += f" ± {margin:.{self.decimals}f}"
            number += self.unit if self.unit in ("×", "%") else f" {self.unit}"
            if isinstance(value, Estimate) and value.size < out_of:
                return f"{number} (n = {value.size})"
            return number

        return Column(self.title, self.meaning, values, text, None if signed else self.pick)


SCORES = {
    "si_sdri": Measure(
        "SI-SDRi",
        "Scale-invariant SDR of the output, less that of the mixture, over the whole take.",
        "dB",
        max,
    ),
    "isdr": Measure(
        "iSDR", "The gain in BSS-eval SDR, which forgives a fixed filter of 512 taps.", "dB", max
    ),
    "isir": Measure(
        "iSIR", "The gain in BSS-eval SIR: how much of the other sources is taken away.", "dB", max
    ),
}
COSTS = {
    "per_frame": Measure(
        "CPU per frame", "CPU time in the separator for one frame, the STFT included.", "µs", min, 0
    ),
    "after_mark": Measure(
        "After the mark",
        "CPU time per frame from the first mark on, when the methods that obey it track the mover.",
        "µs",
        min,
        0,
    ),
    "speed": Measure("Speed", "How many times faster than real time it ran, on one core.", "×", max, 0),
}
_RECOVERY = (
    f"How long after the move until the score is within {RECOVERED_DB} dB of the {LEVEL_SECONDS} s before "
    "it, and stays there. That earlier level is in brackets: a low one is easy to regain, "
    f"and under {RECOVERED_DB} dB there was no separation to lose. Where people take turns, there is none."
)
_SWAPS = (
    "Talkers who are on another output after a move. Outputs are matched to talkers before the first move, "
    "so a swap shows as a drop in the scores."
)


def summarise(
    results: Sequence[Result], talker: int | None = None, region: Span | None = None
) -> list[Column]:
    """Of the variants that have finished. Scores are one talker's, or with None the mean.

    In a `region` of time there are only the SI-SDRi, and the moves within it.
    """
    scores = [result.scores if result.finished else None for result in results]
    scored = next(filter(None, scores), None)
    if not scored:
        return _cost_columns(results)

    def each(value: Callable[[Scores], Any]) -> list[Any]:
        return [value(one) if one else math.nan for one in scores]

    def shown(values: Callable[[Scores], np.ndarray]) -> list[float]:
        return each(lambda one: float(one.mean(values(one)) if talker is None else values(one)[talker]))

    columns = [measure.column(shown(attrgetter(name))) for name, measure in SCORES.items()]
    start, end = region or (0, math.inf)
    if region:
        title = f"SI-SDRi, {clock(start, 1)} to {clock(end, 1)}"
        measure = Measure(title, "The same as for the whole take, in this part of it.", "dB", max)
        whole = [replace(column, title=f"{column.title}, whole take") for column in columns]
        columns = [measure.column(shown(methodcaller("between", start, end))), *whole]
    counts = each(lambda one: float(np.sum(one.order[one.judged] >= 0)))
    if talker is None and min(filter(_known, counts)) < len(scored.order):
        meaning = (
            "How many talkers got an output. One who did not counts as 0 dB, except for an extracting method."
        )
        columns.append(Column("Talkers", meaning, counts, lambda count: f"{count:g} of {len(scored.order)}"))
    for index, move in enumerate(scored.recoveries):
        if start <= move.time < end:
            title = f"Recovery at {clock(move.time, int(move.time % 1 > 0))}"
            recoveries = [one.recoveries[index] if one else math.nan for one in scores]
            columns.append(Column(title, _RECOVERY, recoveries, _recovery_text))
    if any(one.swaps for one in scores if one):
        columns.append(Column("Swapped talkers", _SWAPS, each(_swaps_text), str))
    return columns + _cost_columns(results)


def cost_values(result: Result) -> dict[str, float]:
    """By the keys of COSTS, in their units."""
    cost = (result.progress and result.progress.cost) or Cost()
    return {"per_frame": cost.per_frame * 1e6, "after_mark": cost.after_mark * 1e6, "speed": cost.speed}


def cost_bars(results: Sequence[Result]) -> tuple[list[Column], float]:
    """The columns of CPU time, and the greatest value in them; none until one is known."""
    columns = _cost_columns(results)[:-1]
    dearest = max((value for column in columns for value in column.values if value > 0), default=0)
    return columns if dearest else [], dearest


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
                    times = f"{start:.10g}", f"{end:.10g}"
                    yield as_text(result.variant.name), talker + 1, *times, *map(number_cell, values)


def summary_rows(results: Sequence[Result], rows: Sequence[Row]) -> Iterator[tuple[object, ...]]:
    """A row per variant and talker, with the variant's recoveries and cost repeated in each."""
    for result in results:
        if not result.finished:
            continue
        scores = result.scores
        recoveries = scores.recoveries if scores else ()
        swaps = {swap.talker: f"{swap.time:g}" for swap in (scores.swaps if scores else ())}
        whole = (
            " ".join(f"{one.time:g}" for one in recoveries),
            " ".join(f"{one.seconds:g}" for one in recoveries),
            *(number_cell(value, 1) for value in cost_values(result).values()),
        )
        for row in rows:
            output = row.outputs.get(result)
            talker = row.reference
            scored = scores is not None and talker is not None
            missed = scores is not None and talker is not None and scores.judged[talker]
            if output == THE_REST or (output is None and not missed):
                continue
            values = [number_cell(getattr(scores, name)[talker]) if scored else "" for name in SCORES]
            number = row.number if talker is None else talker  # as in scores.csv
            names = as_text(result.variant.name), _from_one(number), as_text(row.name), _from_one(output)
            yield *names, *values, *whole, "" if talker is None else swaps.get(talker, "")


def as_text(text: str) -> str:
    """`text` for a cell, so that a spreadsheet does not take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def number_cell(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"


def as_lines(names: Sequence[str], columns: Sequence[Column]) -> list[list[str]]:
    """The heading, and then a line of cells for each variant."""
    heading = ["Method", *(column.title for column in columns)]
    return [
        heading,
        *([name, *(column.cells[index] for column in columns)] for index, name in enumerate(names)),
    ]


def _cost_columns(results: Sequence[Result]) -> list[Column]:
    costs = [cost_values(result) for result in results]
    marked = any(math.isfinite(cost["after_mark"]) for cost in costs)
    names = [name for name in COSTS if marked or name != "after_mark"]
    return [COSTS[name].column([cost[name] for cost in costs]) for name in names]


def _known(value: float | str | Recovery | Estimate) -> bool:
    if isinstance(value, Recovery):
        return not math.isnan(value.before)
    return isinstance(value, str) or not math.isnan(value.mean if isinstance(value, Estimate) else value)


def _from_one(index: int | None) -> int | str:
    return "" if index is None else index + 1


def _recovery_text(recovery: Recovery) -> str:
    seconds = recovery.seconds
    wait = "n/a" if math.isnan(seconds) else "never" if math.isinf(seconds) else f"{seconds:g} s"
    return f"{wait} ({recovery.before:.1f} dB)"


def _swaps_text(scores: Scores) -> str:
    talkers = sorted(swap.talker + 1 for swap in scores.swaps)
    return f"no. {', '.join(map(str, talkers))}" if talkers else "none"
