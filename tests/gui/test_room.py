from dataclasses import replace

import numpy as np
import pytest
import soundfile as sf
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from bssgui.arrays import circle, load_geometry
from bssgui.dsp.beampattern import plane_waves
from bssgui.engine.beams import thin
from bssgui.engine.snapshot import Snapshot, Stream, Timeline
from bssgui.errors import InputError
from bssgui.gui import theme
from bssgui.gui.room import RoomPanel
from bssgui.gui.room.script import ScriptDialog
from bssgui.scenes import load_scene
from bssgui.separation.method import Talker, View
from bssgui.separation.setup import Setup

LEFT = Qt.MouseButton.LeftButton
JUMP = load_scene("jump")


def snapshot(scene, position=10.0, playing=True, **parts):
    setup = Setup.resolve(scene.settings(), len(scene.array), scene.rate)
    stream = Stream("scene", scene.title, setup.channels, scene.rate, scene.seconds, setup, scene=scene)
    return Snapshot(stream=stream, position=position, playing=playing, **parts)


@pytest.fixture
def panel(qtbot):
    panel = RoomPanel()
    qtbot.addWidget(panel)
    panel.resize(380, 600)
    panel.show()
    panel.show_snapshot(snapshot(JUMP))
    qtbot.waitExposed(panel)
    return panel


def press(qtbot, panel, text):
    buttons = panel.findChildren(QPushButton)
    qtbot.mouseClick(next(one for one in buttons if one.text() == text and one.isVisible()), LEFT)


def answer(panel, path):
    asking = panel.findChild(QFileDialog)
    asking.findChild(QLineEdit).setText(str(path))
    asking.accept()


def drag(qtbot, panel, index, x, y):
    view = panel.view
    qtbot.mousePress(view, LEFT, pos=view.to_pixels(*view.place(index)).toPoint())
    with qtbot.waitSignal(panel.scene_dragged) as sent:
        qtbot.mouseMove(view, view.to_pixels(x, y).toPoint())
    qtbot.mouseRelease(view, LEFT)
    return sent.args


def test_with_no_scene_it_offers_the_demos(qtbot, panel):
    panel.show_snapshot(Snapshot())
    with qtbot.waitSignal(panel.scene_opened) as opened:
        press(qtbot, panel, "One talker walks among noises")
    assert opened.args == [load_scene("walk")]


def test_a_drag_changes_only_the_future_and_is_drawn_at_once(qtbot, panel):
    scene, since = drag(qtbot, panel, 1, 1.0, 4.0)
    assert 10 < since < 10.2
    assert scene.talkers[1].place(since) == JUMP.talkers[1].place(since)
    assert scene.talkers[1].place(10.25) == panel.view.place(1) == pytest.approx((1, 4), abs=0.04)
    panel.show_snapshot(snapshot(JUMP), settled=False)
    assert panel.scene == scene


def test_a_drag_at_the_start_sets_the_first_place(qtbot, panel):
    panel.show_snapshot(snapshot(JUMP, 0, playing=False))
    scene, since = drag(qtbot, panel, 2, -1.0, 0.0)
    assert (since, scene.talkers[2].path) == (0, ((0, 0.2, 0.2),))


def test_the_keyboard_selects_and_moves(qtbot, panel):
    qtbot.keyClick(panel.view, Qt.Key.Key_PageDown)
    qtbot.keyClick(panel.view, Qt.Key.Key_Right)
    qtbot.keyClick(panel.view, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    goal = pytest.approx(np.add(JUMP.talkers[1].place(11), (0.1, 0.5)), abs=0.01)
    qtbot.waitUntil(lambda: panel.scene.talkers[1].place(11) == goal)
    assert panel.sources.who.currentText() == "French"


def test_what_was_dragged_is_saved_and_compared(qtbot, panel, tmp_path):
    scene, _ = drag(qtbot, panel, 3, 4.0, 1.0)
    press(qtbot, panel, "Save…")
    answer(panel, tmp_path / "mine")
    with qtbot.waitSignal(panel.compare_requested) as compared:
        press(qtbot, panel, "Compare")
    assert load_scene(tmp_path / "mine.json") == compared.args[0] == scene


def test_edits_add_up(qtbot, panel):
    with qtbot.waitSignal(
        panel.scene_edited, check_params_cb=lambda scene: scene.room != JUMP.room
    ) as edited:
        press(qtbot, panel, "Remove")
        press(qtbot, panel, "Noise")
        qtbot.keyClick(panel.sources.level, Qt.Key.Key_Up)
        panel.show_snapshot(snapshot(JUMP), settled=False)
        qtbot.keyClick(panel.room.rt60, Qt.Key.Key_Up)
        qtbot.keyClick(panel.room.sides[0], Qt.Key.Key_Down)
    (scene,) = edited.args
    assert scene.names == ["French", "Italian", "Russian", "Noise 1"]
    assert (scene.noises[0].level_db, scene.rt60, scene.room) == (-9, 0.35, (4.5, 5.6, 2.8))


def test_a_talker_too_many_grows_a_circle_but_not_a_preset(qtbot, panel):
    board = replace(JUMP, array=load_geometry("respeaker-usb"))
    panel.show_snapshot(snapshot(board))
    press(qtbot, panel, "Talker")
    assert (len(panel.scene.talkers), panel.scene.array) == (5, board.array)
    qtbot.waitUntil(lambda: panel.show_snapshot(snapshot(JUMP)) or panel.scene == JUMP)
    press(qtbot, panel, "Talker")
    assert (len(panel.scene.talkers), panel.scene.array) == (5, circle(5, 0.04))


def test_a_new_room_and_a_dragged_array(qtbot, panel):
    with qtbot.waitSignal(panel.scene_opened) as opened:
        press(qtbot, panel, "New")
    panel.show_snapshot(snapshot(opened.args[0]))
    assert (panel.scene.title, panel.scene.moves()) == ("New room", [])
    view = panel.view
    qtbot.mousePress(view, LEFT, pos=view.array_centre.toPoint())
    with qtbot.waitSignal(panel.scene_edited) as edited:
        qtbot.mouseMove(view, view.to_pixels(1.5, -0.3).toPoint())
        qtbot.mouseRelease(view, LEFT)
    assert edited.args[0].array_at == pytest.approx((1.5, 0.24, 1.2), abs=0.03)
    assert edited.args[0].talkers == opened.args[0].talkers


def test_a_typed_place_moves_a_talker_as_a_drag_does(qtbot, panel):
    box = panel.sources.place.boxes[0]
    box.selectAll()
    with qtbot.waitSignal(panel.scene_dragged) as sent:
        qtbot.keyClicks(box, "1.5")
        qtbot.keyClick(box, Qt.Key.Key_Return)
    assert sent.args[0].talkers[0].place(11) == (1.5, 3.13)


def type_row(qtbot, table, number, *texts):
    """The last cell is left open, as someone who reaches for Apply would leave it."""
    for column, text in enumerate(texts):
        table.setCurrentIndex(table.rows.index(number, column))
        table.edit(table.currentIndex())
        qtbot.keyClicks(table.indexWidget(table.currentIndex()), text)


def test_a_path_and_turns_can_be_typed(qtbot, panel):
    press(qtbot, panel, "Times…")
    dialog = panel.findChild(ScriptDialog)
    dialog.path.setCurrentIndex(dialog.path.rows.index(1, 0))
    qtbot.keyClick(dialog.path, Qt.Key.Key_Delete)
    type_row(qtbot, dialog.path, 1, "0:20", "1,5", "200 cm")
    type_row(qtbot, dialog.turns, 0, "5", "1:02.5")
    press(qtbot, dialog, "Apply")
    assert panel.scene.talkers[0].path == ((20, 1.5, 2), JUMP.talkers[0].path[0])
    assert panel.scene.talkers[0].turns == ((5, 62.5),)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("40", "9", "1"), "outside the room"),
        (("40", "1"), "not filled in"),
        (("soon",), "number of seconds"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(qtbot, panel, cells, cause):
    press(qtbot, panel, "Times…")
    dialog = panel.findChild(ScriptDialog)
    type_row(qtbot, dialog.path, 2, *cells)
    press(qtbot, dialog, "Apply")
    assert cause in dialog.message.text()
    assert dialog.isVisible()
    assert panel.scene == JUMP


def test_a_voice_of_ones_own(qtbot, panel, tmp_path):
    sf.write(tmp_path / "Zoë.flac", np.sin(np.arange(8000)) / 2, 8000)
    qtbot.keyClick(panel.sources.voice, Qt.Key.Key_End)
    answer(panel, tmp_path / "Zoë.flac")
    assert panel.scene.talkers[0] == replace(JUMP.talkers[0], voice=tmp_path / "Zoë.flac", name="Zoë")
    (tmp_path / "words.wav").write_text("words")
    with pytest.raises(InputError, match="not audio"):
        panel.sources.use_file(tmp_path / "words.wav")


def test_a_talker_takes_the_colour_and_direction_of_its_output(panel):
    setup = snapshot(JUMP).stream.setup
    waves = plane_waves(JUMP.array.positions, setup.frequencies, [95, 23, 235, 308] * 2)
    talkers = tuple(Talker(output, True) for output in range(4))
    view = View(waves.conj(), waves, ("adapting",) * 8, "IP", talkers=talkers)
    beams = thin(view, setup, (95, 23, None, 308, *[None] * 4), 10, np.zeros((0, 4)))
    timeline = Timeline(
        np.zeros(1), np.zeros((1, 5)), np.zeros((1, 4)), np.full((1, 4), np.nan), (1, 0, 2, None)
    )
    panel.show_snapshot(snapshot(JUMP, beams=beams, timeline=timeline))
    assert panel.status.text() == "English is at 20°, estimated at 23°"
    at = panel.view.to_pixels(*panel.view.place(0)).toPoint()
    assert panel.view.grab().toImage().pixelColor(at.x() - 8, at.y()).name() == theme.current().sources[1]
