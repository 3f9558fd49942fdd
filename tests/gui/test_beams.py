"""The Beampattern tab, on filters whose lobes and nulls are known."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PyQt6.QtCore import QObject, QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage

from bssgui.arrays import circle
from bssgui.dsp.beampattern import gain_toward, plane_waves
from bssgui.engine.beams import thin
from bssgui.engine.snapshot import Columns, Snapshot, Stream
from bssgui.gui import theme
from bssgui.gui.beams.details import DELAY_MS
from bssgui.gui.beams.panel import BeamPanel
from bssgui.gui.plots.export import save_figure
from bssgui.scenes import load_scene
from bssgui.separation.method import Event, Talker, View
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

LEFT = Qt.MouseButton.LeftButton
SETUP = Setup.resolve(Settings(array=circle(6, 0.05), fft=1024), 6, 16000)
SEATS = {0: 20, 1: 140, 3: 250}


class StagedPlayer(QObject):
    """As much of the window's model as the tab uses, with snapshots that the test makes."""

    opened = pyqtSignal()
    changed = pyqtSignal()
    ticked = pyqtSignal(Snapshot)

    def __init__(self):
        super().__init__()
        self.setup, self.scene, self.selected = SETUP, None, 0
        self.stream = Stream("file", "take", 6, 16000, 60, SETUP)
        self.snapshot = Snapshot(stream=self.stream)

    def has(self, trait):
        return trait in self.setup.settings.info.traits

    def name(self, output):
        return f"Source {output + 1}"

    def speaking(self, output):
        return Talker(output, True) in self.snapshot.beams.view.talkers

    def listen(self, output):
        self.selected = output
        self.changed.emit()

    def show(self, beams, past=(), marks=()):
        columns = Columns(0, np.zeros((1, 0, 1)), beams=tuple(past))
        self.snapshot = Snapshot(columns, stream=self.stream, position=beams.time, beams=beams, marks=marks)
        self.ticked.emit(self.snapshot)


def moment(time, seats=SEATS, silent=()):
    """Each output keeps its own seat and cancels the others, and has a late tap as if for an echo."""
    positions, outputs = SETUP.settings.array.positions, list(seats)
    waves = plane_waves(positions, np.maximum(SETUP.frequencies, 200), list(seats.values()))
    filters = np.zeros((SETUP.outputs, 6, SETUP.bins), np.complex64)
    filters[outputs] = np.linalg.pinv((waves / waves[:, :1]).T).transpose(1, 2, 0)
    filters[outputs, 2] += 0.5 * np.exp(-2j * np.pi * SETUP.frequencies * 0.02)
    talkers = tuple(Talker(output, output not in silent) for output in outputs)
    view = View(filters, filters, ("adapting",) * SETUP.outputs, "IP", talkers=talkers)
    burst = np.random.default_rng(0).standard_normal(1600) * (np.arange(1600) % 400 < 100)
    arriving = plane_waves(positions, np.fft.rfftfreq(1600, 1 / 16000), 140)[0]
    heard = np.fft.irfft(np.fft.rfft(burst) * arriving).T
    return thin(view, SETUP, tuple(map(seats.get, range(SETUP.outputs))), time, heard)


@pytest.fixture
def player():
    return StagedPlayer()


@pytest.fixture
def panel(qtbot, player):
    panel = BeamPanel(player)
    qtbot.addWidget(panel)
    panel.resize(355, 580)
    panel.show()
    qtbot.waitExposed(panel)
    player.show(moment(20))
    return panel


def open_tab(qtbot, panel, page):
    bar = panel.details.tabBar()
    qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(panel.details.indexOf(page)).center())


def test_each_output_in_use_has_a_dial_and_silent_ones_dim(panel, player):
    player.show(moment(21, silent=[1]))
    assert [cell.output for cell in panel.dials.cells] == [0, 1, 3]
    assert [panel.dials.curves(output)[0].opacity < 1 for output in SEATS] == [False, True, False]
    player.show(moment(22, dict(enumerate(range(0, 360, 45)))))
    areas = [cell.area for cell in panel.dials.cells]
    assert len(areas) == 8
    assert all(panel.dials.rect().toRectF().contains(area.center()) for area in areas)


@pytest.mark.parametrize("width", [286, 320, 355, 420])
def test_the_controls_keep_their_whole_text_however_narrow_the_panel(qtbot, panel, width):
    panel.setFixedWidth(width)
    controls = (panel.arrangement, panel.band, panel.whole)
    qtbot.waitUntil(lambda: all(control.geometry().right() < width for control in controls))
    qtbot.waitUntil(lambda: all(control.width() >= control.sizeHint().width() for control in controls))


def test_nulls_are_deep_in_the_direct_sound_and_the_whole_filter_is_one_click_away(qtbot, panel):
    assert panel.dials.picture.beams[0].against_own(140) < -25
    qtbot.mouseClick(panel.whole, LEFT)
    assert panel.dials.picture.beams[0].against_own(140) == pytest.approx(-6, abs=1)


def test_a_click_selects_an_output_and_the_pointer_reads_it(qtbot, panel, player):
    qtbot.mouseClick(panel.dials, LEFT, pos=panel.dials.cells[2].dial.centre.toPoint())
    qtbot.keyClick(panel.arrangement, Qt.Key.Key_Down)
    (cell,) = panel.dials.cells
    assert player.selected == cell.output == 3
    qtbot.mouseMove(panel.dials, cell.dial.point(250, cell.dial.radius).toPoint())
    qtbot.waitUntil(lambda: panel.dials.reading == "250° · 0 dB")
    qtbot.mouseClick(panel.dials, LEFT, pos=cell.dial.point(140, cell.dial.radius + cell.margin).toPoint())
    assert player.selected == 1


def test_after_a_mark_a_ghost_and_the_time_map_show_the_null_move(qtbot, panel, player):
    moved, marks = SEATS | {1: 80}, (Event(30, 1),)
    past = [moment(time, SEATS if time < 30 else moved) for time in np.arange(27, 33, 0.4)]
    player.show(moment(33, moved), past, marks)
    now, ghost = (curve.decibels for curve in panel.dials.curves(0))
    assert max(gain_toward(ghost, 140), gain_toward(now, 80)) < -25
    assert min(gain_toward(ghost, 80), gain_toward(now, 140)) > -15

    def read(time, azimuth):
        plot = panel.details.time
        point = plot.area.topRight()
        point.setX(point.x() - plot.area.width() * (33 - time) / 12)
        point.setY(float(plot.height_of(azimuth + 0.5)))
        return plot.read_out(point).replace("−", "-").split(" · ")

    qtbot.waitUntil(lambda: read(28, 140)[:1] == ["0:28.0"])
    assert int(read(28, 140)[2][:-3]) < -25 < int(read(32, 140)[2][:-3])
    assert len(read(23, 140)) == 2  # nothing is known of then
    player.show(moment(45, moved), marks=marks)
    assert len(panel.dials.curves(0)) == 1


def test_the_leakage_matrix_has_the_talkers_and_the_noises(qtbot, panel, player):
    player.scene = replace(load_scene("walk"), noises=load_scene("walk").noises[:1])
    open_tab(qtbot, panel, panel.details.leakage)
    qtbot.waitUntil(lambda: panel.details.leakage.decibels.size > 0)
    leakage = panel.details.leakage.decibels
    assert panel.dials.picture.noises == pytest.approx([5], abs=0.1)
    assert leakage.shape == (3, 4)
    assert np.array_equal(leakage[:, :3] > -25, np.eye(3))
    assert leakage[0, 3] > -3


def test_a_method_without_filters_has_directions_but_no_curves(panel, player):
    beams = moment(21)
    player.show(replace(beams, direct=replace(beams.direct, filters=0 * beams.direct.filters)))
    assert panel.dials.picture.directions == SEATS
    assert panel.dials.curves(0) == []


def test_the_ring_shows_where_sound_comes_from(panel):
    ring = panel.dials.picture.arrivals
    assert gain_toward(ring, 140) == pytest.approx(1, abs=0.05)
    assert gain_toward(ring, 20) < 0.05


@pytest.mark.parametrize("talkers", [0, 1, 8])
def test_every_view_can_be_saved(qtbot, panel, player, tmp_path, talkers):
    beams = moment(21, dict(enumerate(range(0, 45 * max(talkers, 1), 45))))
    player.show(replace(beams, view=replace(beams.view, talkers=beams.view.talkers[:talkers])))
    for index in range(panel.details.count()):
        open_tab(qtbot, panel, panel.details.widget(index))
        qtbot.keyClick(panel.arrangement, Qt.Key.Key_Down)
        qtbot.wait(2 * DELAY_MS)
        for plot in (panel.dials, panel.details.currentWidget()):
            save_figure(plot, tmp_path / "figure.pdf")
            assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_figures_are_on_white_and_svg_holds_no_bitmap(panel, tmp_path):
    theme.apply("dark")
    plot = panel.dials
    save_figure(plot, tmp_path / "figure.png")
    save_figure(plot, tmp_path / "figure.svg")

    image, scale, cell = QImage(str(tmp_path / "figure.png")), 300 / 96, plot.cells[0]
    assert image.width() == round(plot.width() * scale)
    assert image.pixelColor(0, 0) == QColor("white")
    badge = cell.dial.point(140, cell.dial.radius + cell.margin)
    assert badge.y() < cell.dial.centre.y()  # counter-clockwise from the right
    assert image.pixelColor(((badge + QPointF(5, 0)) * scale).toPoint()) == theme.PAPER.source(1)
    drawing = ElementTree.parse(tmp_path / "figure.svg")
    assert any("Direct sound, 2 kHz octave" in text.text for text in drawing.iterfind(".//{*}text"))
    assert drawing.find(".//{*}image") is None
    assert plot.grab().toImage().pixelColor(0, 0) == QColor(theme.DARK.panel)
