"""Draw a chart with Matplotlib. Dashes and markers tell curves apart in grey, and where they coincide."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bssgui.dsp.beampattern import SHOWN_DB
from bssgui.engine.comparison import style
from bssgui.engine.comparison.report.charts import Chart, Panel, Series
from bssgui.ticks import number

PAGE_INCHES = 7.0  # across both columns of a paper
PANEL_INCHES = {"curves": 2.2, "sweep": 2.1, "polar": 2.0}  # high
LEGEND_LINE_INCHES, LETTER_INCHES = 0.17, 0.058
MARKERS_PER_CURVE = 7
MOST_NAMED_MOMENTS = 3
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_LOCK = threading.Lock()  # Matplotlib's settings are global


@dataclass(frozen=True)
class Look:
    paper: str = "#ffffff"
    ink: str = "#000000"
    grid: str = "#e0e0e0"
    dark: bool = False


PRINT = Look()


def render(
    chart: Chart, kind: str, look: Look = PRINT, inches: tuple[float, float] | None = None, dpi: float = 300
) -> bytes:
    """The content of a "pdf", "svg" or "png" file."""
    return render_each(chart, [kind], look, inches, dpi)[kind]


def render_each(
    chart: Chart,
    kinds: Sequence[str],
    look: Look = PRINT,
    inches: tuple[float, float] | None = None,
    dpi: float = 300,
) -> dict[str, bytes]:
    """The same for several kinds. The figure is laid out once, which is most of the work."""
    contents = {}
    with _LOCK, mpl.rc_context(_settings(look)), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of a glyph that the font lacks, or a crowded layout
        figure = _figure(chart, look, inches)
        for kind in kinds:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED.get(kind))
            figure.set_layout_engine("none")
            contents[kind] = buffer.getvalue()
    return contents


def _settings(look: Look) -> dict[Any, Any]:
    return {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor", "savefig.facecolor"), look.paper),
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), look.ink
        ),
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.linewidth": 0.6,
        "axes.grid": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": look.grid,
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "legend.handlelength": 3.4,
        "text.parse_math": False,  # users' names stay text
        "text.usetex": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "svg.hashsalt": "bssgui",
    }


def _figure(chart: Chart, look: Look, inches: tuple[float, float] | None) -> Figure:
    across = min(chart.across, len(chart.panels))
    down = math.ceil(len(chart.panels) / across)
    width = inches[0] if inches else PAGE_INCHES
    named = list({series.style: series for panel in chart.panels for series in panel.series}.values())
    labels = [textwrap.shorten(series.label, 100, placeholder="…") for series in named]
    entry_inches = 0.7 + LETTER_INCHES * max(map(len, labels), default=0)
    legend_columns = max(1, min(len(labels), int(width / entry_inches)))
    height = (
        down * PANEL_INCHES[chart.kind] + LEGEND_LINE_INCHES * math.ceil(len(labels) / legend_columns) + 0.2
    )
    figure = Figure(inches or (width, height), layout="constrained")
    polar = chart.kind == "polar"
    shared = not polar and len({panel.y_label for panel in chart.panels}) == 1
    grid = figure.subplots(down, across, sharey=shared, squeeze=False, subplot_kw={"polar": polar})
    for index, axes in enumerate(grid.flat):
        if index >= len(chart.panels):
            axes.remove()
            continue
        panel = chart.panels[index]
        axes.set_title(textwrap.fill(panel.title, max(12, int(width / across / LETTER_INCHES / 1.3))))
        {"curves": _curves, "sweep": _sweep, "polar": _polar}[chart.kind](axes, chart, panel, look)
        if not polar:
            axes.set_xlabel(chart.x_label)
            axes.set_ylabel("" if shared and index % across else panel.y_label)
    handles = [Line2D([], [], **_line(series, look)) for series in named]
    figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns)
    return figure


def _line(series: Series, look: Look) -> dict[str, Any]:
    dashes = style.DASHES[series.style % len(style.DASHES)]
    return {
        "color": style.colour(series.style, look.dark),
        "linestyle": (0, dashes) if dashes else "solid",
        "linewidth": 1.2,
        "marker": style.MARKERS[series.style % len(style.MARKERS)],
        "markersize": 3.8,
        "markerfacecolor": look.paper,
        "markeredgewidth": 0.9,
    }


def _staggered(series: Series, place: int, count: int) -> tuple[int, int]:
    """Which points get a marker. Each curve has its own, so that those that coincide all show."""
    every = max(1, len(series.x) // MARKERS_PER_CURVE)
    return round(every * (place + 0.5) / count) % every, every


def _curves(axes: Any, chart: Chart, panel: Panel, look: Look) -> None:
    axes.axhline(0, color=look.ink, linewidth=0.4)
    for place, series in enumerate(panel.series):
        line = _line(series, look)
        axes.plot(series.x, series.y, markevery=_staggered(series, place, len(panel.series)), **line)
        if series.margin is not None:
            low, high = series.y - series.margin, series.y + series.margin
            axes.fill_between(series.x, low, high, color=line["color"], alpha=0.15, linewidth=0)
    for time, words in chart.moments:
        axes.axvline(time, color=look.ink, linewidth=0.6, linestyle=(0, (3, 3)))
        if len(chart.moments) <= MOST_NAMED_MOMENTS:
            at = axes.get_xaxis_transform()
            axes.annotate(words, (time, 1), (3, -1), at, "offset points", va="top", fontsize=7)
    low, high = style.score_range(
        np.concatenate([[], *(one.y for each in chart.panels for one in each.series)])
    )
    axes.set_ylim(low - 0.02 * (high - low), high + 0.1 * (high - low))
    axes.margins(x=0)


def _sweep(axes: Any, chart: Chart, panel: Panel, look: Look) -> None:
    places, names = zip(*chart.ticks, strict=True)
    nudge = 0.012 * (np.ptp(places) or 1)  # so that the bars at one value stand side by side
    for place, series in enumerate(panel.series):
        x = series.x + nudge * (place - (len(panel.series) - 1) / 2)
        axes.errorbar(x, series.y, series.margin, elinewidth=0.7, capsize=1.5, **_line(series, look))
    axes.set_xticks(places, names)
    axes.margins(x=0.08)


def _polar(axes: Any, chart: Chart, panel: Panel, look: Look) -> None:
    for place, series in enumerate(panel.series):
        angles = np.radians(np.append(series.x, series.x[0] + 360))
        gains = np.clip(np.append(series.y, series.y[0]), *SHOWN_DB)
        axes.plot(
            angles, gains, markevery=_staggered(series, place, len(panel.series)), **_line(series, look)
        )
    axes.set_rlim(*SHOWN_DB)
    axes.set_rgrids((-20, -10, 0), (number(-20), number(-10), "0 dB"), angle=45, fontsize=6)
    axes.set_thetagrids(range(0, 360, 90), fontsize=6.5)
    axes.tick_params(axis="x", pad=-1)
