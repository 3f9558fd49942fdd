"""Write the report of one take: report.html, scores.csv, summary.csv and the figures."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from bssgui.engine.comparison.comparison import SCENE_FOLDER, Comparison
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.other_tool import output_files
from bssgui.engine.comparison.report import spectrograms, tables, writing
from bssgui.engine.comparison.report.charts import Chart
from bssgui.engine.comparison.report.take_charts import beam_charts, score_charts
from bssgui.engine.comparison.result import Result
from bssgui.engine.comparison.rows import Row
from bssgui.engine.folder import check_free
from bssgui.engine.session import Session
from bssgui.engine.snapshot import top_frequency
from bssgui.engine.variant import differences, in_words
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings

SCORES = "scores.csv"
PICTURE_COLUMNS = 1600  # across the page


def check_room(folder: Path, session: Session, overwrite: bool) -> None:
    """Refuse a folder in which something would be lost."""
    writing.check_unused(folder, [SCORES, SCENE_FOLDER] if session.scene else [SCORES], overwrite)
    theirs = [
        file for variant in session.variants if variant.outputs for file in output_files(variant.outputs)
    ]
    inputs = [file for file in (*session.files, *session.references, *theirs) if file.exists()]
    for variant in session.variants:
        check_free(folder / variant.folder_name, overwrite, inputs=inputs)


def export(comparison: Comparison, folder: Path) -> None:
    """Make `folder` what `bssgui compare` would have written, from a comparison that ran elsewhere."""
    results = list(comparison.results)
    folder.mkdir(parents=True)
    try:
        for result in results:
            if result.finished:
                shutil.copytree(result.folder, folder / result.variant.folder_name)
        if comparison.session.scene:
            shutil.copytree(comparison.folder / SCENE_FOLDER, folder / SCENE_FOLDER)
        write_report(comparison, folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def write_report(comparison: Comparison, folder: Path, sweeps: Sequence[Chart] = ()) -> None:
    inputs = comparison.inputs
    results = list(comparison.results)
    rows = comparison.rows()
    assert inputs
    folder.mkdir(parents=True, exist_ok=True)
    if inputs.references:
        tables.write_csv(folder / SCORES, tables.SCORES_HEADER, tables.score_rows(results))
    else:
        (folder / SCORES).unlink(missing_ok=True)
    tables.write_csv(folder / writing.SUMMARY, tables.SUMMARY_HEADER, tables.summary_rows(results, rows))
    scored = [row for row in rows if row.reference is not None]
    heard = [row for row in rows if any(result.finished for result in row.outputs)]
    moments = [*(move - 1 for move in inputs.moves[:1] if move > 2), inputs.take.seconds]
    beams = beam_charts(comparison, [row for row in heard if row.number is not None], moments)
    writing.write_page(
        folder,
        "take.html",
        [(index, result.variant.label) for index, result in enumerate(results)],
        tables.summarise(results),
        [*sweeps, *score_charts(comparison, rows), *beams],
        comparison=comparison,
        inputs=inputs,
        results=results,
        rows=heard,
        shared=in_words(differences(Settings(), comparison.shared)),
        per_talker=[(row, tables.summarise(results, row.reference)[: len(tables.SCORES)]) for row in scored],
        costs=tables.cost_bars(results),
        described={result: _described(result) for result in results if result.finished},
        **_pictures(inputs, results, heard),
    )


def _described(result: Result) -> str:
    settings = result.settings
    setup = result.setup
    if not setup:
        return f"Another tool's results, read from {result.variant.outputs}."
    timing = "causal" if settings.causal else "not causal: it learns from the whole take first"
    if Trait.OUTSIDE in settings.info.traits:
        whose = settings.info.summary
    elif settings.published:
        whose = "As published, but for any addition that its name lists."
    elif settings.uses("postfilter"):
        whose = "With this project's additions, the post-filter among them."
    else:
        whose = "With this project's additions, but no post-filter."
    return f"{len(setup.mics)} microphones; window {setup.fft}, hop {setup.hop}; {timing}. {whose}"


def _pictures(inputs: Inputs, results: Sequence[Result], rows: Sequence[Row]) -> dict:
    seconds = inputs.take.seconds
    columns = min(800, 2 * PICTURE_COLUMNS // (len(results) + 1))
    return {
        "mixture": spectrograms.picture(inputs.mixture, inputs, PICTURE_COLUMNS),
        "references": [
            row.reference is not None
            and spectrograms.picture(inputs.reference(row.reference), inputs, columns)
            for row in rows
        ],
        "pictures": [
            {
                result: spectrograms.picture(result.track(output), inputs, columns)
                for result, output in row.outputs.items()
                if result.finished
            }
            for row in rows
        ],
        "colour_stops": spectrograms.colour_stops(),
        "long_ticks": spectrograms.time_ticks(seconds, 12),
        "short_ticks": spectrograms.time_ticks(seconds, 14 / (len(results) + 1)),
        "top_khz": top_frequency(inputs.take.rate) / 1000,
    }
