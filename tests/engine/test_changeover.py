"""What a live change of settings keeps, with talkers who are found without fail."""

import math
from dataclasses import replace

import numpy as np
import pytest
import seated
from driving import PATIENCE, eventually
from played_device import PlayedDevice
from seated import RATE

from bssgui.engine import commands as do
from bssgui.engine.folder import find_take
from bssgui.engine.live import changeover
from bssgui.engine.live.microphone import LiveInput
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

FORWARDS, BACKWARDS = Settings(fft=512), Settings(fft=256)
BLOCK = 800


class Heard(PlayedDevice):
    """The meeting, twice over, as a live input that is driven as the engine's process does."""

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, np.tile(seated.mixture(), (2, 1)), RATE)
        self.live = LiveInput(self.capture, FORWARDS)
        self.deliver([BLOCK])
        self.do()

    def do(self, *commands):
        def settled():
            self.live.refresh()
            self.state = self.live.describe()
            return not self.state["task"]

        for command in commands:
            self.live.obey(command)
        eventually(settled)
        return self.state

    def until(self, seconds):
        outputs_end = lambda: self.live._separation.outputs.end + self.live.stream.setup.fft  # noqa: E731
        while self.capture.ring.end < seconds * RATE:
            self.deliver([BLOCK])
            eventually(lambda: outputs_end() >= self.capture.ring.end)
            self.do()
        return self.state

    def keep(self, folder):
        job = self.live.keep_last(do.KeepLast(folder))
        job.join(PATIENCE)
        return find_take([job.result().folder])


@pytest.fixture
def heard(monkeypatch):
    monkeypatch.setattr(Setup, "implementation", lambda setup: seated.Seated)
    monkeypatch.setattr(changeover, "load_kernels", lambda *_: None)
    monkeypatch.setattr(changeover, "WARM_UP_PATIENCE", math.inf)
    heard = Heard(monkeypatch)
    heard.until(8.8)
    heard.do(do.Rename(0, "Anna"), do.Mark(0))
    yield heard
    heard.live.close()
    assert not heard.live.notices


def in_use(state):
    return [(talker.output, talker.speaking) for talker in state["talkers"]]


def test_a_method_that_shares_the_separator_keeps_everything(heard):
    heard.do(do.Join(2, 1), do.Configure(replace(FORWARDS, method="ip")))
    assert heard.live.stream.setup.settings.method == "ip"
    state = heard.until(19.5)  # the third talker speaks again
    assert in_use(state) == [(0, False), (1, True)]
    assert state["names"][0] == "Anna" and [mark.source for mark in state["marks"]] == [0]


def test_marks_names_and_past_sound_follow_their_talker_to_another_separator(heard, tmp_path):
    before = heard.live.lanes(RATE, 2 * RATE)
    heard.do(do.Configure(BACKWARDS))
    assert heard.until(9.5)["names"][:3] == ("", "", "Anna")
    np.testing.assert_array_equal(heard.live.lanes(RATE, 2 * RATE)[:, 3], before[:, 1])
    assert [mark.source for mark in heard.keep(tmp_path / "kept").cues.marks] == [2]


@pytest.mark.parametrize(
    ("command", "left"), [(do.Join(2, 1), [(1, True), (2, False)]), (do.Drop(2), [(1, False), (2, False)])]
)
def test_a_join_or_a_drop_is_made_again_in_another_separator(heard, command, left):
    heard.do(command, do.Configure(BACKWARDS))
    assert in_use(heard.until(19.5)) == left  # while the third talker speaks


def test_the_mark_of_someone_who_loses_their_output_goes_to_nobody_else(heard, tmp_path):
    heard.do(do.Configure(replace(BACKWARDS, sources=2)))
    assert heard.until(9.5)["names"] == ("", "")
    assert not heard.keep(tmp_path / "kept").cues.marks
