"""The figures of an experiment."""

from collections.abc import Callable

import numpy as np

from bssgui.engine.comparison.experiment.findings import Arm, Findings
from bssgui.engine.comparison.experiment.outcome import MEASURES
from bssgui.engine.comparison.experiment.sweep import Sweep
from bssgui.engine.comparison.report.charts import Chart, Panel, Series
from bssgui.engine.comparison.report.tables import SCORES
from bssgui.scoring.interval import intervals
from bssgui.ticks import counted

CLOSEST_SHARE = 0.08  # of a sweep's range; values that lie closer are spaced evenly, to be readable

type Line = tuple[str, list[Arm]]  # its label, and the arm at each value of a sweep


def all_charts(findings: Findings) -> list[Chart]:
    """None where nothing was scored."""
    return sweep_charts(findings) + _curve_charts(findings) if len(findings.times) else []


def sweep_charts(findings: Findings) -> list[Chart]:
    experiment = findings.experiment
    charts = []
    if not len(findings.times):
        return []
    if sweep := experiment.room_sweep:
        lines = [(one.label, [Arm(one, level) for level in sweep.values]) for one in experiment.variants]
        charts.append(_sweep_chart(findings, "room-sweep", sweep, lines))
    if sweep := experiment.setting_sweep:
        lines = [
            (findings.label(Arm(base, level)), [Arm(one, level) for one in sweep.variants(base)])
            for level in findings.levels
            for base in experiment.methods
        ]
        charts.append(_sweep_chart(findings, "sweep", sweep, lines))
    return charts


def _over(findings: Findings) -> str:
    count = len(findings.rooms)
    return f"over {counted(count, findings.experiment.unit)}" + (
        ", with its 95% interval" if count > 1 else ""
    )


def _sweep_chart(findings: Findings, name: str, sweep: Sweep, lines: list[Line]) -> Chart:
    x = np.array(sweep.numbers or [])
    if len(x) < 2 or np.diff(x).min() < CLOSEST_SHARE * np.ptp(x):
        x = np.arange(len(sweep.values), dtype=float)

    def panel(measure: str) -> Panel:
        series = [
            Series(label, style, x, *intervals(np.array([findings.values(arm, measure) for arm in arms]).T))
            for style, (label, arms) in enumerate(lines)
        ]
        return Panel("", series, f"{MEASURES[measure].title} (dB)")

    panels = [panel(measure) for measure in SCORES if measure in findings.measures()]
    note = f"Each score of the whole take, as the mean {_over(findings)}."
    ticks = [(place, value.replace("-", "−")) for place, value in zip(x, sweep.values, strict=True)]
    return Chart(name, f"Sweep of {sweep.name}", note, "sweep", panels, sweep.axis, ticks=ticks, across=3)


def _curve_charts(findings: Findings) -> list[Chart]:
    experiment = findings.experiment
    groups = experiment.request.groups or {"": experiment.variants}
    grouped = {
        ", ".join(filter(None, [title, findings.condition(level)])): [Arm(one, level) for one in variants]
        for level in findings.levels
        for title, variants in groups.items()
    }

    def series(arm: Arm, label: str, curves: np.ndarray) -> Series:
        return Series(label, experiment.variants.index(arm.variant), findings.times, *intervals(curves))

    def mean(title: str, arms: list[Arm]) -> Panel:
        return Panel(title, [series(arm, arm.variant.label, findings.curves(arm)) for arm in arms])

    def difference(title: str, arms: list[Arm]) -> Panel:
        first, *others = arms
        gains = [
            series(arm, arm.variant.label, findings.curves(arm) - findings.curves(first)) for arm in others
        ]
        against = f"gain over {first.variant.title if title else first.variant.label}"
        return Panel(
            f"{title}: {against}" if title else f"The {against}", gains, "Difference in SI-SDRi (dB)"
        )

    def chart(name: str, title: str, note: str, panel: Callable[[str, list[Arm]], Panel]) -> Chart:
        panels = [panel(*group) for group in grouped.items()]
        across = 2 if len(panels) in (2, 4) else 3
        return Chart(name, title, note, "curves", panels, moments=findings.moments(), across=across)

    note = (
        f"SI-SDR improvement over the reference mic: the mean over the talkers, and then {_over(findings)}."
    )
    charts = [chart("curves", "Separation over time", note, mean)]
    if findings.compared():
        note = f"Each variant less the first, in the same {experiment.unit}: the mean {_over(findings)}."
        charts.append(chart("differences", "Differences over time", note, difference))
    return charts
