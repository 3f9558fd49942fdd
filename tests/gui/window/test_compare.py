import csv
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest
import soundfile as sf
from driving import outputs_in
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QImage, QWheelEvent
from PyQt6.QtWidgets import QApplication, QPlainTextEdit

from bssgui.engine.comparison import presets
from bssgui.engine.comparison.presets import scene_session
from bssgui.engine.session import load_session
from bssgui.gui.compare.bench import INPUT
from bssgui.gui.compare.experiment import show_experiment
from bssgui.gui.compare.experiment.form import Form
from bssgui.gui.plots.export import save_figure
from bssgui.scenes import load_scene
from bssgui.scenes.experiments import meeting

Key = Qt.Key


def finish(user):
    bench = user.window.pages.comparison.bench
    user.until(lambda: bench.inputs and bench.comparison.finished)
    bench.choose()  # takes in the last news now, and not when its timer is due
    user.until(lambda: not user.window.pages.comparison.transport.note.text().startswith("Comparing"))
    user.until(lambda: user.window.pages.comparison.grid.grab() and not bench.pictures.busy)
    assert not any(result.error for result in bench.results)


@pytest.fixture
def view(user, recording):
    user.open(recording)
    user.click(user.window.toolbar.compare)
    finish(user)
    return user.window.pages.comparison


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
    assert (bench.row, bench.column, place) == (1, 0, pytest.approx(4.5, abs=0.05))
    for key, cell in [(Key.Key_V, (1, 1)), (Key.Key_3, (2, 1)), (Key.Key_V, (2, 0)), (Key.Key_F, (2, 0))]:
        user.press(key)
        assert (bench.row, bench.column, bench.status.position) == (*cell, pytest.approx(place, abs=1e-3))

    at = QPointF(grid.cell(0, 1).topLeft())
    turn = (QPoint(), QPoint(0, 1200), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(grid, QWheelEvent(at, at, *turn, Qt.ScrollPhase.NoScrollPhase, False))
    assert bench.span == pytest.approx((0, 9 / 1.3**10))
    for key in (Key.Key_L, Key.Key_Space):
        user.press(key)
    user.until(lambda: 0.2 < bench.status.position < 1)
    user.until(lambda: bench.status.position < 0.2)
    assert bench.status.playing and bench.span[0] == 0
    user.press(Key.Key_Z)
    assert bench.span == (0, 9)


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
    assert view.bench.results[0] is kept

    user.window.commands.save.trigger()
    user.answer(tmp_path / "a.bssgui")
    assert load_session(tmp_path / "a.bssgui") == view.session()
    user.window.library.open([tmp_path / "a.bssgui"])
    user.until(
        lambda: user.window.pages.comparing and view.bench.results and view.bench.results[0] is not kept
    )
    assert view.session() == load_session(tmp_path / "a.bssgui")


def test_a_wrong_reference_is_named_and_not_scored(user, view, tmp_path):
    sf.write(tmp_path / "&lt;short.wav", np.ones(16000) / 2, 16000)
    user.click(view.references)
    user.answer(tmp_path / "&lt;short.wav")
    finish(user)
    user.until(lambda: user.told("&lt;short.wav has a length of 1.00 s"))
    assert view.panels.unscored.isVisible() and "SI-SDRi" not in measures(view)


def shorten_demos(monkeypatch, seconds):
    monkeypatch.setattr(presets, "load_scene", lambda name: replace(load_scene(name), seconds=seconds))


def test_the_poster_is_reproduced_exported_and_leaves_nothing_behind(user, tmp_path, monkeypatch):
    shorten_demos(monkeypatch, 34)
    before = set(psutil.Process().children()), set(threading.enumerate())
    user.window.pages.reproduce("poster")
    view = user.window.pages.comparison
    finish(user)
    table = measures(view)
    assert {"Recovery at 0:30", "After the mark"} < table.keys()
    view.bench.show_span(15, 12)
    cold, same, converged, _ = (
        float(cell.split()[0]) for cell in measures(view)["SI-SDRi, 0:15.0 to 0:27.0"]
    )
    assert cold == same < converged  # until the move, IP and FastOSS are one algorithm
    assert "Recovery at 0:30" not in measures(view)
    next(action for action in view.panels.table.actions() if "LaTeX" in action.text()).trigger()
    assert f"Online IP, as published & {cold} dB" in QApplication.clipboard().text()
    view.panels.tabs.setCurrentWidget(view.panels.beams)
    view.panels.beams.grab()
    assert [curve.label for curve in view.panels.beams.curves] == list("ABCD")

    view.panels.beams.actions()[0].trigger()
    user.answer(tmp_path / "beams.svg")
    assert all(
        text in (tmp_path / "beams.svg").read_text("utf-8") for text in ("French, 2 kHz, 0:00", "FastOSS")
    )
    for plot in (view.grid, view.panels.scores, view.panels.cost):
        save_figure(plot, tmp_path / "figure.svg")
        assert "FastOSS" in (tmp_path / "figure.svg").read_text("utf-8")
    save_figure(view.grid, tmp_path / "figure.png")
    assert QImage(str(tmp_path / "figure.png")).width() > 3 * view.grid.width()

    user.window.commands.export.trigger()
    user.answer(tmp_path)
    user.until(lambda: user.told("Saved"))
    folder, scratch = tmp_path / "room comparison", view.bench.comparison.folder
    assert outputs_in(folder / "fastoss+published").shape == (34 * 16000, 4)
    assert (
        len(list(csv.DictReader((folder / "scores.csv").read_text("utf-8-sig").splitlines()))) == 4 * 4 * 34
    )
    assert "English jumps" in (folder / "figures" / "separation.svg").read_text("utf-8")

    view.stop()
    assert not scratch.exists()
    assert set(psutil.Process().children()) <= before[0]
    user.until(lambda: set(threading.enumerate()) <= before[1])


def test_a_comparison_is_stopped_and_started_again(user, monkeypatch):
    shorten_demos(monkeypatch, 16)
    user.window.pages.reproduce("switching")
    view = user.window.pages.comparison
    user.click(view.transport.cancel)
    user.until(lambda: view.transport.cancel.text() == "Start again" and view.bench.comparison.wait(0))
    assert not any(result.finished for result in view.bench.results) and not user.banner
    user.click(view.transport.cancel)
    finish(user)
    assert [row.name for row in view.bench.rows][1:] == ["Rest"]
    plain, switching = (float(cell.split()[0]) for cell in measures(view)["iSDR"][:2])
    assert switching > plain > 0


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(widget, QDragEnterEvent(QPoint(9, 9), *how))
    QApplication.sendEvent(widget, QDropEvent(QPointF(9, 9), *how))


def test_a_dropped_method_shows_its_traceback_is_reloaded_and_is_asked_about_when_reopened(
    user, view, recording, tmp_path
):
    mine, bench = tmp_path / "mine.py", view.bench
    mine.write_text("def louder(mixture, rate, sources, gain=1):\n    return gian * mixture\n")
    drop(view, mine)
    user.until(QApplication.activeModalWidget)
    dialog = QApplication.activeModalWidget()
    user.qtbot.keyClicks(dialog.parameters, "gain = 2")
    user.click(dialog.ok)
    user.until(lambda: user.told("louder raised NameError"))
    user.click(view.grid, view.grid.cell(1, 2).center().toPoint())
    (text,) = view.findChildren(QPlainTextEdit)
    assert "return gian * mixture" in text.toPlainText()
    text.window().close()

    kept = bench.results[0]
    mine.write_text(mine.read_text().replace("gian", "gain"))
    user.click(view.reloader)
    finish(user)
    assert bench.results[0] is kept
    np.testing.assert_allclose(outputs_in(bench.results[2].folder), 2 * sf.read(recording)[0], atol=1e-5)

    (tmp_path / "theirs").mkdir()
    sf.write(tmp_path / "theirs" / "all.wav", sf.read(recording)[0], 16000)
    drop(view, tmp_path / "theirs")
    user.until(lambda: len(bench.results) == 4)
    finish(user)

    user.window.commands.save.trigger()
    user.answer(tmp_path / "a.bssgui")
    user.window.library.open([tmp_path / "a.bssgui"])
    user.until(QApplication.activeModalWidget)
    question = QApplication.activeModalWidget()
    assert str(mine) in question.text()
    user.click(question.defaultButton())
    user.until(lambda: [one.variant.title for one in bench.results] == ["FastOSS", "FastOSS", "theirs"])


def test_an_experiment_is_stopped_goes_on_and_is_exported(user, tmp_path, monkeypatch):
    monkeypatch.setattr("bssgui.gui.compare.experiment.dialog.user_cache_path", lambda *_, **__: tmp_path)
    scene = meeting(1, talkers=2, mics=2, seconds=4, movers=0, rate=8000, rt60=0.15)
    dialog = show_experiment(user.window, scene_session(scene))
    form = dialog.form
    form.rooms.setValue(3)
    form.methods.setPlainText("ip+published\nmagic")
    user.click(dialog.start)
    assert "'magic' is not a method" in dialog.problem.text()
    form.methods.setPlainText("ip+published")
    user.qtbot.keyClicks(form.setting_sweep, "forget=0.9,0.98")
    user.click(dialog.start)
    user.click(dialog.start)
    assert dialog.start.text() == "Go on"
    user.click(dialog.start)
    user.until(lambda: not dialog.running)
    assert dialog.status.text() == "3 of 3 rooms done." and not dialog.problem.isVisible()
    assert list(dialog.figures.views) == ["sweep", "curves", "differences"]
    user.until(lambda: not dialog.figures.currentWidget().image.isNull())
    user.click(dialog.latex)
    assert r"$\pm$" in QApplication.clipboard().text()
    user.click(dialog.export)
    user.answer(tmp_path)
    assert (tmp_path / "experiment 2" / "figures" / "sweep.pdf").exists()
    dialog.close()


@pytest.mark.parametrize(("rt60", "source"), [(0.3, "jump"), (0.5, "SESSION.bssgui")])
def test_the_copied_command_names_a_demo_unless_it_was_changed(qtbot, rt60, source):
    form = Form(scene_session(replace(load_scene("jump"), rt60=rt60)), "")
    qtbot.addWidget(form)
    assert form.command().startswith(
        f"bssgui compare {source} --methods fastoss,fastoss+published --rooms 10"
    )
