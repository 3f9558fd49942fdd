"""A user's own method in the lanes, and on a virtual microphone array."""

import numpy as np
import pytest
import rig
import soundfile as sf
from PyQt6.QtWidgets import QApplication

MINE = """
class Quiet:
    def __init__(self, mics, bins, sources): ...
    def process(self, frame):
        return 0.1 * frame
"""


def choose(user, path):
    user.pick(user.window.toolbar.method, "Your own method…")
    user.answer(path)
    user.click(QApplication.activeModalWidget().ok)
    user.until(lambda: user.player.setup.settings.info.label == "Quiet")


def gain(user):
    """Of the first lane over the mixture, in dB."""
    meters = user.snapshot.meters
    return round(float(meters.rms[1] - meters.rms[0])) if meters is not None and meters.rms[0] > -60 else None


def test_it_plays_in_the_lanes_and_each_edit_is_picked_up(user, recording, tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text(MINE)
    user.open(recording)
    choose(user, mine)
    user.seek(6)
    assert gain(user) == -20

    mine.write_text("def Quiet(mixture, rate, sources):\n    return 0.5 * mixture\n")
    user.window.commands.reload.trigger()
    user.until(lambda: gain(user) == -6)

    mine.write_text(MINE.replace("0.1", "tenth"))
    user.window.commands.reload.trigger()
    user.until(lambda: user.told("raised NameError"))
    mine.write_text(MINE)
    user.window.commands.reload.trigger()
    user.until(lambda: gain(user) == -20)


@pytest.mark.skipif(not rig.AVAILABLE, reason="needs PulseAudio")
def test_it_runs_live(arrive, recording, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    with rig.Rig(channels=3) as room:
        for name, value in room.environment.items():
            monkeypatch.setenv(name, value)
        user = arrive()
        user.click(user.window.welcome.microphone)
        dialog = QApplication.activeModalWidget()
        user.until(dialog.start.isEnabled)
        dialog.inputs.setValue(3)
        user.pick(dialog.rate, "16 kHz")
        room.feed(np.tile(sf.read(recording)[0], (14, 1)))
        user.click(dialog.start)
        user.until(lambda: user.player.live and user.player.setup)
        choose(user, tmp_path / "mine.py")
        user.until(lambda: gain(user) == -20)
