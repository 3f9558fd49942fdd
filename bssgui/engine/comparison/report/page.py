"""Write a comparison's report.html, scores.csv and summary.csv, and the index of a folder of takes."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from bssgui import __version__
from bssgui.engine.comparison.comparison import SCENE_FOLDER, Comparison
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.report import figures, tables
from bssgui.engine.comparison.result import BANDS, DARK_COLOURS, FIRST_BAND, LETTERS, LIGHT_COLOURS, Result
from bssgui.engine.comparison.rows import Row
from bssgui.engine.folder import check_free
from bssgui.engine.session import Session
from bssgui.engine.snapshot import top_frequency
from bssgui.engine.variant import Variant, differences, in_words
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.ticks import clock, number

REPORT, SCORES, SUMMARY = "report.html", "scores.csv", "summary.csv"
PICTURE_COLUMNS = 1600  # across the page


@dataclass(frozen=True)
class Entry:
    """How one take went."""

    name: str
    variants: Sequence[Variant] = ()
    columns: Sequence[tables.Column] = ()
    rows: Sequence[tuple[object, ...]] = ()  # of summary.csv
    errors: Sequence[str] = ()
    faults: Sequence[str] = ()


def check_room(folder: Path, session: Session, overwrite: bool) -> None:
    """Refuse a folder in which something would be lost."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder")
    for variant in session.variants:
        check_free(folder / variant.name, overwrite, inputs=session.files + session.references)
    for name in (REPORT, SCORES, SUMMARY, *[SCENE_FOLDER] * bool(session.scene)):
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder} already holds {name}: choose another folder, or overwrite it")


def export(comparison: Comparison, folder: Path) -> None:
    """Make `folder` what `bssgui compare` would have written, from a comparison that ran elsewhere."""
    results = list(comparison.results)
    folder.mkdir(parents=True)
    try:
        for result in results:
            if result.finished:
                shutil.copytree(result.folder, folder / result.variant.name)
        if comparison.session.scene:
            shutil.copytree(comparison.folder / SCENE_FOLDER, folder / SCENE_FOLDER)
        write_report(comparison, folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def write_report(comparison: Comparison, folder: Path) -> None:
    inputs, results, rows = comparison.inputs, list(comparison.results), comparison.rows()
    assert inputs
    folder.mkdir(parents=True, exist_ok=True)
    if inputs.references:
        tables.write_csv(folder / SCORES, tables.SCORES_HEADER, tables.score_rows(results))
    else:
        (folder / SCORES).unlink(missing_ok=True)
    tables.write_csv(folder / SUMMARY, tables.SUMMARY_HEADER, tables.summary_rows(results, rows))
    rows = [row for row in rows if any(result.finished for result in row.outputs)]
    _write_page(
        folder,
        "take.html",
        [result.variant for result in results],
        comparison=comparison,
        inputs=inputs,
        results=results,
        rows=rows,
        shared=in_words(differences(Settings(), comparison.shared)),
        summary=tables.summarise(results),
        per_talker=[(row, tables.summarise(results, row.reference)[:3]) for row in _scored(rows)],
        **_curves(comparison, inputs, results, _scored(rows)),
        costs=tables.cost_bars(results),
        **_pictures(inputs, results, rows),
        beams=_beams(inputs, results, [row for row in rows if row.number is not None]),
    )


def write_index(folder: Path, title: str, variants: Sequence[Variant], entries: Sequence[Entry]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = [(tables.as_text(entry.name), *row) for entry in entries for row in entry.rows]
    tables.write_csv(folder / SUMMARY, ("take", *tables.SUMMARY_HEADER), rows)
    measures = _measures(entries)
    _write_page(
        folder,
        "index.html",
        variants,
        title=title,
        entries=entries,
        measures=measures,
        summary=means(entries),
    )


def means(entries: Sequence[Entry]) -> list[tables.Column]:
    return [tables.mean_column(list(columns.values())) for columns in _measures(entries).values()]


def _measures(entries: Sequence[Entry]) -> dict[str, dict[str, tables.Column]]:
    """The columns that can be averaged, by title and take."""
    measures: dict[str, dict[str, tables.Column]] = {}
    for entry in sorted(entries, key=lambda entry: -len(entry.columns)):  # the scored first
        for column in entry.columns:
            if column.pick:
                measures.setdefault(column.title, {})[entry.name] = column
    return measures


def _write_page(folder: Path, template: str, variants: Sequence[Variant], **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(
        variants=variants,
        letters=LETTERS,
        colours=list(zip(LIGHT_COLOURS, DARK_COLOURS, strict=True)),
        version=__version__,
        clock=clock,
        number=number,
        magma=figures.MAGMA,
    )
    (folder / REPORT).write_text(environment.get_template(template).render(values), "utf-8", "replace")


def _scored(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.reference is not None]


def _curves(comparison: Comparison, inputs: Inputs, results: Sequence[Result], rows: Sequence[Row]) -> dict:
    scores = [result.scores if result.finished else None for result in results]
    if not (first := next(filter(None, scores), None)):
        return {}
    nothing = np.full_like(first.times, np.nan)
    mean = np.array([one.mean(one.curve) if one else nothing for one in scores])
    each = [np.array([one.curve[:, row.reference] if one else nothing for one in scores]) for row in rows]
    marks, seconds = comparison.moments(), inputs.take.seconds
    alike = [
        tuple(LETTERS[index] for index, other in enumerate(mean) if _coincide(curve, other)) for curve in mean
    ]
    return {
        "coinciding": [group for group in dict.fromkeys(alike) if len(group) > 1],
        "chart": figures.charts(first.times, [mean], seconds, marks, (1100, 340))[0],
        "talker_charts": figures.charts(first.times, each, seconds, marks, (540, 200))
        if len(each) > 1
        else [],
    }


def _coincide(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.isfinite(one).any() and np.allclose(one, other, atol=0.1, equal_nan=True))


def _pictures(inputs: Inputs, results: Sequence[Result], rows: Sequence[Row]) -> dict:
    seconds, columns = inputs.take.seconds, min(800, 2 * PICTURE_COLUMNS // (len(results) + 1))
    mixture = figures.picture(inputs.mixture, inputs, PICTURE_COLUMNS)
    return {
        "mixture": mixture,
        "references": [
            row.reference is not None and figures.picture(inputs.reference(row.reference), inputs, columns)
            for row in rows
        ],
        "pictures": [
            {
                result: figures.picture(result.track(output), inputs, columns)
                for result, output in row.outputs.items()
                if result.finished
            }
            for row in rows
        ],
        "long_ticks": figures.time_ticks(seconds, 12),
        "short_ticks": figures.time_ticks(seconds, 14 / (len(results) + 1)),
        "top_khz": top_frequency(inputs.take.rate) / 1000,
    }


def _beams(inputs: Inputs, results: Sequence[Result], rows: Sequence[Row]) -> dict | None:
    """The filters at the end, and where someone moves also just before that."""
    if not any(result.patterns for result in results):
        return None
    before = [
        (f"Before the first move, at {clock(move - 1)}", move - 1) for move in inputs.moves[:1] if move > 2
    ]
    return {
        "band": list(BANDS)[FIRST_BAND],
        "rows": rows,
        "moments": {
            title: [
                [
                    figures.polar_path(result.pattern(time, FIRST_BAND, row.outputs.get(result)))
                    for result in results
                ]
                for row in rows
            ]
            for title, time in (*before, ("At the end", inputs.take.seconds))
        },
    }
