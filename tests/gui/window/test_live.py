"""The window on a virtual microphone array, through real PortAudio."""

import json

import numpy as np
import pytest
import rig
import soundfile as sf
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication


@pytest.mark.skipif(not rig.AVAILABLE, reason="needs PulseAudio")
def test_a_live_demo_from_the_dialog_to_reopening_the_take(arrive, recording, tmp_path, monkeypatch):
    with rig.Rig(channels=3) as room:
        for name, value in room.environment.items():
            monkeypatch.setenv(name, value)
        user = arrive()
        window, toolbar = user.window, user.window.toolbar
        user.click(window.welcome.microphone)
        dialog = QApplication.activeModalWidget()
        user.until(dialog.start.isEnabled)
        dialog.inputs.setValue(3)
        user.pick(dialog.rate, "16 kHz")
        room.feed(np.tile(sf.read(recording)[0], (14, 1)))  # as long as the test will wait
        user.click(dialog.start)
        user.until(lambda: user.player.live and user.snapshot.position > 0.5)
        assert user.snapshot.muted and toolbar.mute.isChecked()
        assert user.told("headphones")
        assert not toolbar.play.isVisible() and toolbar.method.findText("CSV, whole file") < 0
        user.until(lambda: 1 in user.player.talkers)
        user.click(toolbar.replay)
        user.until(lambda: window.workspace.coach.text.text().startswith("Replay"))
        user.press(Qt.Key.Key_R)
        user.until(lambda: not user.snapshot.replay)
        user.click(toolbar.mute)
        toolbar.gain.setValue(-6)
        user.click(toolbar.record)
        user.until(lambda: user.snapshot.take and user.snapshot.take.seconds > 0.5)
        assert (user.snapshot.muted, user.snapshot.gain) == (False, -6)
        user.press(Qt.Key.Key_2)
        user.until(lambda: any(mark.by == "user" for mark in user.snapshot.marks))
        user.until(lambda: user.snapshot.take.seconds > 1.5 and "Recording" in window.status.take.text())
        user.click(toolbar.record)
        user.until(lambda: not user.snapshot.take)
        user.click(toolbar.keep)
        user.until(lambda: len(list((tmp_path / "takes").glob("*/run.json"))) == 2)
        user.settle()
        (take,), (kept,) = ((tmp_path / "takes").glob(f"* {kind}") for kind in ("take", "kept"))
        assert sf.info(kept / "input.wav").frames > sf.info(take / "input.wav").frames > 16000
        events = json.loads((take / "run.json").read_text())["events"]
        assert [event["source"] for event in events if event["by"] == "user"] == [2]

        room.kill()
        user.until(lambda: user.banner and window.banner.offer.text() == "Reconnect")
        room.start()
        user.click(window.banner.offer)
        user.until(lambda: user.player.engine.settled and user.player.live and user.snapshot.position > 0.2)

        user.open(take)
        assert [mark.source for mark in user.snapshot.cues.marks] == [1]
        user.until(lambda: not room.captures())
