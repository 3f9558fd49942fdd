import csv
import threading

import numpy as np
import psutil
import pytest
import soundfile as sf
from driving import outputs_in
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QImage, QWheelEvent
from PyQt6.QtWidgets import QApplication

from bssgui.engine.session import load_session
from bssgui.gui.compare.bench import INPUT
from bssgui.gui.plots.export import save_figure

Key = Qt.Key


def finish(user):
    bench = user.window.comparison.bench
    user.until(lambda: bench.inputs and bench.comparison.finished)
    user.until(lambda: not user.window.comparison.transport.note.text().startswith("Comparing"))
    user.until(lambda: user.window.comparison.grid.grab() and not bench.pictures.busy)
    assert not any(result.error for result in bench.results)


@pytest.fixture
def view(user, recording):
    user.open(recording)
    user.click(user.window.toolbar.compare)
    finish(user)
    return user.window.comparison


def measures(view):
    table = view.panels.table
    return {
        table.verticalHeaderItem(line).text(): [
            table.item(line, index).text().strip() for index in range(table.columnCount())
        ]
        for line in range(table.rowCount())
    }


def test_a_recording_is_seen_heard_and_zoomed_with_one_cursor(user, view):
    bench, grid = view.bench, view.grid
    assert [result.variant.name for result in bench.results] == ["fastoss", "fastoss+published"]
    assert list(measures(view)) == ["CPU per frame", "Speed"]
    picture = grid.grab().toImage()
    for column in (INPUT, 0, 1):
        area = grid.cell(2, column).toRect()
        assert len({picture.pixel(x, area.center().y()) for x in range(area.left(), area.right())}) > 20

    user.click(grid, grid.cell(1, 0).center().toPoint())
    place = bench.status.position
    assert (bench.row, bench.column, place) == (1, 0, pytest.approx(3, abs=0.05))
    for key, cell in [(Key.Key_V, (1, 1)), (Key.Key_3, (2, 1)), (Key.Key_V, (2, 0)), (Key.Key_F, (2, 0))]:
        user.press(key)
        assert (bench.row, bench.column, bench.status.position) == (*cell, pytest.approx(place, abs=1e-3))

    at = QPointF(grid.cell(0, 1).topLeft())
    turn = (QPoint(), QPoint(0, 1200), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(grid, QWheelEvent(at, at, *turn, Qt.ScrollPhase.NoScrollPhase, False))
    assert bench.span == pytest.approx((0, 6 / 1.3**10))
    for key in (Key.Key_L, Key.Key_Space):
        user.press(key)
    user.until(lambda: 0.2 < bench.status.position < 1)
    user.until(lambda: bench.status.position < 0.2)
    assert bench.status.playing and bench.span[0] == 0
    user.press(Key.Key_Z)
    assert bench.span == (0, 6)


def test_variants_are_added_and_removed_and_come_back_with_the_session(user, view, tmp_path):
    kept = view.bench.results[0]
    user.click(view.add)
    dialog = QApplication.activeModalWidget()
    user.click(dialog.ok)
    assert "listed twice" in dialog.problem.text()
    user.type(dialog.form.editors["forget"], "0.95")
    if dialog.isVisible():
        user.click(dialog.ok)
    finish(user)
    user.press(Key.Key_B)
    user.click(view.remove)
    assert [result.variant.name for result in view.bench.results] == ["fastoss", "fastoss+forget=0.95"]
    assert view.bench.results[0] is kept and not view.remove.isEnabled()

    user.window.commands.save.trigger()
    user.answer(tmp_path / "a.bssgui")
    assert load_session(tmp_path / "a.bssgui") == view.session()
    user.window.library.open([tmp_path / "a.bssgui"])
    user.until(lambda: user.window.comparing and view.bench.results and view.bench.results[0] is not kept)
    assert view.session() == load_session(tmp_path / "a.bssgui")


def test_a_wrong_reference_is_named_and_not_scored(user, view, tmp_path):
    sf.write(tmp_path / "<b>short.wav", np.ones(16000) / 2, 16000)
    user.click(view.references)
    user.answer(tmp_path / "<b>short.wav")
    finish(user)
    assert "<b>short.wav has a length of 1.00 s" in user.banner
    assert view.panels.unscored.isVisible() and "SI-SDRi" not in measures(view)


def test_the_poster_is_reproduced_exported_and_leaves_nothing_behind(user, tmp_path):
    before = set(psutil.Process().children()), set(threading.enumerate())
    user.window.reproduce("poster")
    view = user.window.comparison
    finish(user)
    table = measures(view)
    assert table["SI-SDRi"][2] == table["SI-SDRi"][3]  # OSS and FastOSS are one algorithm
    assert all(float(cell.split()[0]) > 5 for cell in table["iSIR"])
    assert {"Recovery at 0:30", "After the mark"} < table.keys()
    view.panels.tabs.setCurrentWidget(view.panels.beams)
    view.panels.beams.grab()
    assert [curve.label for curve in view.panels.beams.curves] == list("ABCD")

    for plot in (view.grid, view.panels.scores, view.panels.cost):
        save_figure(plot, tmp_path / "figure.svg")
        assert "FastOSS" in (tmp_path / "figure.svg").read_text("utf-8")
    save_figure(view.grid, tmp_path / "figure.png")
    assert QImage(str(tmp_path / "figure.png")).width() > 3 * view.grid.width()

    user.window.commands.export.trigger()
    user.answer(tmp_path)
    user.until(lambda: "Saved" in user.banner)
    folder, scratch = tmp_path / "room comparison", view.bench.comparison.folder
    assert outputs_in(folder / "oss+published").shape == (60 * 16000, 4)
    assert (
        len(list(csv.DictReader((folder / "scores.csv").read_text("utf-8-sig").splitlines()))) == 4 * 4 * 60
    )
    assert "English jumps" in (folder / "report.html").read_text("utf-8")

    view.stop()
    assert not scratch.exists()
    assert set(psutil.Process().children()) <= before[0] and set(threading.enumerate()) <= before[1]


def test_a_comparison_is_stopped_and_started_again(user):
    user.window.reproduce("switching")
    view = user.window.comparison
    user.click(view.transport.cancel)
    user.until(lambda: view.transport.cancel.text() == "Start again" and view.bench.comparison.wait(0))
    assert not any(result.finished for result in view.bench.results) and not user.banner
    user.click(view.transport.cancel)
    finish(user)
    assert [row.name for row in view.bench.rows][1:] == ["The rest"]
    plain, switching = (float(cell.split()[0]) for cell in measures(view)["iSDR"][:2])
    assert switching > plain > 0
