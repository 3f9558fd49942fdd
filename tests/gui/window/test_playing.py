"""A recording in the real window, with the real engine, through clicks and keys."""

import json
import shutil

import numpy as np
import pytest
import soundfile as sf
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QApplication, QPushButton

from bssgui.arrays import circle, write_geometry
from bssgui.separation.method import Event

Key, SHIFT, LEFT = Qt.Key, Qt.KeyboardModifier.ShiftModifier, Qt.MouseButton.LeftButton


def drop(user, *paths):
    data = QMimeData()
    data.setUrls(QUrl.fromLocalFile(str(path)) for path in paths)
    rest = (Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(user.window, QDragEnterEvent(QPoint(99, 99), *rest))
    QApplication.sendEvent(user.window, event := QDropEvent(QPointF(99, 99), *rest))
    assert event.dropAction() == Qt.DropAction.CopyAction
    QApplication.processEvents()


def test_open_play_listen_and_export(user, recording, tmp_path):
    window, toolbar = user.window, user.window.toolbar
    user.click(window.welcome.open)
    user.answer(recording)
    user.until(lambda: user.snapshot.position > 0)
    assert user.headers[0].name.text() == "Mixture"
    assert recording.name in window.windowTitle()

    user.click(toolbar.loop)
    user.click(toolbar.stop)
    user.settle()
    assert (user.snapshot.playing, user.snapshot.position, user.snapshot.looping) == (False, 0, True)
    empty = window.workspace.lanes.spectrograms.grab().toImage()
    for _ in range(4):
        user.press(Key.Key_Right)
        user.settle()
    assert user.snapshot.position == pytest.approx(8)
    assert window.workspace.timeline.clock.text() == "0:08.0"
    assert [header.name.text() for header in user.headers[1:]] == ["Source 1", "Source 2", "Source 3", "Rest"]
    picture, area = (
        window.workspace.lanes.spectrograms.grab().toImage(),
        window.workspace.lanes.spectrograms.area,
    )
    now, long_ago = QPoint(int(area.right()) - 9, 30), QPoint(int(area.left()) + 9, 30)
    assert picture.pixel(now) != empty.pixel(now) == picture.pixel(long_ago)

    for act, heard in (
        (lambda: user.click(user.headers[2].listen), 1),
        (lambda: user.press(Key.Key_0), None),
        (lambda: user.press(Key.Key_3, SHIFT), 2),
        (lambda: user.press(Key.Key_Space), 2),
    ):
        act()
        user.settle()
        assert user.snapshot.listening == heard
    assert user.snapshot.playing

    for folder in ("out", f"out/{recording.stem} separated"):  # the second export leaves the first alone
        user.press(Key.Key_E, Qt.KeyboardModifier.ControlModifier)
        dialog = QApplication.activeModalWidget()
        assert dialog.best.isChecked()
        user.type(dialog.folder, str(tmp_path / "out"))
        user.until((tmp_path / folder / "run.json").exists)
        user.settle()
        assert sf.info(tmp_path / folder / "source3.wav").frames == 9 * 16000
    assert json.loads((tmp_path / "out" / "run.json").read_text())["settings"]["prime"]

    window.menus.exports.aboutToShow.emit()
    figures = {
        action.text(): action for action in window.menus.exports.actions() if "figure" in action.text()
    }
    assert len(figures) == 2  # with no array, there is no pattern to save
    figures["Save spectrograms as a figure…"].trigger()
    user.answer(tmp_path / "lanes.svg")
    assert "Source 3" in (tmp_path / "lanes.svg").read_text("utf-8")


def test_marks_are_made_dragged_and_removed(user, recording):
    plot = user.window.workspace.timeline.plot
    user.open(recording)
    user.player.configure(detect=False)
    user.click(plot, QPoint(round(plot.x_of(6)), 50))
    user.settle()
    user.click(user.headers[2].moved)
    user.settle()
    (mark,) = user.snapshot.marks
    assert (mark.source, mark.by, mark.time) == (1, "user", pytest.approx(6, abs=0.02))
    assert [header.moved.lit for header in user.headers[1:3]] == [False, True]

    start, end = (QPoint(round(plot.x_of(time)), 10) for time in (6, 7.5))
    user.qtbot.mousePress(plot, LEFT, pos=start)
    user.qtbot.mouseMove(plot, end)
    user.qtbot.mouseRelease(plot, LEFT, pos=end)
    user.settle()
    assert [mark.time for mark in user.snapshot.marks] == [pytest.approx(7.5, abs=0.02)]
    user.press(Key.Key_Left, SHIFT)
    user.settle()
    assert [mark.time for mark in user.snapshot.marks] == [pytest.approx(7.25, abs=0.02)]
    user.press(Key.Key_Delete)
    user.press(Key.Key_1)
    user.press(Key.Key_9)  # there is no such source
    user.settle()
    assert [mark.source for mark in user.snapshot.marks] == [0]


def test_only_the_controls_that_a_method_has_are_shown(user, recording, tmp_path):
    toolbar, beams = user.window.toolbar, user.window.workspace.beams
    user.open(recording)
    assert "Live: frame by frame" in user.window.status.summary.text()
    user.click(toolbar.quality.best)
    user.settle()
    assert user.player.setup.settings.prime
    user.until(lambda: "not causal" in user.window.status.summary.text())
    user.click(toolbar.quality.live)

    user.pick(toolbar.talkers, "2")
    user.pick(toolbar.method, "Online IP")
    user.settle()
    user.click(toolbar.stop)
    user.seek(7)
    assert len(user.headers) == 4 and not user.headers[1].moved.isVisible()

    user.pick(toolbar.method, "Switching CSV, live")
    user.settle()
    assert not toolbar.talkers.isVisible() and user.window.workspace.lanes.legend.isVisible()
    assert not beams.dials.isVisible() and "aiming" in beams.question.reason.text()

    write_geometry(circle(3, 0.05), tmp_path / "mics.csv")
    drop(user, tmp_path / "mics.csv")
    user.seek(1)
    dial = beams.dials.cells[0].dial
    user.click(beams.dials, dial.point(90, dial.radius * 0.8).toPoint())
    user.settle()
    user.seek(1.5)
    assert [aim.azimuth for aim in user.snapshot.cues.aims] == [pytest.approx(90, abs=1)]
    assert beams.dials.picture.sector is not None
    assert sum(curve.strong for curve in beams.dials.curves(0)) == 1


def test_a_session_and_the_layout_come_back(arrive, recording, tmp_path):
    first = arrive()
    (tmp_path / "old").mkdir()
    first.open(shutil.copy(recording, tmp_path / "old" / "take.wav"))
    first.seek(7)
    first.type(first.headers[1].name, "Anna <i>1</i>")
    first.pick(first.window.toolbar.method, "OSS")
    first.settle()
    first.press(Key.Key_2)
    first.settle()
    first.press(Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    first.answer(tmp_path / "old" / "talk")
    first.window.workspace.rows.setSizes([100, 0])
    first.leave()

    second = arrive()
    recent = [button for button in second.window.welcome.findChildren(QPushButton) if button.text()]
    assert [button.text() for button in recent if button.isVisible()] == ["talk.bssgui", "take.wav"]
    second.open((tmp_path / "old").rename(tmp_path / "new") / "talk.bssgui")
    second.seek(7)
    assert second.headers[1].name.text() == "Anna <i>1</i>"
    assert second.window.toolbar.method.currentText() == "OSS"
    assert second.snapshot.cues.marks == (Event(7, 1),)
    assert second.window.workspace.rows.sizes()[1] == 0


def test_bad_input_is_named_and_leaves_the_recording_open(user, recording, tmp_path):
    audio, rate = sf.read(recording)
    mics = [tmp_path / f"mic{number}.wav" for number in (1, 2, 10)]
    for index, path in enumerate(mics):
        sf.write(path, np.clip(audio[index * 7 :, index] * 20, -1, 1), rate)
    drop(user, *reversed(mics))
    user.settle()
    assert user.player.stream.paths == tuple(mics)
    user.click(user.window.toolbar.stop)
    user.seek(6)
    user.until(lambda: user.headers[0].meter.clipped)

    (tmp_path / "notes.wav").write_text("not sound")
    (tmp_path / "empty.wav").touch()
    sf.write(tmp_path / "slow.wav", audio[:, 0], 8000)
    for paths, cause in (
        ([tmp_path / "notes.wav"], "not audio"),
        ([tmp_path / "empty.wav"], "empty"),
        (mics[:1], "at least 2"),
        ([mics[0], tmp_path / "slow.wav"], "sample rate"),
    ):
        drop(user, *paths)
        user.until(lambda cause=cause: user.told(cause))
    user.window.workspace.show_tab(2)
    hop = user.window.workspace.form.editors["hop"]
    user.type(hop, "9000")
    assert user.told("hop") and hop.text() == ""
    user.settle()
    assert user.player.stream.paths == tuple(mics)
