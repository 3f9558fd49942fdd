"""Write the report of an experiment: report.html, its tables as CSV, and the figures."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from bssgui.engine.comparison.experiment.charts import all_charts
from bssgui.engine.comparison.experiment.findings import PAIRED, Arm, Findings
from bssgui.engine.comparison.experiment.outcome import MEASURES
from bssgui.engine.comparison.report import tables, writing
from bssgui.engine.comparison.report.tables import as_text, number_cell
from bssgui.engine.variant import CHANGEABLE, in_words
from bssgui.scoring.interval import estimate, intervals

CURVES, MEANS, DIFFERENCES = "curves.csv", "means.csv", "differences.csv"

type Line = tuple[str, list[object]]  # the level of the room's sweep that it is of, and its cells


def check_room(folder: Path, overwrite: bool) -> None:
    writing.check_unused(folder, (CURVES, MEANS, DIFFERENCES), overwrite)


def write_report(findings: Findings, folder: Path, linked: bool) -> None:
    """With `linked`, each case has a report of its own in `folder`."""
    experiment = findings.experiment
    unit = findings.experiment.unit
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        writing.SUMMARY: ((unit, *tables.SUMMARY_HEADER), _summary(findings)),
        CURVES: (("method", "time_s", "mean_db", "low_db", "high_db"), _curves(findings)),
        MEANS: (("method", "measure", "unit", "mean", "low", "high", "count"), _means(findings)),
        DIFFERENCES: (
            ("method", "minus", "measure", "mean_db", "low_db", "high_db", "ahead", "count"),
            _differences(findings),
        ),
    }
    for name, (header, lines) in files.items():
        if sweep := experiment.room_sweep:
            tables.write_csv(
                folder / name, (*header, sweep.name), ([*cells, level] for level, cells in lines)
            )
        else:
            tables.write_csv(folder / name, header, (cells for _, cells in lines))

    def named(arms: list[Arm]) -> list[tuple[int, str]]:
        return [(experiment.variants.index(arm.variant), findings.label(arm)) for arm in arms]

    writing.write_page(
        folder,
        "experiment.html",
        named(findings.arms),
        findings.summary(),
        all_charts(findings),
        experiment=experiment,
        findings=findings,
        linked=linked,
        shared=in_words(tuple(pair for pair in experiment.request.shared.items() if pair[0] in CHANGEABLE)),
        compared=named(findings.compared()),
        baselines=list(dict.fromkeys(findings.baseline(arm).variant.label for arm in findings.compared())),
        each_case=_each_case(findings),
    )


def _each_case(findings: Findings) -> list[tuple[str, tables.Column]]:
    """The first measure in every case, by its folder's name, with a cell for each variant."""
    columns = []
    for measure in findings.measures()[:1]:
        for entry in findings.entries:
            outcomes = [entry.outcomes.get(variant.name) for variant in findings.experiment.variants]
            values = [one.values.get(measure, np.nan) if one else np.nan for one in outcomes]
            if entry.outcomes:
                columns.append((entry.case.folder_name or entry.case.room, MEASURES[measure].column(values)))
    return columns


def _interval(mean: float, margin: float) -> list[str]:
    return [number_cell(value) for value in (mean, mean - margin, mean + margin)]


def _summary(findings: Findings) -> Iterator[Line]:
    for entry in findings.entries:
        for variant in findings.experiment.variants:
            if outcome := entry.outcomes.get(variant.name):
                yield from ((entry.case.level, [as_text(entry.case.room), *row]) for row in outcome.rows)


def _curves(findings: Findings) -> Iterator[Line]:
    for arm in findings.arms:
        for time, mean, margin in zip(findings.times, *intervals(findings.curves(arm)), strict=True):
            if np.isfinite(mean):
                yield arm.level, [as_text(arm.variant.name), f"{time:g}", *_interval(mean, margin)]


def _means(findings: Findings) -> Iterator[Line]:
    measures = findings.measures()
    for arm in findings.arms:
        for measure in measures:
            mean, margin, count = findings.mean(arm, measure)
            yield (
                arm.level,
                [as_text(arm.variant.name), measure, MEASURES[measure].unit, *_interval(mean, margin), count],
            )


def _differences(findings: Findings) -> Iterator[Line]:
    measures = [measure for measure in findings.measures() if measure in PAIRED]
    for level in findings.levels:
        for first, later in combinations(findings.experiment.variants, 2):
            for measure in measures:
                gains = findings.gains(Arm(later, level), Arm(first, level), measure)
                mean, margin, count = estimate(gains)
                names = as_text(later.name), as_text(first.name), measure
                yield level, [*names, *_interval(mean, margin), int(np.sum(gains > 0)), count]
