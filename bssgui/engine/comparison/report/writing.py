"""What every report writes: a page, its figures as PDF and SVG, and its table as LaTeX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from bssgui import __version__
from bssgui.engine.comparison import style
from bssgui.engine.comparison.report import drawing, spectrograms
from bssgui.engine.comparison.report.charts import Chart
from bssgui.engine.comparison.report.latex import as_latex
from bssgui.engine.comparison.report.tables import Column
from bssgui.errors import InputError
from bssgui.ticks import clock, counted, number

REPORT, SUMMARY, TABLE, FIGURES = "report.html", "summary.csv", "table.tex", "figures"
FIGURE_NAMES = ("separation", "talkers", "beampatterns", "curves", "differences", "sweep", "room-sweep")
FIGURE_KINDS = ("pdf", "svg")


def check_unused(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    """Refuse a folder in which a report, or one of `names`, would be lost."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder")
    for path in (*(folder / name for name in (REPORT, SUMMARY, TABLE, *names)), *_figure_files(folder)):
        if path.exists() and not overwrite:
            raise InputError(f"{folder} already holds {path.name}: choose another folder, or overwrite it")


def write_page(
    folder: Path,
    template: str,
    names: Sequence[tuple[int, str]],
    summary: Sequence[Column],
    charts: Sequence[Chart],
    **values: Any,
) -> None:
    """`names` has the variant's place and a label for each cell of the `summary`."""
    latex = as_latex([label for _, label in names], summary)
    (folder / TABLE).write_text(latex, "utf-8", "replace")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(
        letter=style.letter,
        colours=list(zip(style.LIGHT_COLOURS, style.DARK_COLOURS, strict=True)),
        version=__version__,
        clock=clock,
        number=number,
        counted=counted,
        as_latex=as_latex,
    )
    figures = _write_figures(folder, charts)
    text = environment.get_template(template).render(values, names=names, summary=summary, figures=figures)
    (folder / REPORT).write_text(text, "utf-8", "replace")


def _figure_files(folder: Path) -> list[Path]:
    return [folder / FIGURES / f"{name}.{kind}" for name in FIGURE_NAMES for kind in FIGURE_KINDS]


def _write_figures(folder: Path, charts: Sequence[Chart]) -> list[tuple[Chart, str]]:
    """Each chart, with its picture as a data address."""
    for stale in _figure_files(folder):
        stale.unlink(missing_ok=True)
    figures = []
    for chart in charts:
        (folder / FIGURES).mkdir(exist_ok=True)
        contents = drawing.render_each(chart, FIGURE_KINDS)
        for kind, content in contents.items():
            (folder / FIGURES / f"{chart.name}.{kind}").write_bytes(content)
        figures.append((chart, spectrograms.data_address(contents["svg"], "svg+xml")))
    return figures
