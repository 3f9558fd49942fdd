"""The figures of one take."""

from collections.abc import Callable, Sequence

import numpy as np

from bssgui.engine.comparison.comparison import Comparison
from bssgui.engine.comparison.report.charts import Chart, Panel, Series
from bssgui.engine.comparison.result import BANDS, FIRST_BAND
from bssgui.engine.comparison.rows import Row
from bssgui.engine.comparison.style import letter
from bssgui.scoring.scores import Scores
from bssgui.ticks import clock

ALIKE_DB = 0.1


def score_charts(comparison: Comparison, rows: Sequence[Row]) -> list[Chart]:
    """The mean over the talkers, and then each one's own. None without references."""

    def curves(curve: Callable[[Scores], np.ndarray]) -> list[Series]:
        return [
            Series(result.variant.label, index, result.scores.times, curve(result.scores))
            for index, result in enumerate(comparison.results)
            if result.finished and result.scores
        ]

    def talker_panel(row: Row, talker: int) -> Panel:
        return Panel(f"Talker {talker + 1}: {row.name}", curves(lambda scores: scores.curve[:, talker]))

    mean = curves(lambda scores: scores.mean(scores.curve))
    if not mean:
        return []
    moments = comparison.moments()
    note = f"SI-SDR improvement over the reference mic, as the mean over the talkers. {_coinciding(mean)}"
    charts = [Chart("separation", "Separation over time", note, "curves", [Panel("", mean)], moments=moments)]
    panels = [talker_panel(row, row.reference) for row in rows if row.reference is not None]
    if len(panels) > 1:
        note = "A curve breaks where its talker is silent."
        charts.append(Chart("talkers", "Each talker", note, "curves", panels, moments=moments))
    return charts


def beam_charts(
    comparison: Comparison, rows: Sequence[Row], times: Sequence[float], band: int = FIRST_BAND
) -> list[Chart]:
    """A pattern for each row at each time. None without a geometry."""

    def panel(row: Row, time: float) -> Panel:
        series = [
            Series(result.variant.label, index, np.arange(len(gains)) * 360 / len(gains), gains.astype(float))
            for index, result in enumerate(comparison.results)
            if (gains := result.pattern(time, band, row.outputs.get(result))) is not None
        ]
        return Panel(f"{row.name}, {list(BANDS)[band]}, {clock(time)}", series)

    panels = [panel(row, time) for time in times for row in rows]
    if not any(panel.series for panel in panels):
        return []
    low, high = list(BANDS.values())[band]
    note = (
        f"Each filter's gain for direct sound from {low} to {high} Hz, by azimuth. "
        "A good filter has dips toward the other talkers."
    )
    return [Chart("beampatterns", "Beampatterns", note, "polar", panels, across=min(max(len(rows), 2), 4))]


def _coinciding(curves: Sequence[Series]) -> str:
    groups = dict.fromkeys(
        tuple(
            letter(other.style)
            for other in curves
            if np.allclose(one.y, other.y, 0, ALIKE_DB, equal_nan=True)
        )
        for one in curves
    )
    return " ".join(
        f"{', '.join(group[:-1])} and {group[-1]} coincide." for group in groups if len(group) > 1
    )
