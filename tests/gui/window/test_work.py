"""Nothing is lost, and all of it comes out: undo, unsaved work, selections and videos."""

import shutil
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile as sf
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QApplication, QDialogButtonBox, QLineEdit

from bssgui.engine.session import load_session
from bssgui.gui import dialogs
from bssgui.gui.film import Film

Key, CONTROL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def test_edits_are_undone_redone_and_kept_for_each_recording(user, recording, tmp_path):
    def work():
        user.settle()
        return user.headers[1].name.text(), len(user.snapshot.cues.marks), user.player.setup.settings.method

    user.open(recording)
    user.seek(7)
    steps = [work()]
    for edit in (
        lambda: user.type(user.headers[1].name, "Anna"),
        lambda: user.press(Key.Key_1),
        lambda: user.pick(user.window.toolbar.method, "OSS"),
    ):
        edit()
        steps.append(work())
    assert steps[-1] == ("Anna", 1, "oss")
    for expected in reversed(steps[:-1]):
        user.press(Key.Key_Z, CONTROL)
        assert work() == expected
    assert not user.window.commands.undo.isEnabled()
    for expected in steps[1:3]:
        user.press(Key.Key_Z, CONTROL | SHIFT)
        assert work() == expected

    (draft,) = user.window.library.recent()[0][1]  # on disk already, as a crash would find it
    user.until(lambda: load_session(draft).cues == user.snapshot.cues)
    user.open(shutil.copy(recording, tmp_path / "other.wav"))
    user.seek(7)
    assert work() == steps[0]
    user.type(user.headers[1].name, "Ben")
    user.open(recording)
    user.seek(7)
    assert work() == steps[2]
    afresh = next(message for message in user.window.banner.messages if message.topic == "unsaved")
    afresh.offer[1]()
    assert work() == steps[0]


def test_an_old_session_asks_for_a_check_and_its_work_survives_a_change_of_room(user):
    user.window.library.open([Path(__file__).parents[2] / "version1" / "room.bssgui"])
    user.until(lambda: user.told("check the marks and names"))
    user.settle()
    scene, cues = user.player.scene, user.snapshot.cues
    assert cues.marks and cues.names and not user.window.commands.undo.isEnabled()
    user.window.workspace.room.scene_edited.emit(replace(scene, rt60=0.4))
    user.settle()
    assert user.player.scene.rt60 == 0.4
    assert [mark.time for mark in user.snapshot.cues.marks] == [mark.time for mark in cues.marks]
    assert {name.text for name in user.snapshot.cues.names} == {name.text for name in cues.names}
    user.press(Key.Key_Z, CONTROL)
    user.settle()
    assert (user.player.scene, user.snapshot.cues) == (scene, cues)


def test_headerless_samples_are_asked_about_selected_exported_and_filmed(user, recording, tmp_path):
    audio = sf.read(recording)[0] * 32767
    audio.astype("<i2").tofile(tmp_path / "talk.raw")
    user.window.library.open([tmp_path / "talk.raw"])
    dialog = QApplication.activeModalWidget()
    dialog.channels.setValue(3)
    assert "0:09.0" in dialog.length.text()
    user.click(dialog.ok)
    user.settle()
    assert (user.player.stream.channels, user.player.stream.duration) == (3, 9)

    plot = user.window.workspace.timeline.plot
    user.drag(plot, *(QPoint(round(plot.x_of(time)), 50) for time in (5, 4)), SHIFT)
    user.settle()
    assert user.snapshot.region == pytest.approx((4, 5), abs=0.02)
    user.click(user.window.workspace.coach.offer)
    user.until(lambda: user.snapshot.position > 4.7)
    user.until(lambda: 3.9 < user.snapshot.position < 4.5)

    user.window.commands.video.trigger()
    user.answer(tmp_path / "talk.mp4")
    camera = user.window.commands.camera
    user.until(lambda: camera.seconds > 0.1)
    begun = camera.seconds
    user.until(lambda: camera.seconds > begun + 1.1)  # a second picture, and a whole round of the loop
    user.click(user.window.status.video)
    user.until((tmp_path / "talk.mp4").exists)
    with av.open(tmp_path / "talk.mp4") as film:
        assert film.streams.video[0].frames > 1
        sound = np.hstack([frame.to_ndarray()[0] for frame in film.decode(audio=0)])
    assert 0.5 < sound.std() / sf.read(recording)[0][64000:80000, 0].std() < 2

    user.press(Key.Key_E, CONTROL)
    dialog = QApplication.activeModalWidget()
    user.click(dialog.filters, QPoint(8, 10))
    user.type(dialog.folder, str(tmp_path / "new" / "part"))
    user.until(
        lambda: any("Saved" in each.text and "part" in each.text for each in user.window.banner.messages)
    )
    assert sf.info(tmp_path / "new" / "part" / "rest.wav").duration == pytest.approx(1, abs=0.03)
    assert list((tmp_path / "new" / "part").glob("*.npz"))


def test_a_film_keeps_pictures_level_with_sound_and_an_empty_one_replaces_nothing(tmp_path):
    endings = []
    film = Film(tmp_path / "a.mp4", (65, 49), 16000, endings.append)
    for piece in range(10):  # tenths of a second; at 0.6 s a tone starts and the picture turns white
        tone = 0.5 * np.sin(np.arange(1600) * np.pi / 8) if piece >= 6 else np.zeros(1600)
        film.add(tone, np.full((49, 65, 4), 255 if piece >= 6 else 0, np.uint8))
    film.close()
    film.join()
    empty = Film(tmp_path / "a.mp4", (65, 49), 16000, endings.append)
    empty.close()
    empty.join()
    assert endings[0] is None and "nothing was played" in str(endings[1])
    assert [path.name for path in tmp_path.glob("*a.mp4")] == ["a.mp4"]
    with av.open(tmp_path / "a.mp4") as video, av.open(tmp_path / "a.mp4") as audio:
        white = next(frame.time for frame in video.decode(video=0) if frame.to_ndarray(format="gray").any())
        loud = next(frame.time for frame in audio.decode(audio=0) if frame.to_ndarray().max() > 0.2)
    assert white == pytest.approx(0.6, abs=0.04) and loud == pytest.approx(0.6, abs=0.04)


def test_a_folder_that_is_not_there_yet_can_be_chosen(qtbot, tmp_path):
    parent, chosen = QLineEdit(), []
    qtbot.addWidget(parent)
    dialogs.ask_folder(parent, "Where", chosen.append)
    dialog = QApplication.activeModalWidget()
    field = dialog.findChild(QLineEdit, "fileNameEdit")
    qtbot.waitUntil(field.hasFocus)
    qtbot.keyClicks(field, str(tmp_path / "new"))
    choose = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Open)
    qtbot.mouseClick(choose, Qt.MouseButton.LeftButton)
    assert chosen == [tmp_path / "new"] and chosen[0].is_dir()
