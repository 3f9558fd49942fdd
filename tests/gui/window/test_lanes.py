"""The lanes, the banner and the keys, over an engine that says what each test scripts."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QKeyEvent, QWheelEvent
from PyQt6.QtWidgets import QApplication

from bssgui.engine import commands
from bssgui.engine.snapshot import COLUMN_RATE, ROWS, Beams, Columns, Snapshot, Stream, Task, Timeline
from bssgui.gui import banner, theme
from bssgui.gui.keys import TOP_ROW
from bssgui.gui.lanes.viewport import AXES, Band
from bssgui.gui.player import Message
from bssgui.gui.window import SMALLEST
from bssgui.scenes import load_scene
from bssgui.separation.method import Talker, View
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

Key, Modifier, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
STREAM = Stream("file", "talk.wav", 4, 16000, 60, Setup.resolve(Settings(), 4, 16000))
VIEW = View(np.zeros((8, 4, 2), "c8"), np.zeros((8, 4, 2), "c8"), ("adapting",) * 8, "IP")
BEAMS = Beams(0, VIEW, VIEW, np.zeros(2), (None,) * 8)


class ScriptedEngine:
    settled = True

    def __init__(self, wake):
        self.sent = []
        self.send = self.sent.append
        self._wake = wake
        self._snapshot = Snapshot(stream=STREAM, position=20, beams=BEAMS)

    def say(self, **changes):
        self._snapshot = replace(self._snapshot, **{"columns": None, **changes})
        self._wake()
        for _ in range(2):  # the snapshot, then the layout
            QApplication.processEvents()

    def poll(self):
        return self._snapshot

    def close(self):
        pass


@pytest.fixture
def user(arrive, monkeypatch):
    monkeypatch.setattr("bssgui.gui.player.Engine", ScriptedEngine)
    user = arrive()
    user.player.engine.say()
    return user


def present(count, speaking=()):
    return tuple(Talker(output, output in speaking) for output in range(count))


def names(user):
    return [header.name.text() for header in user.headers]


def place(user, widget):
    return widget.mapTo(user.window, QPoint()), widget.size()


def turn_wheel(plot, point, notches, modifiers=Modifier.NoModifier):
    rest = (Qt.MouseButton.NoButton, modifiers, Qt.ScrollPhase.NoScrollPhase, False)
    event = QWheelEvent(QPointF(point), QPointF(point), QPoint(), QPoint(0, 120 * notches), *rest)
    QApplication.sendEvent(plot, event)


def test_lanes_come_with_their_talkers_and_the_silent_dim(user):
    engine, lanes = user.player.engine, user.window.workspace.lanes
    assert names(user) == ["Mixture"] and user.window.toolbar.talkers.currentText() == "Auto"
    assert lanes.vacancy.isVisible() and lanes.vacancy.text().startswith("Listening")

    engine.say(talkers=present(1, speaking=[0]))
    assert names(user) == ["Mixture", "Source 1", "Rest"]
    first = place(user, user.headers[1].moved)
    engine.say(talkers=present(3, speaking=[2]), position=20.2)
    assert [header.speaking for header in user.headers[1:4]] == [True, False, True]  # a gap between words
    engine.say(position=21)
    assert [header.status.text() for header in user.headers[1:4]] == ["silent", "silent", "speaking"]
    assert place(user, user.headers[1].moved) == first

    engine.say(talkers=present(8))
    assert len(user.headers) == 10 and not lanes.vacancy.isVisible()
    assert (user.window.width(), user.window.height()) == (1366, 700)
    for control in (user.headers[8].moved, user.headers[9].listen, user.window.toolbar.export):
        assert control.visibleRegion().boundingRect() == control.rect()
    user.click(user.headers[9].listen)
    assert engine.sent[-1] == commands.Listen(8) and not user.headers[9].moved.isVisible()

    for width in (SMALLEST.width(), 1180, 1000):
        user.window.resize(width, 700)
        engine.say()
        assert user.window.toolbar.sizeHint().width() <= user.window.width() == width


def test_the_timeline_shows_who_spoke_when(user):
    speaking = np.zeros((60, 8), bool)
    speaking[5:15, 0] = speaking[30:40, 2] = True
    timeline = Timeline(np.arange(60) + 0.5, np.full((60, 10), -40.0), np.zeros((60, 8)), speaking=speaking)
    user.player.engine.say(timeline=timeline, talkers=present(1))
    plot = user.window.workspace.timeline.plot
    picture = plot.grab().toImage()

    def heard_at(time):
        colours = {picture.pixel(round(plot.x_of(time)), y) for y in range(plot.height())}
        return [output for output in range(8) if theme.current().source(output).rgb() in colours]

    assert [heard_at(10), heard_at(25), heard_at(35)] == [[0], [], [2]]


def test_a_talker_who_gets_a_second_lane_keeps_the_name_and_the_prompt_on_the_first(user):
    scene = load_scene("meeting")
    move = scene.moves()[0]
    name, other = scene.names[move.talker], 1 - move.talker
    curves = (np.arange(75) + 0.5, np.full((75, 10), -40.0), np.zeros((75, 8)))
    timeline = Timeline(*curves, talkers=(None, other, move.talker), likest=(move.talker, other, move.talker))
    heard = scene.talkers[move.talker].next_heard(move.start)
    stream = replace(STREAM, kind="scene", duration=75, scene=scene)
    user.player.engine.say(stream=stream, timeline=timeline, talkers=present(3), position=heard + 1)
    assert names(user)[1:4] == [name, scene.names[other], f"{name} again"]
    assert [header.output for header in user.headers if header.moved.wanted] == [0]
    assert user.window.workspace.timeline.curves.currentText() == "Who speaks when"


def test_a_lane_is_joined_or_dropped_and_the_ear_follows(user):
    engine = user.player.engine
    engine.say(talkers=present(3), names=("Anna & Co",), listening=2)
    for text, expected in (
        ("Anna && Co", [commands.Join(2, 0), commands.Listen(0)]),
        ("Drop", [commands.Drop(2), commands.Listen(None)]),
    ):
        user.choose(user.headers[3], text)
        assert engine.sent[-2:] == expected
    engine.say(talkers=(Talker(0, True), Talker(2, True)), listening=None)
    assert names(user) == ["Mixture", "Anna & Co", "Source 3", "Rest"]


def test_a_digit_key_means_the_same_on_every_keyboard(user):
    user.player.engine.say(talkers=present(3))
    for plain, shifted in ("2@", "É2", "Ě2"):  # American, French, Czech
        for text, modifier in ((plain, Modifier.NoModifier), (shifted, Modifier.ShiftModifier)):
            event = QKeyEvent(QEvent.Type.KeyPress, ord(text), modifier, TOP_ROW[1], TOP_ROW[1], 0, text)
            QApplication.sendEvent(QApplication.focusWidget(), event)
    assert user.player.engine.sent == [commands.Mark(1), commands.Listen(1)] * 3


def test_banners_move_nothing_and_stale_ones_go(user, monkeypatch):
    monkeypatch.setattr(banner, "PROBLEM_MS", 20)
    user.player.engine.say(talkers=present(2))
    before = place(user, user.headers[1].moved)
    user.player.engine.say(faults=("mic 2 is dead",))
    user.player.told.emit(Message("That went wrong. " * 60))
    QApplication.processEvents()
    assert place(user, user.headers[1].moved) == before
    user.until(lambda: user.banner == "mic 2 is dead.")
    user.qtbot.wait(60)
    assert user.banner == "mic 2 is dead."  # for as long as it is true
    user.player.engine.say(faults=())
    assert not user.banner


@pytest.mark.parametrize("axis", AXES)
def test_zoom_keeps_the_point_under_the_pointer_and_reads_it(user, axis):
    levels = np.zeros((10, 12 * COLUMN_RATE, ROWS), np.uint8)
    levels[1, 9 * COLUMN_RATE : 10 * COLUMN_RATE, 28:37] = 191  # −40 dBFS around 1 kHz, from 17 to 18 s
    user.player.engine.say(talkers=present(1), columns=Columns(8 * COLUMN_RATE, levels))
    plot = user.window.workspace.lanes.spectrograms
    plot.set_axis(axis)
    box = plot.box_of(1)
    point = QPoint(round(plot.x_of(17.5)), round(box.bottom() - plot.band.height(1000) * box.height()))
    for modifier in (Modifier.NoModifier, Modifier.ControlModifier):
        turn_wheel(plot, point, 6, modifier)
    assert np.ptp(plot.span) < 3.1 and plot.band.size < 0.3
    clock, hertz, _, level, _ = plot.read_out(QPointF(point)).split()
    assert (clock[:6], level) in {("0:17.4", "−40"), ("0:17.5", "−40")}
    assert float(hertz) == pytest.approx(1000, abs=50)
    picture = plot.grab().toImage()
    assert picture.pixelColor(point).red() > 200 > 30 > picture.pixelColor(point - QPoint(300, 0)).red()

    end = plot.span[1]
    user.drag(plot, point, point + QPoint(round(plot.area.width() / 10), 0))
    assert plot.span[1] == pytest.approx(end - np.ptp(plot.span) / 10, abs=0.01)
    assert not user.player.engine.sent  # a drag is no click
    user.qtbot.mouseDClick(plot, LEFT, pos=point)
    assert plot.span == (8.5, 20) and plot.band == Band(axis)


def test_the_presentation_view_hides_the_bars_and_keeps_the_keys(user):
    user.player.engine.say(talkers=present(2))
    usual = user.headers[1].name.height()
    user.press(Key.Key_F5)
    assert user.window.isFullScreen() and not user.window.toolbar.isVisible()
    assert user.headers[1].name.height() > usual
    assert not user.window.workspace.columns.sizes()[1]  # with no array, the side panel has nothing to show
    user.press(Key.Key_M)
    assert user.player.engine.sent[-1] == commands.Mute(True)
    user.press(Key.Key_Escape)
    assert user.window.toolbar.isVisible() and not user.window.isFullScreen()
    assert user.headers[1].name.height() == usual and user.window.workspace.columns.sizes()[1]


def test_quitting_during_an_export_asks_first(user):
    user.player.engine.say(task=Task("Separating", 0.5, cancellable=True, saving=True))
    for answer, stays in (("Keep exporting", True), ("Quit anyway", False)):
        user.press(Key.Key_Q, Modifier.ControlModifier)
        buttons = {button.text(): button for button in QApplication.activeModalWidget().buttons()}
        user.click(buttons[answer])
        assert user.window.isVisible() == stays
        assert (commands.Close() in user.player.engine.sent) != stays
