import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from bssgui.arrays import PRESETS, circle, line, read_geometry
from bssgui.gui.geometry import ArrayChooser, GeometryDialog

LEFT = Qt.MouseButton.LeftButton
RING = circle(4, 0.04)


@pytest.fixture
def chooser(qtbot):
    chooser = ArrayChooser()
    qtbot.addWidget(chooser)
    chooser.set_channels(4)
    chooser.chosen = []
    chooser.array_changed.connect(chooser.chosen.append)
    chooser.show()
    return chooser


@pytest.fixture
def edit(qtbot, chooser):
    def edit(entry, array=None):
        chooser.set_array(array)
        pick(qtbot, chooser, entry)
        return chooser.findChild(GeometryDialog)

    return edit


def pick(qtbot, box, text):
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
    qtbot.keyClick(box.view(), Qt.Key.Key_Enter)


def press(qtbot, dialog, text):
    qtbot.mouseClick(next(one for one in dialog.findChildren(QPushButton) if one.text() == text), LEFT)


def answer(qtbot, dialog, path):
    asking = dialog.findChild(QFileDialog)
    asking.findChild(QLineEdit).setText(str(path))
    asking.accept()


def type_cell(qtbot, table, mic, column, text):
    table.setCurrentCell(mic, column)
    table.editItem(table.currentItem())
    editor = table.indexWidget(table.currentIndex())
    editor.setText(text)
    with qtbot.waitSignal(table.cellChanged):
        qtbot.keyClick(editor, Qt.Key.Key_Enter)


def test_a_preset_is_one_choice_away_and_doubt_is_marked(qtbot, chooser):
    pick(qtbot, chooser, "Azure Kinect (unconfirmed)")
    assert chooser.chosen == [PRESETS["azure-kinect"].geometry]
    pick(qtbot, chooser, "Not known")
    assert chooser.array() is None


def test_a_line_starts_from_the_channel_count(qtbot, chooser, edit):
    dialog = edit("Line…")
    qtbot.keyClick(dialog.origins.spacing, Qt.Key.Key_Up)
    press(qtbot, dialog, "Use this array")
    assert chooser.chosen == [line(4, 0.051)]
    assert chooser.currentText() == "Line of 4, 5.1 cm apart"


def test_cancel_changes_nothing(qtbot, chooser, edit):
    dialog = edit("Show and edit…", RING)
    press(qtbot, dialog, "Mirror")
    press(qtbot, dialog, "Cancel")
    assert (chooser.chosen, chooser.currentText()) == ([], RING.name)


def test_rotate_mirror_reorder_and_save(qtbot, edit, tmp_path):
    dialog = edit("Show and edit…", RING)
    for text in ("Rotate", "Mirror", "Later"):
        press(qtbot, dialog, text)
    points = [point.toPoint() for point in dialog.drawing.points()]
    qtbot.mousePress(dialog.drawing, LEFT, pos=points[2])
    qtbot.mouseRelease(dialog.drawing, LEFT, pos=points[3])
    press(qtbot, dialog, "Save as CSV…")
    answer(qtbot, dialog, tmp_path / "mine")
    assert (
        read_geometry(tmp_path / "mine.csv").points
        == RING.rotated(45).mirrored().reordered([1, 0, 3, 2]).points
    )


def test_typing_in_the_table(qtbot, edit):
    dialog = edit("Show and edit…", RING)
    type_cell(qtbot, dialog.table, 0, 0, "5,5 cm")
    type_cell(qtbot, dialog.table, 0, 3, "2")
    type_cell(qtbot, dialog.table, 1, 1, "far")
    assert "'far'" in dialog.message.text()
    assert (dialog.array.points[:2], dialog.array.channels) == (((0.055, 0, 0), (0, 0.04, 0)), (1, 0, 2, 3))
    assert dialog.isVisible()


def test_an_array_that_does_not_fit_the_input_says_so(qtbot, edit):
    dialog = edit("Show and edit…", circle(5, 0.04))
    assert "does not fit" in dialog.message.text()
    dialog.table.setCurrentCell(4, 0)
    press(qtbot, dialog, "Leave out")
    assert "does not fit" not in dialog.message.text()


def test_a_file_in_centimetres_asks_for_its_unit(qtbot, chooser, edit, tmp_path):
    (tmp_path / "board.csv").write_text("4;0\n0;4\n-4;0\n0;-4\n")
    dialog = edit("From a file…")
    answer(qtbot, dialog, tmp_path / "board.csv")
    assert "8 m wide" in dialog.message.text()
    assert not dialog.use.isEnabled()
    pick(qtbot, dialog.origins.unit, "centimetres")
    press(qtbot, dialog, "Use this array")
    assert chooser.array().points == RING.points
